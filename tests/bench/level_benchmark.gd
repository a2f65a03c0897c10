extends Benchmark
## For benchmarks of crowds in 3D and in 2D. A cost is that of whole frames, less the same level with no crowd.

var _random = RandomNumberGenerator.new()
var _make: MakeLevel
var _look
var _target
var _suffix


## In a level of that dimension. The camera sees about a third of 20,000.
func _furnish(is_2d):
	level.get_children().map(func(child): child.free())
	_random.seed = 1
	_suffix = ", 2D" if is_2d else ""
	_make = MakeLevel.new(add(Node2D.new() if is_2d else Node3D.new()))
	_make.ground(Rect2(-2000, -2000, 4000, 4000))
	_target = _make.marker(0, 0)
	if is_2d:
		_look = {sprite_frames = MakeOnly2D.sprite_frames(4, 8, "walk")}
		_make.add(Make.node(Camera2D.new(), {zoom = Vector2.ONE / 4}))
	else:
		_look = {model = SpawnBudgetCrowdModel.bake(Make.scene(MakeCrowd.puppet()), ["walk", "death"])}
		_make.add(Make.node(Camera3D.new(), {rotation = Vector3(-0.35, 0, 0), position = Vector3(0, 8, 12)}))


func _anywhere(radius, y = 0.0):
	var point = Vector2.from_angle(_random.randf() * TAU) * radius * sqrt(_random.randf())
	return _make.at(point.x, point.y, y)


## With 6 m² for each.
func _spread(count):
	return range(count).map(func(_index): return _anywhere(sqrt(count * 6 / PI)))


func _crowd(points, properties = {}):
	var rules = {capacity = points.size(), targets = [_target], speed_variation = 0.1, max_health = 1e9}
	var crowd = _make.crowd(properties.merged(_look).merged(rules))
	crowd.add_members(points)
	return crowd


func _cost(make_crowd, each_frame = func(_frame): pass, warm_up = 150):
	var idle = await typical_frame(20, each_frame)
	var crowd = make_crowd.call()
	await frame_times(warm_up, each_frame)
	var cost = await typical_frame(90, each_frame) - idle
	crowd.free()
	return cost


func _report_pair(title, costs, limit):
	report_figure(title + _suffix, costs[0] / costs[1], "×", limit, "%.2f and %.2f ms" % costs)
