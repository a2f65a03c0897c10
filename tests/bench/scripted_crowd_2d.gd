extends MultiMeshInstance2D
## The 2D baseline: a typed GDScript crowd with packed arrays, a grid of 1 m and one buffer for its MultiMesh.

const SIDE: int = 128

var target: Node2D
var _positions: PackedVector2Array
var _heads: PackedInt32Array = []
var _next: PackedInt32Array = []
var _buffer: PackedFloat32Array = []


func add_members(positions: PackedVector2Array) -> void:
	_positions = Transform2D.IDENTITY.scaled(Vector2.ONE / 32.0) * positions
	_heads.resize(SIDE * SIDE)
	_next.resize(positions.size())
	_buffer.resize(positions.size() * 8)
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_2D
	multimesh.mesh = QuadMesh.new()
	multimesh.instance_count = positions.size()


func _physics_process(delta: float) -> void:
	_heads.fill(-1)
	for index: int in _positions.size():
		var cell: int = (floori(_positions[index].y) & 127) * SIDE + (floori(_positions[index].x) & 127)
		_next[index] = _heads[cell]
		_heads[cell] = index
	var goal: Vector2 = target.position / 32.0
	for index: int in _positions.size():
		var at: Vector2 = _positions[index]
		var way: Vector2 = at.direction_to(goal)
		var push: Vector2 = Vector2.ZERO
		for row: int in range(floori(at.y - 0.8), floori(at.y + 0.8) + 1):
			for column: int in range(floori(at.x - 0.8), floori(at.x + 0.8) + 1):
				var other: int = _heads[(row & 127) * SIDE + (column & 127)]
				while other >= 0:
					var offset: Vector2 = at - _positions[other]
					if offset.length_squared() < 0.64 and other != index:
						push += offset.normalized() * (0.8 - offset.length())
					other = _next[other]
		at += way * 3.0 * delta + push * 0.5
		_positions[index] = at
		var first: int = index * 8
		_buffer[first] = signf(way.x)
		_buffer[first + 3] = at.x * 32.0
		_buffer[first + 5] = 1.0
		_buffer[first + 7] = at.y * 32.0
	multimesh.buffer = _buffer
