@tool
extends "handle_gizmo.gd"
## A tick volume's shape, and lines to its neighbours.


func _init() -> void:
	super()
	create_material("shape", Color(0.75, 0.55, 1.0))
	create_material("links", Color(1.0, 0.85, 0.4))


func _get_gizmo_name() -> String:
	return "TickGroupVolume"


func _has_gizmo(node: Node3D) -> bool:
	return node is TickGroupVolume


func _handles_of(node: Node3D) -> Array[Handle]:
	if (node as TickGroupVolume).shape == TickGroupVolume.SHAPE_SPHERE:
		return [Handle.new(&"radius", Vector3.RIGHT)]
	return [
		Handle.new(&"size", Vector3.RIGHT, 2), Handle.new(&"size", Vector3.UP, 2), Handle.new(&"size", Vector3.BACK, 2)
	]


func _redraw(gizmo: EditorNode3DGizmo) -> void:
	gizmo.clear()
	var volume: TickGroupVolume = gizmo.get_node_3d()
	var axes: Basis = Basis.IDENTITY * volume.radius
	var sphere: PackedVector3Array = _circle(axes.x, axes.y) + _circle(axes.y, axes.z) + _circle(axes.z, axes.x)
	_add_shape(gizmo, sphere if volume.shape == TickGroupVolume.SHAPE_SPHERE else _box(volume.size / 2), "shape")
	var links: PackedVector3Array = []
	for neighbour: TickGroupVolume in volume.get_linked_volumes():
		if neighbour.is_inside_tree():
			links.append_array([Vector3.ZERO, volume.to_local(neighbour.global_position)])
	_add_shape(gizmo, links, "links")
	_add_handles(gizmo)
