extends MultiMeshInstance3D
## The baseline: typed GDScript, packed arrays, one reused query, one ray each, and one MultiMesh transform each.

var _positions: PackedVector3Array = []
var _velocities: PackedVector3Array = []
var _ages: PackedFloat32Array = []
var _count: int = 0
var _query: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.new()


func _init(capacity: int) -> void:
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.mesh = BoxMesh.new()
	multimesh.instance_count = capacity
	_positions.resize(capacity)
	_velocities.resize(capacity)
	_ages.resize(capacity)


func get_count() -> int:
	return _count


func fire(origin: Vector3, velocity: Vector3) -> void:
	_positions[_count] = origin
	_velocities[_count] = velocity
	_ages[_count] = 0.0
	_count += 1


func _physics_process(delta: float) -> void:
	var space: PhysicsDirectSpaceState3D = get_world_3d().direct_space_state
	var index: int = 0
	while index < _count:
		var to: Vector3 = _positions[index] + _velocities[index] * delta
		_query.from = _positions[index]
		_query.to = to
		_ages[index] += delta
		if _ages[index] >= 2.0 or not space.intersect_ray(_query).is_empty():
			_count -= 1
			_positions[index] = _positions[_count]
			_velocities[index] = _velocities[_count]
			_ages[index] = _ages[_count]
			continue
		_positions[index] = to
		multimesh.set_instance_transform(index, Transform3D(Basis.looking_at(_velocities[index]), to))
		index += 1
	multimesh.visible_instance_count = _count
