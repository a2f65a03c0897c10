@tool
extends "handle_gizmo.gd"
## A source's scatter shape and, while it is selected, its three rings and some sample points.

const RING_COLORS: Dictionary[StringName, Color] = {
	&"ring_spawn_in": Color(0.38, 0.87, 0.56),
	&"ring_keep_alive": Color(1.0, 0.77, 0.3),
	&"ring_despawn": Color(1.0, 0.4, 0.38),
}
const SCATTER_COLOR: Color = Color(0.1, 0.45, 1.0)
const MOST_SAMPLES: int = 48


func _init() -> void:
	super()
	create_material("scatter", SCATTER_COLOR)
	for ring: StringName in RING_COLORS:
		create_material(ring, RING_COLORS[ring])


func _get_gizmo_name() -> String:
	return "SpawnSource"


func _has_gizmo(node: Node3D) -> bool:
	return node is SpawnSource


func _handles_of(node: Node3D) -> Array[Handle]:
	var level: Basis = _level_basis(node)
	var handles: Array[Handle] = []
	for ring: StringName in RING_COLORS:
		handles.append(Handle.new(ring, level.x))
	match (node as SpawnSource).scatter:
		SpawnSource.SCATTER_CIRCLE:
			handles.append(Handle.new(&"scatter_radius", level.z))
			if (node as SpawnSource).scatter_inner_radius > 0:
				handles.append(Handle.new(&"scatter_inner_radius", -level.z))
		SpawnSource.SCATTER_BOX:
			for axis: Vector3 in [Vector3.LEFT, Vector3.UP, Vector3.BACK]:
				handles.append(Handle.new(&"scatter_extents", axis))
	return handles


func _redraw(gizmo: EditorNode3DGizmo) -> void:
	gizmo.clear()
	var source: SpawnSource = gizmo.get_node_3d()
	var level: Basis = _level_basis(source)
	var lines: PackedVector3Array = _marker(Vector3.ZERO, level)
	if source.scatter == SpawnSource.SCATTER_BOX:
		lines += _box(source.scatter_extents)
	elif source.scatter == SpawnSource.SCATTER_CIRCLE:
		for radius: float in [source.scatter_radius, source.scatter_inner_radius]:
			lines += _circle(level.x * radius, level.z * radius)
	# The rings of dozens of sources at once would hide the level.
	if source in EditorInterface.get_selection().get_selected_nodes():
		for point: Vector3 in source.get_sample_points(mini(source.max_alive, MOST_SAMPLES)):
			lines += _marker(source.to_local(point), level * 0.3)
		for ring: StringName in RING_COLORS:
			var radius: float = source.get(ring)
			gizmo.add_lines(_circle(level.x * radius, level.z * radius), get_material(ring, gizmo))
	_add_shape(gizmo, lines, "scatter")
	_add_handles(gizmo)


## The world's axes in the node's own space: rings are level, and in metres, however the source is turned or scaled.
func _level_basis(node: Node3D) -> Basis:
	return Basis.IDENTITY if is_zero_approx(node.global_basis.determinant()) else node.global_basis.inverse()


func _marker(at: Vector3, axes: Basis) -> PackedVector3Array:
	return [at, at + axes.y * 3, at - axes.x, at + axes.x, at - axes.z, at + axes.z]
