@tool
extends EditorNode3DGizmoPlugin
## A gizmo whose handles each drag one length along an axis, with snapping and undo.

const CIRCLE_SEGMENTS: int = 64
const FINE_STEP: float = 0.1
const REACH: float = 4096.0


class Handle:
	var property: StringName
	## In the node's own space.
	var axis: Vector3
	## The property is this many times the handle's distance from the centre.
	var factor: float

	func _init(of: StringName, along: Vector3, times: float = 1.0) -> void:
		property = of
		axis = along
		factor = times

	func length_in(node: Node3D) -> float:
		var value: Variant = node.get(property)
		if value is Vector3:
			var size: Vector3 = value
			return size[axis.abs().max_axis_index()] / factor
		return value / factor

	func value_at(node: Node3D, length: float) -> Variant:
		var value: Variant = node.get(property)
		if value is Vector3:
			var size: Vector3 = value
			size[axis.abs().max_axis_index()] = length * factor
			return size
		return length * factor


func _init() -> void:
	create_handle_material("handles")


func _handles_of(_node: Node3D) -> Array[Handle]:
	return []


func _get_handle_name(gizmo: EditorNode3DGizmo, id: int, _secondary: bool) -> String:
	return _handles_of(gizmo.get_node_3d())[id].property.capitalize()


func _get_handle_value(gizmo: EditorNode3DGizmo, id: int, _secondary: bool) -> Variant:
	return gizmo.get_node_3d().get(_handles_of(gizmo.get_node_3d())[id].property)


func _set_handle(gizmo: EditorNode3DGizmo, id: int, _secondary: bool, camera: Camera3D, point: Vector2) -> void:
	var node: Node3D = gizmo.get_node_3d()
	var handle: Handle = _handles_of(node)[id]
	var to_local: Transform3D = node.global_transform.affine_inverse()
	var eye: Vector3 = camera.project_ray_origin(point)
	var far: Vector3 = eye + camera.project_ray_normal(point) * REACH
	var nearest: PackedVector3Array = Geometry3D.get_closest_points_between_segments(
		Vector3.ZERO, handle.axis * REACH, to_local * eye, to_local * far
	)
	node.set(handle.property, handle.value_at(node, snappedf(nearest[0].length() / handle.axis.length(), _snap_step())))


func _commit_handle(gizmo: EditorNode3DGizmo, id: int, _secondary: bool, restore: Variant, cancel: bool) -> void:
	var node: Node3D = gizmo.get_node_3d()
	var property: StringName = _handles_of(node)[id].property
	if cancel:
		node.set(property, restore)
		return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Change " + property.capitalize())
	history.add_do_property(node, property, node.get(property))
	history.add_undo_property(node, property, restore)
	history.commit_action()


func _add_handles(gizmo: EditorNode3DGizmo) -> void:
	var places: PackedVector3Array = []
	for handle: Handle in _handles_of(gizmo.get_node_3d()):
		places.append(handle.axis * handle.length_in(gizmo.get_node_3d()))
	gizmo.add_handles(places, get_material("handles", gizmo), [])


## The lines can be clicked to select the node.
func _add_shape(gizmo: EditorNode3DGizmo, lines: PackedVector3Array, material: String) -> void:
	if not lines.is_empty():
		gizmo.add_lines(lines, get_material(material, gizmo))
		gizmo.add_collision_segments(lines)


## The circle that `x` and `z` span.
func _circle(x: Vector3, z: Vector3) -> PackedVector3Array:
	var lines: PackedVector3Array = []
	for end: int in CIRCLE_SEGMENTS * 2:
		var angle: float = ((end + 1) >> 1) * TAU / CIRCLE_SEGMENTS
		lines.append(x * cos(angle) + z * sin(angle))
	return lines


func _box(half: Vector3) -> PackedVector3Array:
	var lines: PackedVector3Array = []
	for axis: int in 3:
		for corner: int in 4:
			var end: Vector3 = half
			end[(axis + 1) % 3] *= 1 if corner & 1 else -1
			end[(axis + 2) % 3] *= 1 if corner & 2 else -1
			lines.append(end)
			end[axis] *= -1
			lines.append(end)
	return lines


## The editor tells its own snap from 4.6 on. Before that, Ctrl snaps to whole metres.
func _snap_step() -> float:
	if not EditorInterface.has_method(&"is_node_3d_snap_enabled"):
		return 1.0 if Input.is_key_pressed(KEY_CTRL) else FINE_STEP
	var snaps: bool = EditorInterface.call(&"is_node_3d_snap_enabled")
	return EditorInterface.call(&"get_node_3d_translate_snap") if snaps else FINE_STEP
