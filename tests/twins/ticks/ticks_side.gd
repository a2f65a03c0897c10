class_name TicksSide
extends TwinSide
## Plays a mover's game, with or without a client.

const FERRY = """extends %s
var way
var age = 0.0
func _physics_process(delta):
	age += delta
	if age > 0.6:
		position += way * delta
"""

var _twin
var _is_2d
var _is_throttled
var _metre
var _mover
var _client


func _init(twin, is_2d, is_throttled):
	_twin = twin
	_is_2d = is_2d
	_is_throttled = is_throttled
	_metre = 32.0 if is_2d else 1.0


func set_up(game):
	_build_ground(game.ground)
	var viewer = _new("Node")
	viewer.add_to_group("spawn_viewers")
	test.add(viewer, _vector(-500, 0))
	# Until then, physics does not know the ground.
	await test.frames(2)
	_mover = Make.script(TicksScripts.source_of(game, _is_2d, _metre)).new()
	if not game.glide:
		# Godot Physics now and then sinks a box into a slope, also at full rate.
		var capsule = Make.node(_new("CapsuleShape"), {radius = 0.4 * _metre, height = _metre})
		_mover.add_child(Make.node(_new("CollisionShape"), {shape = capsule}))
	if _is_throttled:
		_client = TickGroupClient2D.new() if _is_2d else TickGroupClient.new()
		_client.profile = TickGroupProfile2D.new() if _is_2d else TickGroupProfile.new()
		_client.profile.intervals = [0, game.interval]
		_mover.add_child(_client)
		_mover.client = _client
	test.add(_mover, _vector(0, 0.7))


## It comes right after `observe`, while the mover is up to date: a slowed script hears of a change with its next call.
func apply(action):
	if action.what == "turn":
		_mover.speed *= -0.5
	elif action.what == "push":
		_mover.set("velocity" if "velocity" in _mover else "drift", _vector(2, 3))
	await test.frames(action.frames)


func observe():
	# Waking pays the time that is owed.
	if _client:
		_client.wake(0.05)
	await test.frames(3)
	var seen = {position = _mover.position / _metre, speed = _mover.speed / _metre}
	for variable in ["events", "ticks", "age", "timer", "heat", "health"]:
		# In ticks, so that the tolerance is a tenth of one.
		seen[variable] = _mover.get(variable) * 60.0
	_twin.calls[int(_is_throttled)] += _mover.calls
	_mover.calls = 0
	return seen


func _build_ground(kind):
	match kind:
		"flat":
			_block(Vector2(200, 2), _vector(0, -1))
		"uphill", "downhill":
			_block(Vector2(200, 2), _vector(0, -1.05), 0.25 if kind == "uphill" else -0.25)
		"walled":
			_block(Vector2(200, 2), _vector(0, -1))
			_block(Vector2(0.05, 20), _vector(2.63, 0))
			_block(Vector2(0.05, 20), _vector(-2.21, 0))
		"ledge":
			_block(Vector2(3.13, 8), _vector(0, -4))
			_block(Vector2(200, 2), _vector(0, -4))
		"crest":
			_block(Vector2(4.13, 2), _vector(0, -1))
			_block(Vector2(200, 2), _vector(2.06, -1.04), -0.2).position += _vector(0, -0.45)
		"lift", "ferry":
			var floor_script = Make.script(FERRY % ("AnimatableBody2D" if _is_2d else "AnimatableBody3D"))
			var way = _vector(0, 1.1) if kind == "lift" else _vector(1.3, 0)
			test.add(Make.node(floor_script.new(), {way = way}, [_box(Vector2(200, 2))]), _vector(0, -1))


func _block(size, position, slope = 0.0):
	var rotation = -slope if _is_2d else Vector3(0, 0, slope)
	return test.add(Make.node(_new("StaticBody"), {rotation = rotation}, [_box(size)]), position)


func _box(size):
	return MakeOnly2D.shape(size * _metre) if _is_2d else Make.box_shape(Vector3(size.x, size.y, size.x + 1))


func _new(kind):
	return ClassDB.instantiate(kind + ("2D" if _is_2d else "3D"))


func _vector(right, up):
	return Vector2(right, -up) * _metre if _is_2d else Vector3(right, up, 0)
