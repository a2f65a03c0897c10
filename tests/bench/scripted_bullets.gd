extends MultiMeshInstance2D
## Curving, accelerating bullets as a careful GDScript programmer would write them, with a distance test for one ship.

signal hit
signal grazed

const TURN_RATE: float = 0.6
const ACCELERATION: float = 10.0
const MAX_SPEED: float = 200.0
const LIFETIME: float = 1000.0
const HIT_DISTANCE: float = 8.0
const GRAZE_DISTANCE: float = 32.0

var ship: Node2D
var _positions: PackedVector2Array = []
var _headings: PackedVector2Array = []
var _speeds: PackedFloat32Array = []
var _ages: PackedFloat32Array = []
var _has_grazed: PackedByteArray = []
var _count: int = 0


func _init(capacity: int) -> void:
	multimesh = MultiMesh.new()
	multimesh.mesh = QuadMesh.new()
	multimesh.instance_count = capacity
	_positions.resize(capacity)
	_headings.resize(capacity)
	_speeds.resize(capacity)
	_ages.resize(capacity)
	_has_grazed.resize(capacity)


func _physics_process(delta: float) -> void:
	var turn: Transform2D = Transform2D(TURN_RATE * delta, Vector2.ZERO)
	var target: Vector2 = ship.global_position
	var copies: MultiMesh = multimesh
	var index: int = 0
	while index < _count:
		var heading: Vector2 = turn * _headings[index]
		var speed: float = minf(_speeds[index] + ACCELERATION * delta, MAX_SPEED)
		var at: Vector2 = _positions[index] + heading * (speed * delta)
		var age: float = _ages[index] + delta
		var distance_squared: float = at.distance_squared_to(target)
		if distance_squared < GRAZE_DISTANCE * GRAZE_DISTANCE:
			if _has_grazed[index] == 0:
				_has_grazed[index] = 1
				grazed.emit()
			if distance_squared < HIT_DISTANCE * HIT_DISTANCE:
				hit.emit()
				age = LIFETIME
		if age >= LIFETIME:
			_remove(index)
			continue
		_headings[index] = heading
		_speeds[index] = speed
		_positions[index] = at
		_ages[index] = age
		copies.set_instance_transform_2d(index, Transform2D(heading, Vector2(-heading.y, heading.x), at))
		index += 1
	copies.visible_instance_count = _count


func get_count() -> int:
	return _count


func fire(origin: Vector2, velocity: Vector2) -> void:
	_positions[_count] = origin
	_headings[_count] = velocity.normalized()
	_speeds[_count] = velocity.length()
	_ages[_count] = 0.0
	_has_grazed[_count] = 0
	_count += 1


func _remove(index: int) -> void:
	_count -= 1
	_positions[index] = _positions[_count]
	_headings[index] = _headings[_count]
	_speeds[index] = _speeds[_count]
	_ages[index] = _ages[_count]
	_has_grazed[index] = _has_grazed[_count]
