extends Node3D
## The baseline that most games start with: pooled Area3D bullets, here moved by one loop and not a script each.

var _live: Array[Area3D] = []
var _spare: Array[Area3D] = []
var _velocities: PackedVector3Array = []
var _ages: PackedFloat32Array = []
var _shape: SphereShape3D = Make.node(SphereShape3D.new(), {radius = 0.05})
var _mesh: BoxMesh = BoxMesh.new()


func get_count() -> int:
	return _live.size()


func fire(origin: Vector3, velocity: Vector3) -> void:
	if _spare.is_empty():
		var parts: Array = [
			Make.node(CollisionShape3D.new(), {shape = _shape}), Make.node(MeshInstance3D.new(), {mesh = _mesh})
		]
		_spare.append(Make.node(Area3D.new(), {collision_layer = 0, position = origin}, parts))
		add_child(_spare[0])
	var bullet: Area3D = _spare.pop_back()
	bullet.transform = Transform3D(Basis.looking_at(velocity), origin)
	bullet.process_mode = PROCESS_MODE_INHERIT
	bullet.show()
	_live.append(bullet)
	_velocities.append(velocity)
	_ages.append(0.0)


func _physics_process(delta: float) -> void:
	for index: int in range(_live.size() - 1, -1, -1):
		var bullet: Area3D = _live[index]
		bullet.position += _velocities[index] * delta
		_ages[index] += delta
		if _ages[index] >= 2.0 or bullet.has_overlapping_bodies():
			bullet.process_mode = PROCESS_MODE_DISABLED
			bullet.hide()
			_spare.append(bullet)
			_live.remove_at(index)
			_velocities.remove_at(index)
			_ages.remove_at(index)
