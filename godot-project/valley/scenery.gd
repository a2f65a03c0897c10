@tool
extends Node3D
## Pines, rocks and far hills, from a fixed seed. They keep off the ring road, and the player walks through them.

const SEED: int = 11
const REACH: float = 190.0
const ROAD_RADIUS: float = 75.0
const CLEARING_RADIUS: float = 30.0

var _random: RandomNumberGenerator = RandomNumberGenerator.new()


func _ready() -> void:
	_random.seed = SEED
	var pines: Array[Transform3D] = _scatter(520, 0.8, 1.6)
	_add(_cone(0.3, 0.22, 1.6), Color(0.36, 0.25, 0.18), pines, 0.8)
	_add(_cone(1.7, 0.0, 3.0), Color(0.13, 0.33, 0.24), pines, 2.8)
	_add(_cone(1.25, 0.0, 2.6), Color(0.18, 0.41, 0.27), pines, 4.3)
	_add(_cone(1.0, 0.55, 0.9), Color(0.52, 0.53, 0.55), _scatter(260, 0.4, 1.5), 0.3)
	var hills: Array[Transform3D] = []
	for index: int in 40:
		var place: Vector3 = (
			Vector3.FORWARD.rotated(Vector3.UP, index * TAU / 40) * _random.randf_range(REACH, REACH + 30)
		)
		hills.append(Transform3D(Basis.from_scale(Vector3.ONE * _random.randf_range(25, 45)), place))
	_add(_cone(1.0, 0.08, 1.0), Color(0.36, 0.45, 0.5), hills, 0.5)


func _scatter(count: int, smallest: float, largest: float) -> Array[Transform3D]:
	var places: Array[Transform3D] = []
	while places.size() < count:
		var place: Vector3 = Vector3(_random.randf_range(-REACH, REACH), 0, _random.randf_range(-REACH, REACH))
		if absf(place.length() - ROAD_RADIUS) > 9.0 and place.length() > CLEARING_RADIUS:
			var turned: Basis = Basis(Vector3.UP, _random.randf() * TAU)
			places.append(Transform3D(turned * _random.randf_range(smallest, largest), place))
	return places


func _cone(bottom_radius: float, top_radius: float, height: float) -> CylinderMesh:
	var mesh: CylinderMesh = CylinderMesh.new()
	mesh.bottom_radius = bottom_radius
	mesh.top_radius = top_radius
	mesh.height = height
	mesh.radial_segments = 7
	mesh.rings = 0
	return mesh


func _add(mesh: PrimitiveMesh, color: Color, places: Array[Transform3D], lift: float) -> void:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.albedo_color = color
	mesh.material = material
	var copies: MultiMesh = MultiMesh.new()
	copies.transform_format = MultiMesh.TRANSFORM_3D
	copies.mesh = mesh
	copies.instance_count = places.size()
	for index: int in places.size():
		copies.set_instance_transform(index, places[index].translated_local(Vector3.UP * lift))
	var instance: MultiMeshInstance3D = MultiMeshInstance3D.new()
	instance.multimesh = copies
	add_child(instance)
