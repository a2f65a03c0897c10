extends Benchmark
## Projectiles at 40 m/s in an arena of 200 m with a floor, 100 boxes and 200 moving capsules. The figures are whole
## frames, less the frame of the same arena with no projectiles.

const RAY_LOOP = preload("res://bench/ray_loop.gd")
const AREA_BULLETS = preload("res://bench/area_bullets.gd")
const COUNT = 5000

var _random = RandomNumberGenerator.new()
var _capsules = []
var _guns = []
var _on_jolt = OS.has_feature("jolt")


func _place(height):
	return Vector3(_random.randf_range(-100, 100), height, _random.randf_range(-100, 100))


func _heading():
	return Vector3.RIGHT.rotated(Vector3.UP, _random.randf() * TAU)


func _build_arena(ground, boxes):
	_random.seed = 1
	add(ground)
	for index in boxes:
		add(Make.block(Vector3(2, 3, 2) if boxes <= 100 else Vector3.ONE * 0.5, _place(1.5)))
	for index in 200:
		var shape = Make.node(CollisionShape3D.new(), {shape = CapsuleShape3D.new()})
		_capsules.append(add(Make.node(CharacterBody3D.new(), {collision_mask = 0}, [shape]), _place(1.1)))
	_guns = range(50).map(func(_index): return [_place(1.5), _heading()])


func _play_frame(frame, shooter, count, in_streams):
	for capsule in _capsules:
		capsule.position.x += 0.05 if frame % 60 < 30 else -0.05
	for shot in count - shooter.get_count() if shooter else 0:
		var gun = _guns[_random.randi() % 50] if in_streams else [_place(1.5), _heading()]
		# The first shots of a stream are laid along it, as if it had been firing all along.
		var lead = _random.randf() * 60 if in_streams and frame == 0 else 0.0
		shooter.fire(gun[0] + gun[1] * lead, gun[1] * 40)


func _cost(make_shooter, in_streams = false, count = COUNT, frame_count = 50):
	var idle = await typical_frame(20, _play_frame.bind(null, 0, false))
	var shooter = add(make_shooter.call(count))
	var times = await frame_times(frame_count, _play_frame.bind(shooter, count, in_streams))
	shooter.free()
	return median(times.slice(frame_count / 5)) - idle


func _swept(count):
	return Make.node(SweptProjectiles.new(), {capacity = count, lifetime = 2.0, mesh = BoxMesh.new()})


func _rays(count):
	return RAY_LOOP.new(count)


func _areas(_count):
	return AREA_BULLETS.new()


func bench_arena():
	_build_arena(Make.ground(0, 200), 100)
	for in_streams in [false, true]:
		var costs = await in_turns(
			3,
			[_cost.bind(_swept, in_streams), _cost.bind(_rays, in_streams), _cost.bind(_areas, in_streams, COUNT, 15)]
		)
		var title = "5,000 projectiles %s, against a GDScript ray loop" % ("in streams" if in_streams else "scattered")
		report_gain(title, costs[1], costs[0], "ms", 2 if _on_jolt else 3)
		report_gain("The same, against pooled Area3D bullets", costs[2], costs[0], "ms", 8)
	var both = await in_turns(3, [_cost.bind(_swept, false, 10 * COUNT), _cost.bind(_swept)])
	report_figure("50,000 projectiles, against 5,000", both[0] / both[1], "×", 11, "%.1f and %.1f ms" % both)


func _report_no_slower(title):
	var costs = await in_turns(5, [_cost.bind(_rays), _cost.bind(_swept)])
	report_gain(title, costs[0], costs[1], "ms", 0.91)


func bench_mesh_terrain():
	var mesh = Make.node(PlaneMesh.new(), {size = Vector2(200, 200), subdivide_width = 99, subdivide_depth = 99})
	_build_arena(
		Make.node(StaticBody3D.new(), {}, [Make.node(CollisionShape3D.new(), {shape = mesh.create_trimesh_shape()})]),
		100
	)
	await _report_no_slower("5,000 over mesh terrain, against the ray loop")


func bench_many_colliders():
	_build_arena(Make.ground(0, 200), 2800)
	await _report_no_slower("5,000 among 3,000 colliders, against the ray loop")
