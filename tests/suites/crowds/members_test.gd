extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0


func _at(x, z):
	return Vector2(x, z) * metre if level is Node2D else Vector3(x, 0, z)


func _crowd(properties = {}):
	var plain = {speed_variation = 0, random_seed = 1, use_navigation = false, radius = 0.4 * metre}
	return add(Make.node(SpawnBudgetCrowd.new(), properties.merged(plain)))


func test_members_chase_the_nearest_target_stop_in_reach_and_attack():
	var targets = [add(Node3D.new(), _at(10, 0)), add(Node3D.new(), _at(-30, 0))]
	var crowd = _crowd({targets = targets, reach = 1.2 * metre, attack_interval = 0.5})
	var ids = [crowd.add_member(_at(0, 0)), crowd.add_member(_at(-25, 0))]
	var attacks = record(crowd.attacked)
	await seconds(1)
	near(crowd.get_member_position(ids[0]), _at(3, 0), 0.11)
	near(crowd.get_member_velocity(ids[0]), _at(3, 0), 0.01)
	await seconds(3)
	near(crowd.get_member_position(ids[0]), _at(8.85, 0), 0.1)
	attacks.clear()
	await seconds(2)
	equal(targets.map(func(target): return attacks.count([target, 1])), [4, 4])


func test_with_no_targets_they_attack_the_viewer():
	var viewer = add(Make.viewer())
	var crowd = _crowd()
	var attacks = record(crowd.attacked)
	crowd.add_members([_at(0.9, 0), _at(-0.9, 0)])
	await seconds(1.9)
	equal(attacks.reduce(func(sum, it): return sum + it[1] * int(it[0] == viewer), 0), 4)


func test_fleeing_wandering_and_manual():
	add(Make.viewer())
	var crowds = [1, 2, 3].map(func(behavior): return _crowd({behavior = behavior, wander_radius = 3 * metre}))
	var starts = [_at(2, 0), _at(0, 20), _at(0, -20)]
	var ids = range(3).map(func(index): return crowds[index].add_member(starts[index]))
	crowds[2].set_member_velocity(ids[2], _at(0, -0.5))
	var furthest = 0
	for frame in 600:
		await frames()
		furthest = max(furthest, crowds[1].get_member_position(ids[1]).distance_to(starts[1]))
	near(crowds[0].get_member_position(ids[0]), _at(32, 0), 0.2)
	near(furthest, 1.8 * metre, 1.3)
	near(crowds[2].get_member_position(ids[2]), _at(0, -25), 0.05)


func test_two_crowds_keep_apart_and_a_shove_dies_down():
	var crowds = [_crowd({behavior = 3}), _crowd({behavior = 3, radius = metre})]
	var ids = [crowds[0].add_member(_at(0, 0)), crowds[1].add_member(_at(0.1, 0))]
	await seconds(1)
	var place = crowds[0].get_member_position(ids[0])
	near(place.distance_to(crowds[1].get_member_position(ids[1])), 1.3 * metre, 0.15)
	crowds[0].push_in_radius(place + _at(0, 1), 2 * metre, 20 * metre)
	await seconds(2)
	near(crowds[0].get_member_position(ids[0]), place + _at(0, -4.9), 0.3)
	equal(crowds[0].get_member_velocity(ids[0]), _at(0, 0))


func test_damage_queries_and_one_signal_for_all_that_died():
	var crowd = _crowd({max_health = 3, capacity = 4, behavior = 3})
	var ids = crowd.add_members([0, 2, 4, 6, 8].map(func(x): return _at(x, 0)))
	var deaths = record(crowd.died)
	equal([ids[4], crowd.get_count(), SpawnBudget.get_stats().crowd_members], [0, 4, 4])
	equal(crowd.get_members_in_radius(_at(3, 0), 1.5 * metre), ids.slice(1, 3))
	equal([crowd.get_nearest_member(_at(90, 0), INF), crowd.get_nearest_member(_at(90, 0), metre)], [ids[3], 0])
	crowd.damage(ids[0], 1)
	equal(crowd.get_member_health(ids[0]), 2.0)
	equal(crowd.damage_in_radius(_at(0, 0), 3 * metre, 3), 2)
	crowd.damage(ids[0], 9)
	equal([crowd.remove_member(ids[2]), crowd.remove_member(ids[2]), crowd.has_member(ids[1])], [true, false, false])
	check(not crowd.add_member(_at(0, 0)) in ids)
	await frames(3)
	equal(deaths, [[ids.slice(0, 2), PackedVector3Array([_at(0, 0), _at(2, 0)])]])
	crowd.clear()
	equal([crowd.get_count(), crowd.get_member_position(ids[3])], [0, _at(0, 0)])


