@tool
extends StaticBody3D
## Makes the hills, the river's bed and the pines. After a change here or in the town, bake the navmesh of Ways again.

const POINTS: int = 129
const SPACING: float = 2.5

@export var ground: Material
@export var pine: Mesh

var _noise: FastNoiseLite = FastNoiseLite.new()


func _ready() -> void:
	_noise.frequency = 0.014
	_noise.fractal_octaves = 3
	_add_ground()
	_add_pines()


func _height_at(x: float, z: float) -> float:
	var from_river: float = absf(z - 26.0 - 5.0 * sin(x / 20.0) * smoothstep(6.0, 30.0, absf(x)))
	var from_town: float = Vector2(x, z + 8.0).length()
	var hills: float = (0.55 + _noise.get_noise_2d(x, z)) * (11.0 + 26.0 * smoothstep(85.0, 160.0, from_town))
	var share: float = smoothstep(44.0, 84.0, from_town) * smoothstep(8.0, 40.0, from_river)
	return maxf(hills, 0.0) * share - 4.0 * smoothstep(7.5, 3.5, from_river)


func _add_ground() -> void:
	var plane: PlaneMesh = PlaneMesh.new()
	plane.size = Vector2.ONE * (POINTS - 1) * SPACING
	plane.subdivide_width = POINTS - 2
	plane.subdivide_depth = POINTS - 2
	var arrays: Array = plane.get_mesh_arrays()
	var points: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var heights: PackedFloat32Array = []
	for index: int in points.size():
		points[index].y = _height_at(points[index].x, points[index].z)
		heights.append(points[index].y / SPACING)
	var mesh: ArrayMesh = ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	var look: MeshInstance3D = MeshInstance3D.new()
	look.mesh = mesh
	look.material_override = ground
	look.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	add_child(look)

	var shape: HeightMapShape3D = HeightMapShape3D.new()
	shape.map_width = POINTS
	shape.map_depth = POINTS
	# A plane's points begin at the opposite corner.
	heights.reverse()
	shape.map_data = heights
	var collider: CollisionShape3D = CollisionShape3D.new()
	collider.shape = shape
	collider.scale = Vector3.ONE * SPACING
	add_child(collider)


func _add_pines() -> void:
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = 1
	var poses: Array[Transform3D] = []
	for attempt: int in 3500:
		var at: Vector3 = Vector3(random.randf_range(-150.0, 150.0), 0.0, random.randf_range(-150.0, 150.0))
		at.y = _height_at(at.x, at.z)
		var is_battlefield: bool = absf(at.x) < (62.0 if at.z > 20.0 else 33.0) and at.z > -48.0 and at.z < 95.0
		if at.y >= 0.0 and not is_battlefield and _noise.get_noise_2d(at.z * 2.0, at.x * 2.0) > -0.05:
			var size: float = random.randf_range(0.7, 1.4)
			poses.append(Transform3D(Basis.from_scale(Vector3.ONE * size), at + Vector3.UP * 2.8 * size))
	var pines: MultiMeshInstance3D = MultiMeshInstance3D.new()
	pines.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	pines.multimesh = MultiMesh.new()
	pines.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	pines.multimesh.mesh = pine
	pines.multimesh.instance_count = poses.size()
	for index: int in poses.size():
		pines.multimesh.set_instance_transform(index, poses[index])
	add_child(pines)
