@tool
extends EditorNode3DGizmoPlugin
## Shows the sketches of one class in the 3D editor.

const Sketch: GDScript = preload("sketch.gd")
const FINE_STEP: float = 0.1
const REACH: float = 4096.0
## Bright and dark dashes take turns, so that a line shows on any level.
const DASH: float = 0.6
const MOST_DASHES: int = 64
const DARKENING: float = 0.55

var _kind: String
var _sketcher: GDScript
var _materials: Dictionary[Color, Material] = {}


func _init(kind: String = "", sketcher: GDScript = null) -> void:
	_kind = kind
	_sketcher = sketcher
	create_handle_material("handles")


func _get_gizmo_name() -> String:
	return _kind


func _has_gizmo(node: Node3D) -> bool:
	return node.is_class(_kind)


func _redraw(gizmo: EditorNode3DGizmo) -> void:
	gizmo.clear()
	var frame: Transform3D = gizmo.get_node_3d().global_transform
	if is_zero_approx(frame.basis.determinant()):
		return
	var sketch: Sketch = _sketcher.new(gizmo.get_node_3d())
	for stroke: Sketch.Stroke in sketch.strokes:
		var dashes: Array[PackedVector3Array] = _dashes_of(stroke.lines)
		gizmo.add_lines(frame.affine_inverse() * dashes[0], _material_of(stroke.color))
		gizmo.add_lines(frame.affine_inverse() * dashes[1], _material_of(stroke.color.darkened(DARKENING)))
		if stroke.is_body:
			gizmo.add_collision_segments(frame.affine_inverse() * stroke.lines)
	var places: PackedVector3Array = []
	for handle: Sketch.Handle in sketch.handles:
		places.append(frame.affine_inverse() * handle.position())
	if places:
		gizmo.add_handles(places, get_material("handles", gizmo), [])


func _get_handle_name(gizmo: EditorNode3DGizmo, id: int, _secondary: bool) -> String:
	return _handle(gizmo, id).property.capitalize()


func _get_handle_value(gizmo: EditorNode3DGizmo, id: int, _secondary: bool) -> Variant:
	return gizmo.get_node_3d().get(_handle(gizmo, id).property)


func _set_handle(gizmo: EditorNode3DGizmo, id: int, _secondary: bool, camera: Camera3D, point: Vector2) -> void:
	var handle: Sketch.Handle = _handle(gizmo, id)
	var eye: Vector3 = camera.project_ray_origin(point)
	var nearest: PackedVector3Array = Geometry3D.get_closest_points_between_segments(
		handle.origin, handle.origin + handle.step * REACH, eye, eye + camera.project_ray_normal(point) * REACH
	)
	handle.drag_to(nearest[0], _snap_step())


func _commit_handle(gizmo: EditorNode3DGizmo, id: int, _secondary: bool, restore: Variant, cancel: bool) -> void:
	if cancel:
		gizmo.get_node_3d().set(_handle(gizmo, id).property, restore)
	else:
		_handle(gizmo, id).commit(restore)


## The last has gone when it is dragged to nothing, and its neighbour must not stand in for it.
func _handle(gizmo: EditorNode3DGizmo, id: int) -> Sketch.Handle:
	var sketch: Sketch = _sketcher.new(gizmo.get_node_3d())
	if id < sketch.handles.size():
		gizmo.set_meta(&"handle", sketch.handles[id])
	return gizmo.get_meta(&"handle")


func _dashes_of(lines: PackedVector3Array) -> Array[PackedVector3Array]:
	var dashes: Array[PackedVector3Array] = [PackedVector3Array(), PackedVector3Array()]
	for start: int in range(0, lines.size(), 2):
		var count: int = clampi(roundi(lines[start].distance_to(lines[start + 1]) / DASH / 2) * 2, 2, MOST_DASHES)
		for dash: int in count:
			for end: float in [dash, dash + 1]:
				dashes[dash % 2].append(lines[start].lerp(lines[start + 1], end / count))
	return dashes


## Unlike the editor's own, it is neither faint nor hidden by the floor that it lies on.
func _material_of(color: Color) -> Material:
	if color not in _materials:
		var material: StandardMaterial3D = StandardMaterial3D.new()
		material.albedo_color = color
		material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
		material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
		material.no_depth_test = true
		material.disable_fog = true
		_materials[color] = material
	return _materials[color]


## The editor tells its own snap from 4.6 on. Before that, Ctrl snaps to whole metres.
func _snap_step() -> float:
	if not EditorInterface.has_method(&"is_node_3d_snap_enabled"):
		return 1.0 if Input.is_key_pressed(KEY_CTRL) else FINE_STEP
	var snaps: bool = EditorInterface.call(&"is_node_3d_snap_enabled")
	return EditorInterface.call(&"get_node_3d_translate_snap") if snaps else FINE_STEP
