extends "res://fixtures/world_case.gd"
## Runs in 2D too.


func _army(properties = {}):
	var defaults = {name = "Army", behavior = SpawnBudgetCrowd.BEHAVIOR_MANUAL, max_health = 10}
	return add(Make.node(SpawnBudgetCrowd.new(), properties.merged(defaults), [_memory()]))


func _enlist(army, count):
	return range(count).map(func(index): return army.add_member(Vector3(index * 5, 0, 0)))


## The place in metres and the health of each.
func _census(army):
	var describe = func(id): return [roundi(army.get_member_position(id).x / metre), int(army.get_member_health(id))]
	var all = Array(army.get_members_in_radius(Vector3.ZERO, INF)).map(describe)
	all.sort()
	return all


func test_members_that_a_script_added_come_back_where_they_stood_and_walk_on():
	var army = _army()
	await frames(2)
	var ids = _enlist(army, 3)
	army.damage(ids[0], 99)
	army.damage(ids[1], 7)
	army.set_member_velocity(ids[2], Vector3(2, 0, 0))
	await seconds(1)
	_restart(army)
	army = _army()
	await seconds(1)
	equal(_census(army), [[5, 3], [14, 10]])
	SpawnBudget.forget_world()
	equal(_census(army), [])


func test_an_army_that_its_level_adds_on_every_visit_is_neither_doubled_nor_revived():
	var army = _army()
	var ids = _enlist(army, 3)
	await frames(2)
	army.damage(ids[0], 99)
	army.damage(ids[1], 7)
	for visit in 2:
		_restart(army)
		army = _army()
		_enlist(army, 3)
		await frames(2)
		equal(_census(army), [[5, 3], [10, 10]])
	SpawnBudget.forget_world()
	equal(_census(army), [[0, 10], [5, 10], [10, 10]])


func test_members_that_only_a_later_visit_adds_are_new():
	var army = _army()
	await frames(2)
	_restart(army)
	army = _army()
	var ids = _enlist(army, 2)
	await frames(2)
	check_all(ids, army.has_member)


func test_a_crowd_that_returns_to_the_tree_keeps_its_ids():
	var army = _army()
	var ids = _enlist(army, 3)
	await frames(2)
	level.remove_child(army)
	add(army)
	await frames(2)
	equal(army.get_count(), 3)
	check_all(ids, army.has_member)


func test_those_of_a_source_are_left_to_it():
	var army = _army()
	add(
		Make.node(Make.source(null, {name = "Gate", entries = [], target_crowd = army, max_alive = 4}), {}, [_memory()])
	)
	await _go(0)
	_enlist(army, 2)
	equal(SpawnBudget.load_world(SpawnBudget.save_world()), OK)
	await _go(0)
	equal(army.get_count(), 6)


func test_those_past_a_lowered_capacity_wait_for_room():
	var army = _army()
	await frames(2)
	_enlist(army, 3)
	_restart(army)
	army = _army({capacity = 2})
	await frames(2)
	equal([army.get_count(), SpawnBudget.get_unclaimed_memories().size()], [2, 1])
	_restart(army)
	army = _army()
	await frames(2)
	equal(army.get_count(), 3)
