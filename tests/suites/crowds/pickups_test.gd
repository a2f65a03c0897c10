extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0

var _make: MakeLevel


func open_level():
	super()
	_make = MakeLevel.new(level)


func _gems(targets, points):
	var gems = _make.crowd({behavior = SpawnBudgetCrowd.BEHAVIOR_COLLECT, targets = targets})
	for point in points:
		gems.set_member_data(gems.add_member(point), points.find(point))
	return gems


func test_they_lie_still_until_a_target_is_near_and_then_catch_it_up():
	var players = [_make.marker(-10, 0), _make.marker(30, 0)]
	var points = [_make.at(0, 0), _make.at(0, 0.01), _make.at(28, 0), _make.at(10, 0)]
	var gems = _gems(players, points)
	var ids = gems.get_member_ids()
	var got = []
	var deaths = record(gems.died)
	gems.collected.connect(
		func(by, taken): got.append([by, Array(taken).map(gems.get_member_data), gems.has_member(taken[0])])
	)
	await seconds(1)
	equal(got, [[players[1], [2], false]])
	equal(Array(gems.get_member_positions(ids.slice(0, 2))), points.slice(0, 2))
	players[0].position = _make.at(-2.5, 0)
	for frame in 180:
		await frames()
		players[0].position.x -= 8 * metre / 60
	equal([gems.get_member_ids(), gems.get_member_data(ids[0]), deaths], [ids.slice(3), null, []])


func test_they_are_in_the_way_of_no_weapon_and_of_no_chaser():
	var target = _make.marker(9, 0)
	var gems = _gems([target], range(20).map(func(index): return _make.at(0, index * 0.2 - 2)))
	var chasers = _make.crowd({targets = [target]})
	var id = chasers.add_member(_make.at(-2, 0))
	await seconds(2)
	near(chasers.get_member_position(id), _make.at(4, 0), 0.2)
	var line = _make.ray(_make.at(-3, 0, 1), _make.at(2, 0, 1))
	equal([await in_physics(_make.cast_with_members.bind(line)), gems.get_count()], [{}, 20])


func test_what_a_death_drops_is_on_the_same_side_of_a_save_as_the_death():
	var crowds = [_make.crowd({behavior = 3}), _gems([_make.marker(50, 0)], [])]
	for crowd in crowds:
		crowd.add_child(Make.node(SpawnBudgetMemory.new(), {key = str(crowds.find(crowd))}))
	crowds[0].died.connect(func(_ids, places): crowds[1].add_members(places))
	await frames(2)
	var ids = crowds[0].add_members([_make.at(0, 0), _make.at(5, 0)])
	crowds[0].damage(ids[0], 1)
	var save = SpawnBudget.save_world()
	crowds[0].damage(ids[1], 1)
	equal(SpawnBudget.load_world(save), OK)
	await frames(3)
	equal(crowds.map(func(crowd): return crowd.get_count()), [1, 1])


func test_a_shove_scatters_them_and_dies_down():
	var gems = _gems([_make.marker(50, 0)], [_make.at(1, 0)])
	gems.push_in_radius(_make.at(0, 0), 2 * metre, 8 * metre)
	await seconds(2)
	near(gems.get_member_position(gems.get_member_ids()[0]), _make.at(2.9, 0), 0.2)
	equal(gems.get_member_velocity(gems.get_member_ids()[0]), _make.at(0, 0))


func test_to_its_source_one_that_is_collected_is_killed_and_a_crowd_may_turn_into_pickups():
	var viewer = add(Make.viewer(_make.at(20, 0)))
	var gems = _make.crowd({behavior = 3})
	var source = add(Make.source(null, {entries = [], target_crowd = gems, max_alive = 5, respawn_delay = -1}))
	var ends = record(source.all_instances_killed)
	await until(func(): return gems.get_count() == 5)
	gems.behavior = SpawnBudgetCrowd.BEHAVIOR_COLLECT
	viewer.position = _make.at(0, 0)
	await seconds(2)
	equal([gems.get_count(), ends.size()], [0, 1])
