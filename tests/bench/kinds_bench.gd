extends "res://bench/level_benchmark.gd"
## Crowds of many kinds, armies, effects and pickups, in 3D and in 2D.


## As the children of one node, so that they are freed together.
func _together(crowds):
	var parent = _make.marker(0, 0)
	crowds.map(func(crowd): crowd.reparent(parent))
	return parent


func _in_kinds(points, count):
	var of_one = func(kind): return _crowd(points.slice(kind, points.size(), count), {random_seed = kind + 1})
	return _together(range(count).map(of_one))


func bench_twelve_kinds():
	for is_2d in [false, true]:
		_furnish(is_2d)
		var points = _spread(20000)
		var costs = await in_turns(5, [_cost.bind(_in_kinds.bind(points, 12)), _cost.bind(_in_kinds.bind(points, 1))])
		_report_pair("20,000 in twelve kinds, against one", costs, 1.3)


## Each has one half of the field, or they are mixed all over it.
func _armies(points, are_mixed):
	var sorted = points.duplicate()
	if not are_mixed:
		sorted.sort_custom(func(one, other): return one.x < other.x)
	var armies = [_crowd(sorted.slice(0, 25000)), _crowd(sorted.slice(25000), {random_seed = 2})]
	armies[0].enemies = [armies[1]]
	armies[1].enemies = [armies[0]]
	return _together(armies)


func bench_armies():
	for is_2d in [false, true]:
		_furnish(is_2d)
		var points = _spread(50000)
		var makers = [_armies.bind(points, false), _armies.bind(points, true), _crowd.bind(points)]
		var costs = await in_turns(3, makers.map(func(maker): return _cost.bind(maker)))
		_report_pair("Two armies of 25,000 that meet along a front, against 50,000 chasers", [costs[0], costs[2]], 2)
		_report_pair("The same two, mixed so that all fight", costs.slice(1), 2)


func _burning(points):
	var crowd = _crowd(points)
	var burn = {duration = 99, speed_scale = 0.9, damage_per_second = 1, color = Color.ORANGE}
	crowd.apply_effect(crowd.get_member_ids(), Make.node(SpawnBudgetCrowdEffect.new(), burn))
	return crowd


func bench_effects():
	for is_2d in [false, true]:
		_furnish(is_2d)
		var points = _spread(20000)
		var costs = await in_turns(5, [_cost.bind(_burning.bind(points)), _cost.bind(_crowd.bind(points))])
		_report_pair("20,000 slowed, tinted and burning, against none", costs, 1.2)


func bench_pickups():
	for is_2d in [false, true]:
		_furnish(is_2d)
		var points = _spread(50000)
		var gems = _crowd.bind(points, {behavior = SpawnBudgetCrowd.BEHAVIOR_COLLECT})
		var costs = await in_turns(3, [_cost.bind(gems), _cost.bind(_crowd.bind(points))])
		_report_pair("50,000 pickups lying still, against 50,000 chasers", costs, 0.1)
