extends Node3D
## Flies over a town without end. Each block has about 3,000 nodes, and is requested with `staged` on.

const BLOCK_SIZE: float = 60.0
const HOUSES_PER_SIDE: int = 10
const BLOCKS_AHEAD: int = 3
const SPEED: float = 14.0

var _block: PackedScene = _pack_a_block()
var _next_block: int = 0

@onready var _camera: Camera3D = $Camera
@onready var _outdoors: Node3D = $Outdoors


func _process(delta: float) -> void:
	_camera.position.z -= SPEED * delta
	_outdoors.position.z = _camera.position.z
	while _next_block * BLOCK_SIZE < BLOCKS_AHEAD * BLOCK_SIZE - _camera.position.z:
		var place: Transform3D = Transform3D(Basis.IDENTITY, Vector3.FORWARD * _next_block * BLOCK_SIZE)
		var request: SpawnBudgetRequest = SpawnBudgetRequest.create(_block, place)
		request.staged = true
		request.despawn_distance = (BLOCKS_AHEAD + 0.5) * BLOCK_SIZE
		SpawnBudget.submit(request)
		_next_block += 1


## In a game this would be a scene file.
static func _pack_a_block() -> PackedScene:
	var block: Node3D = Node3D.new()
	block.name = "Block"
	var storeys: Array[BoxMesh] = []
	for color: Color in [Color.WHEAT, Color.INDIAN_RED, Color.LIGHT_STEEL_BLUE]:
		var material: StandardMaterial3D = StandardMaterial3D.new()
		material.albedo_color = color
		storeys.append(BoxMesh.new())
		storeys[-1].size = Vector3(3.5, 0.2, 3.5)
		storeys[-1].material = material
	for index: int in HOUSES_PER_SIDE * HOUSES_PER_SIDE:
		var cell: Vector2 = Vector2(index % HOUSES_PER_SIDE, floorf(float(index) / HOUSES_PER_SIDE)) / HOUSES_PER_SIDE
		var house: Node3D = Node3D.new()
		house.position = Vector3(cell.x - 0.45, 0, cell.y - 0.45) * BLOCK_SIZE
		block.add_child(house)
		house.owner = block
		for level: int in 10 + index * 7 % 39:
			var storey: MeshInstance3D = MeshInstance3D.new()
			storey.mesh = storeys[index % storeys.size()]
			storey.position.y = level * 0.25
			house.add_child(storey)
			storey.owner = block
	var packed: PackedScene = PackedScene.new()
	packed.pack(block)
	block.free()
	return packed
