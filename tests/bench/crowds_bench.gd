extends Benchmark
## Whole frames, less the same level with no crowd. The camera stands behind the target and sees about a third of them.

const CHASER = """extends CharacterBody3D
var target: Node3D
func _physics_process(_delta: float) -> void:
	velocity = position.direction_to(target.position) * 3.0
	move_and_slide()
"""

var _random = RandomNumberGenerator.new()
var _target
var _model


func _furnish():
	_random.seed = 1
	_model = SpawnBudgetCrowdModel.bake(Make.scene(MakeCrowd.puppet()), ["walk", "death"])
	_target = add(Make.viewer())
	add(Make.ground(0, 4000))
	add(Make.node(Camera3D.new(), {rotation = Vector3(-0.35, 0, 0)}), Vector3(0, 8, 12))


## In a disc, with so many square metres for each.
func _spread(count, area_each = 6.0):
	var radius = sqrt(count * area_each / PI)
	var point = func(_index):
		return Vector3.RIGHT.rotated(Vector3.UP, _random.randf() * TAU) * radius * sqrt(_random.randf())
	return PackedVector3Array(range(count).map(point))


func _ours(positions, properties = {}):
	var crowd = add(Make.node(SpawnBudgetCrowd.new(), properties.merged({capacity = positions.size(), model = _model})))
	crowd.add_members(positions)
	return crowd


func _scripted(positions):
	var crowd = add(Make.node(preload("res://bench/scripted_crowd.gd").new(), {target = _target}))
	crowd.add_members(positions)
	return crowd


func _bodies(positions):
	var script = Make.script(CHASER)
	var shape = Make.node(CapsuleShape3D.new(), {radius = 0.4, height = 1.8})
	var body = func(at):
		var collider = Make.node(CollisionShape3D.new(), {shape = shape, position = Vector3.UP * 0.95})
		return Make.node(script.new(), {target = _target, position = at}, [collider])
	return add(Make.node(Node3D.new(), {}, Array(positions).map(body)))


func _cost(make, warm_up, count):
	var idle = await typical_frame(10)
	var crowd = make.call()
	await frames(warm_up)
	var cost = await typical_frame(count) - idle
	crowd.free()
	return cost


func _walls(shift = 0):
	var is_wall = func(cell): return posmod(cell.x + shift, 6) == 3 and posmod(cell.y, 6) < 3
	return add(MakeCrowd.navmesh(level, MakeCrowd.cells(100, 4, is_wall)))


func bench_spread_out():
	_furnish()
	var few = _spread(10000)
	var measures = [_cost.bind(_ours.bind(_spread(100000)), 120, 60), _cost.bind(_ours.bind(few), 120, 60)]
	var costs = await in_turns(3, measures + [_cost.bind(_scripted.bind(few), 2, 12)])
	report_gain(
		"100,000 members spread out, per member, against 10,000 in GDScript", costs[2] * 100, costs[0] * 10, "ns", 100
	)
	report_figure(
		"100,000 members against 10,000", costs[0] / costs[1], "×", 12, "%.2f and %.2f ms" % costs.slice(0, 2)
	)
	report_gain(
		"10,000 members, against CharacterBody3D chasers", await _cost(_bodies.bind(few), 2, 4), costs[1], "ms", 200
	)


func bench_packed():
	_furnish()
	_walls()
	var measures = [
		_cost.bind(_ours.bind(_spread(20000, 0.9)), 1500, 60), _cost.bind(_ours.bind(_spread(20000)), 120, 60)
	]
	var costs = await in_turns(3, measures + [_cost.bind(_scripted.bind(_spread(10000)), 2, 12)])
	report_gain(
		"20,000 packed on a navmesh with walls, per member, against GDScript", costs[2] * 100, costs[0] * 50, "ns", 50
	)
	report_figure(
		"The same, against 20,000 spread out there", costs[0] / costs[1], "×", 2, "%.2f and %.2f ms" % costs.slice(0, 2)
	)


## The middle of three runs' worst frames, in medians.
func _report_lump(title, count, prepare):
	var measure = func():
		var crowd = _ours(_spread(100000, 1.2))
		var each_frame = prepare.call(crowd)
		await frames(120)
		var times = await frame_times(count, each_frame)
		crowd.free()
		return times.max() / median(times)
	report_figure(title, (await in_turns(3, [measure]))[0], "×", 2)


func bench_lumps():
	_furnish()
	var region = _walls()
	var meshes = [region.navigation_mesh, _walls(2).navigation_mesh]
	level.get_child(-1).free()
	var move = func(frame): _target.position = Vector3.RIGHT.rotated(Vector3.UP, frame / 200.0) * 25
	await _report_lump("100,000 members and a moving target: worst frame, in medians", 200, func(_crowd): return move)
	var rebake = func(frame):
		if frame == 5:
			meshes.reverse()
			region.navigation_mesh = meshes[0]
	await _report_lump("The same with a new navmesh of 9,000 polygons", 520, func(_crowd): return rebake)
	var blast = func(frame, crowd): crowd.damage_in_radius(Vector3(0, 0, -100), 62 if frame == 20 else 0, 1)
	await _report_lump("The same with 10,000 deaths in one tick", 60, func(crowd): return blast.bind(crowd))
