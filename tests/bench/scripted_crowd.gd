extends MultiMeshInstance3D
## The baseline: a typed GDScript crowd with packed arrays, a grid of 1 m and one buffer for its MultiMesh.

const SIDE: int = 128

var target: Node3D
var _positions: PackedVector3Array
var _heads: PackedInt32Array = []
var _next: PackedInt32Array = []
var _buffer: PackedFloat32Array = []


func add_members(positions: PackedVector3Array) -> void:
	_positions = positions
	_heads.resize(SIDE * SIDE)
	_next.resize(positions.size())
	_buffer.resize(positions.size() * 12)
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.mesh = BoxMesh.new()
	multimesh.instance_count = positions.size()


func _physics_process(delta: float) -> void:
	_heads.fill(-1)
	for index: int in _positions.size():
		var cell: int = (floori(_positions[index].z) & 127) * SIDE + (floori(_positions[index].x) & 127)
		_next[index] = _heads[cell]
		_heads[cell] = index
	var goal: Vector3 = target.position
	for index: int in _positions.size():
		var at: Vector3 = _positions[index]
		var way: Vector3 = at.direction_to(goal)
		var push: Vector3 = Vector3.ZERO
		for row: int in range(floori(at.z - 0.8), floori(at.z + 0.8) + 1):
			for column: int in range(floori(at.x - 0.8), floori(at.x + 0.8) + 1):
				var other: int = _heads[(row & 127) * SIDE + (column & 127)]
				while other >= 0:
					var offset: Vector3 = at - _positions[other]
					if offset.length_squared() < 0.64 and other != index:
						push += offset.normalized() * (0.8 - offset.length())
					other = _next[other]
		at += way * 3.0 * delta + push * 0.5
		_positions[index] = at
		var first: int = index * 12
		_buffer[first] = way.z
		_buffer[first + 2] = way.x
		_buffer[first + 3] = at.x
		_buffer[first + 5] = 1.0
		_buffer[first + 7] = at.y
		_buffer[first + 8] = -way.x
		_buffer[first + 10] = way.z
		_buffer[first + 11] = at.z
	multimesh.buffer = _buffer