func test_they_go_round_a_wall_and_follow_a_new_navmesh():
	var walled = func(door): return MakeCrowd.cells(10, 2, func(cell): return cell.x == 0 and cell.y != door)
	var region = add(MakeCrowd.navmesh(level, walled.call(4)))
	var target = add(Node3D.new(), _at(7, 0))
	var crowd = _crowd({use_navigation = true, targets = [target], speed = 6 * metre})
	var id = crowd.add_member(_at(-7, 0))
	for door in [4, -5]:
		var crossings = []
		for frame in 330:
			await frames()
			OS.delay_usec(100)
			var at = crowd.get_member_position(id) / metre
			if at.x > 0.01 and at.x < 1.99:
				crossings.append(floori(at[1 if level is Node2D else 2] / 2))
		check(crossings and crossings.all(func(it): return it == door), str(crossings))
		near(crowd.get_member_position(id), target.position, 1.21)
		region.free()
		region = add(MakeCrowd.navmesh(level, walled.call(-5)))
		for frame in 120:
			await frames()
			OS.delay_usec(1000)
		target.position *= -1


func test_a_pause_holds_them_and_a_shift_moves_them():
	var crowd = _crowd({behavior = 3})
	var id = crowd.add_member(_at(0, 0))
	crowd.set_member_velocity(id, _at(1, 0))
	get_tree().paused = true
	await frames(10)
	SpawnBudget.shift_origin(_at(100, 0))
	equal([crowd.get_member_position(id), crowd.get_nearest_member(_at(100, 0), 1)], [_at(100, 0), id])


func test_one_seed_gives_one_run():
	add(Make.viewer())
	var runs = []
	for seed_number in [5, 5, 6]:
		var crowd = _crowd({random_seed = seed_number, speed_variation = 0.3})
		var ids = crowd.add_members(range(9000).map(func(index): return _at(index % 90, index / 90)))
		await frames(20)
		runs.append(Array(ids).map(crowd.get_member_position))
		crowd.free()
	check(runs[0] == runs[1] and runs[0] != runs[2])


func test_bad_input_gets_one_message_each():
	var target = add(Node3D.new())
	var crowd = _crowd({targets = [target]})
	var id = crowd.add_member(_at(5, 0))
	target.free()
	for twice in 2:
		equal(crowd.add_member(_at(NAN, 0)), 0)
		crowd.damage(id, NAN)
		crowd.capacity = 2000000
		await frames(3)
	["a position must", "amount of damage", "capacity must be", "target 0 is empty"].map(expect_message)
	equal([crowd.get_member_position(id), crowd.get_member_health(id), crowd.capacity], [_at(5, 0), 1.0, 10000])


## 3D only.
func test_they_follow_a_slope_and_stand_on_the_floor_under_a_navmesh():
	var slope = add(Make.node(Make.ground(), {rotation = Vector3(0, 0, 0.2)}))
	var crowd = _crowd({targets = [add(Node3D.new(), _at(30, 0))]})
	var id = crowd.add_member(_at(-4, 0))
	await seconds(4)
	var place = crowd.get_member_position(id)
	near(place.y, place.x * tan(0.2) + 0.02, 0.05)
	slope.rotation.z = 0
	add(MakeCrowd.navmesh(level, MakeCrowd.cells(2, 40), 0.5))
	crowd.use_navigation = true
	await seconds(1)
	near(crowd.get_member_position(id).y, 0, 0.01)
