extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0

var _make: MakeLevel


func open_level():
	super()
	_make = MakeLevel.new(level)


func _seen(properties = {}):
	get_tree().root.remove_from_group("spawn_viewers_ignored")
	add(Make.node(Camera3D.new(), {position = _make.at(0, 0) if _make.is_2d else _make.at(0, 9)}))
	var look = {mesh = BoxMesh.new(), sprite_frames = MakeOnly2D.sprite_frames(1, 1), behavior = 3}
	return _make.crowd(properties.merged(look))


func test_a_larger_member_is_a_larger_target_and_takes_more_room():
	var crowd = _make.crowd({behavior = 3})
	var ids = crowd.add_members([_make.at(0, 0), _make.at(1, 0), _make.at(20, 0)])
	crowd.set_member_scale(ids[0], 5)
	equal(crowd.damage_in_radius(_make.at(-1.9, 0), 0.1 * metre, 0), 1)
	equal(crowd.damage_in_radius(_make.at(18.1, 0), 0.1 * metre, 0), 0)
	await seconds(2)
	check(crowd.get_member_position(ids[0]).distance_to(crowd.get_member_position(ids[1])) > 2 * metre)
	crowd.remove_member(ids[0])
	equal(crowd.get_member_scale(crowd.add_member(_make.at(0, 0))), 1.0)


func test_sizes_vary_within_their_range_and_a_promoted_one_keeps_its_own():
	var crowd = _make.crowd({behavior = 3, scale_variation = 0.5, targets = [_make.marker(0, 0)], max_promoted = 1})
	var ids = crowd.add_members(range(100).map(func(index): return _make.at(index * 2, 0)))
	var scales = Array(ids).map(crowd.get_member_scale)
	check(scales.min() >= 0.5 and scales.min() < 0.6 and scales.max() > 1.4 and scales.max() <= 1.5)
	crowd.scene = Make.plain_scene()
	await until(func(): return crowd.get_promoted_count() == 1)
	near(crowd.get_member_instance(ids[0]).scale.x * metre, scales[0] * metre, 0.02)
	crowd.set_member_scale(ids[0], 3)
	near(crowd.get_member_instance(ids[0]).scale.x * metre, 3 * metre, 0.05)


func test_data_can_be_read_in_died_and_is_let_go_of_afterwards():
	var crowd = _make.crowd()
	var ids = crowd.add_members([_make.at(0, 0), _make.at(5, 0)])
	var loot = [RefCounted.new(), RefCounted.new()]
	var watched = loot.map(weakref)
	var read = []
	for index in 2:
		crowd.set_member_data(ids[index], loot[index])
	loot.clear()
	crowd.died.connect(func(dead, _places): read.append(crowd.get_member_data(dead[0]) is RefCounted))
	crowd.set_member_health(ids[0], 0)
	crowd.remove_member(ids[1])
	await frames(2)
	equal([read, watched.map(func(it): return it.get_ref())], [[true], [null, null]])


func test_damage_is_told_once_a_tick_and_before_the_death():
	var crowd = _make.crowd({behavior = 3, max_health = 5})
	var ids = crowd.add_members([_make.at(0, 0), _make.at(5, 0)])
	var heard = []
	crowd.damaged.connect(func(hurt, amounts, places): heard.append([hurt, Array(amounts), places[1]]))
	crowd.died.connect(func(dead, _places): heard.append(dead))
	crowd.damage(ids[0], 2)
	crowd.damage(ids[1], 9)
	crowd.damage(ids[0], -1)
	await frames(3)
	equal(heard, [[ids, [2.0, 9.0], _make.at(5, 0)], ids.slice(1)])


func test_corpses_stay_for_their_time_and_the_oldest_gives_way():
	var crowd = _seen({corpse_seconds = 2, max_corpses = 3})
	crowd.damage_many(crowd.add_members(range(5).map(func(index): return _make.at(index * 0.2, 0))), 1)
	await seconds(2.8)
	equal([crowd.get_count(), crowd.get_drawn_count()], [0, 3])
	await seconds(0.4)
	equal(crowd.get_drawn_count(), 0)


func test_all_that_a_member_has_been_given_is_saved():
	add(Make.viewer())
	var slow = Make.node(SpawnBudgetCrowdEffect.new(), {speed_scale = 0.5, damage_per_second = 1, duration = 4})
	for has_a_source in [false, true]:
		var crowd = _seen({max_health = 10, speed = 2 * metre})
		var keeper = crowd
		if has_a_source:
			keeper = add(Make.source(null, {entries = [], target_crowd = crowd, max_alive = 1, scatter_radius = 0}))
		keeper.add_child(Make.node(SpawnBudgetMemory.new(), {key = str(has_a_source)}))
		await frames(10)
		var id = crowd.get_member_ids()[0] if has_a_source else crowd.add_member(_make.at(0, 0))
		crowd.set_member_data(id, {gold = 7, at = Vector2i(1, 2)})
		crowd.set_member_scale(id, 2)
		crowd.send_members([id], _make.at(20, 0))
		crowd.apply_effect([id], slow)
		await seconds(1)
		equal(SpawnBudget.load_world(JSON.stringify(JSON.parse_string(SpawnBudget.save_world()))), OK)
		await seconds(1)
		id = crowd.get_member_ids()[0]
		equal([crowd.get_member_data(id), crowd.get_member_scale(id)], [{gold = 7, at = Vector2i(1, 2)}, 2.0])
		# It is still the same effect, so it starts again.
		crowd.apply_effect([id], slow)
		await seconds(5)
		near(crowd.get_member_position(id).x, 8 * metre, 0.3)
		near(crowd.get_member_health(id) * metre, 4 * metre, 0.15)
		keeper.free()


func test_so_are_corpses():
	var crowd = _seen({corpse_seconds = 3})
	crowd.add_child(Make.node(SpawnBudgetMemory.new(), {key = "field"}))
	await frames(2)
	crowd.damage(crowd.add_member(_make.at(0, 0)), 1)
	await seconds(2)
	var save = SpawnBudget.save_world()
	await seconds(3)
	equal([SpawnBudget.load_world(save), crowd.get_drawn_count()], [OK, 0])
	await seconds(1.5)
	equal([crowd.get_count(), crowd.get_drawn_count()], [0, 1])
	await seconds(1)
	equal(crowd.get_drawn_count(), 0)
