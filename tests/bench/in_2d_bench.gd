extends Benchmark
## 2D: a burst, and 10,000 bullets in a tiled room of 3,200 pixels with 200 moving bodies.

const BULLETS = 10000
const RAY_LOOP = """extends MultiMeshInstance2D
var _positions: PackedVector2Array = []
var _velocities: PackedVector2Array = []
var _ages: PackedFloat32Array = []
var _count: int = 0
var _query: PhysicsRayQueryParameters2D = PhysicsRayQueryParameters2D.new()
func _init() -> void:
	multimesh = MultiMesh.new()
	multimesh.mesh = QuadMesh.new()
	multimesh.instance_count = 10000
	_positions.resize(10000)
	_velocities.resize(10000)
	_ages.resize(10000)
func get_count() -> int:
	return _count
func fire(origin: Vector2, velocity: Vector2) -> void:
	_positions[_count] = origin
	_velocities[_count] = velocity
	_ages[_count] = 0.0
	_count += 1
func _physics_process(delta: float) -> void:
	var space: PhysicsDirectSpaceState2D = get_world_2d().direct_space_state
	var index: int = 0
	while index < _count:
		var to: Vector2 = _positions[index] + _velocities[index] * delta
		_query.from = _positions[index]
		_query.to = to
		_ages[index] += delta
		if _ages[index] >= 4.0 or not space.intersect_ray(_query).is_empty():
			_count -= 1
			_positions[index] = _positions[_count]
			_velocities[index] = _velocities[_count]
			_ages[index] = _ages[_count]
			continue
		_positions[index] = to
		multimesh.set_instance_transform_2d(index, Transform2D(_velocities[index].angle(), to))
		index += 1
	multimesh.visible_instance_count = _count
"""
const AREAS = """extends Node2D
var _live: Array[Area2D] = []
var _spare: Array[Area2D] = []
var _shape: Shape2D = Make.node(CircleShape2D.new(), {radius = 2})
func get_count() -> int:
	return _live.size()
func fire(origin: Vector2, velocity: Vector2) -> void:
	if _spare.is_empty():
		var parts: Array = [Make.node(CollisionShape2D.new(), {shape = _shape}), Sprite2D.new()]
		_spare.append(Make.node(Area2D.new(), {collision_layer = 0, position = origin}, parts))
		add_child(_spare[0])
	_live.append(_spare.pop_back())
	_live[-1].transform = Transform2D(velocity.angle(), origin)
	_live[-1].process_mode = PROCESS_MODE_INHERIT
	_live[-1].show()
func _physics_process(delta: float) -> void:
	for index: int in range(_live.size() - 1, -1, -1):
		var bullet: Area2D = _live[index]
		bullet.move_local_x(400.0 * delta)
		if bullet.has_overlapping_bodies():
			bullet.process_mode = PROCESS_MODE_DISABLED
			bullet.hide()
			_spare.append(bullet)
			_live.remove_at(index)
"""

var _random = RandomNumberGenerator.new()
var _bodies = []


func new_level():
	return Node2D.new()


func _spot(index):
	return Vector2(index % 40, index / 40) * 60


func _plain(place, scene, holder):
	var node = scene.instantiate()
	node.position = place
	holder.add_child(node)
	return node


func _worst_frame(want_all):
	var worst = (await frame_times(1, func(_frame): want_all.call()) + await frame_times(150)).max()
	level.get_children().map(func(it): it.free())
	await frames(60)
	return worst


func bench_burst():
	var scene = RealScenes.enemy_2d()
	var plain = func():
		var holder = add(Node2D.new())
		return await _worst_frame(func(): range(1000).map(_spot).map(_plain.bind(scene, holder)))
	var ours = func():
		SpawnBudget.prewarm(scene, 1000)
		await SpawnBudget.prewarm_finished
		SpawnBudget.max_milliseconds_per_frame = 1.0
		var rules = {max_alive = 1000, max_requests_per_evaluation = 100, scatter_radius = 1700}
		var worst = await _worst_frame(add.bind(MakeOnly2D.source(rules, scene)))
		SpawnBudget.max_milliseconds_per_frame = 0
		return worst
	var worst = await in_turns(5, [plain, ours])
	report_gain("1,000 2D enemies from a source: worst frame, against `instantiate`", worst[0], worst[1], "ms", 20)


func _place():
	return Vector2(_random.randf_range(-1550, 1550), _random.randf_range(-1550, 1550))


func _play_frame(frame, shooter):
	for body in _bodies:
		body.position.x += 1.5 if frame % 60 < 30 else -1.5
	for shot in BULLETS - shooter.get_count() if shooter else 0:
		shooter.fire(_place(), Vector2.from_angle(_random.randf() * TAU) * 400)


func _cost(make_shooter, frame_count):
	var idle = await typical_frame(20, _play_frame.bind(null))
	var shooter = add(make_shooter.call())
	var times = await frame_times(frame_count, _play_frame.bind(shooter))
	shooter.free()
	return median(times.slice(frame_count / 5)) - idle


func bench_bullets():
	_random.seed = 1
	var walls = [Rect2i(-51, -51, 102, 1), Rect2i(-51, 50, 102, 1), Rect2i(-51, -51, 1, 102), Rect2i(50, -51, 1, 102)]
	var areas = {}
	for area in walls + range(20).map(func(_index): return Rect2i(Vector2i(_place() / 32), Vector2i(2, 2))):
		areas[area] = MakeOnly2D.WALL
	add(MakeOnly2D.tiles(areas))
	for index in 200:
		_bodies.append(
			add(Make.node(CharacterBody2D.new(), {collision_mask = 0}, [MakeOnly2D.shape(Vector2(20, 20))]), _place())
		)
	var look = {capacity = BULLETS, lifetime = 4.0, texture = MakeOnly2D.texture(Vector2i(4, 4))}
	var scripts = [RAY_LOOP, AREAS].map(func(it): return Make.script(it))
	var swept = func(): return Make.node(SweptProjectiles2D.new(), look)
	var costs = await in_turns(
		3, [_cost.bind(swept, 50), _cost.bind(scripts[0].new, 50), _cost.bind(scripts[1].new, 10)]
	)
	report_gain("10,000 2D bullets in a tiled room, against a GDScript ray loop", costs[1], costs[0], "ms", 4)
	report_gain("The same, against pooled Area2D bullets", costs[2], costs[0], "ms", 15)
