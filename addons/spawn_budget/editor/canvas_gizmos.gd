@tool
extends RefCounted
## Shows sketches in the 2D editor, and drags their handles.

const Sketch: GDScript = preload("sketch.gd")
const HANDLE_RADIUS: float = 5.0
## With Ctrl held, in pixels.
const COARSE_STEP: float = 16.0
const OUTLINE: Color = Color(0.0, 0.0, 0.0, 0.7)

var _sketchers: Dictionary[String, GDScript]
var _dragged: Sketch.Handle
var _before: Variant


func _init(sketchers: Dictionary[String, GDScript] = {}) -> void:
	_sketchers = sketchers


func draw(overlay: Control) -> void:
	var scene: Node = EditorInterface.get_edited_scene_root()
	if not scene:
		return
	for kind: String in _sketchers:
		for node: Node in scene.find_children("*", kind) + [scene]:
			if node.is_class(kind) and (node as Node2D).is_visible_in_tree():
				_draw_strokes(overlay, node)
	for handle: Sketch.Handle in _handles():
		overlay.draw_circle(_on_screen(handle.position()), HANDLE_RADIUS + 1.5, OUTLINE)
		overlay.draw_circle(_on_screen(handle.position()), HANDLE_RADIUS, Color.WHITE)


## Returns whether the event was used.
func take_input(event: InputEvent) -> bool:
	var mouse: InputEventMouse = event as InputEventMouse
	var button: InputEventMouseButton = event as InputEventMouseButton
	if not _dragged:
		return button and button.pressed and button.button_index == MOUSE_BUTTON_LEFT and _grab(button.position)
	if button and button.button_index == MOUSE_BUTTON_LEFT and not button.pressed:
		_dragged.commit(_before)
		_dragged = null
	elif event.is_action_pressed(&"ui_cancel") or (button and button.button_index == MOUSE_BUTTON_RIGHT):
		_dragged.node.set(_dragged.property, _before)
		_dragged = null
	elif mouse:
		var point: Vector2 = _view().affine_inverse() * mouse.position
		_dragged.drag_to(Vector3(point.x, 0.0, point.y), COARSE_STEP if mouse.is_command_or_control_pressed() else 1.0)
	return true


func _draw_strokes(overlay: Control, node: Node) -> void:
	var sketch: Sketch = _sketchers[node.get_class()].new(node)
	for stroke: Sketch.Stroke in sketch.strokes:
		var ends: PackedVector2Array = []
		for end: Vector3 in stroke.lines:
			ends.append(_on_screen(end))
		overlay.draw_multiline(ends, OUTLINE, 4.0)
		overlay.draw_multiline(ends, stroke.color, 2.0)


func _grab(at: Vector2) -> bool:
	for handle: Sketch.Handle in _handles():
		if _on_screen(handle.position()).distance_to(at) <= 2 * HANDLE_RADIUS:
			_dragged = handle
			_before = handle.node.get(handle.property)
	return _dragged != null


func _handles() -> Array[Sketch.Handle]:
	var handles: Array[Sketch.Handle] = []
	for node: Node in EditorInterface.get_selection().get_selected_nodes():
		if node.get_class() in _sketchers:
			var sketch: Sketch = _sketchers[node.get_class()].new(node)
			handles += sketch.handles
	return handles


func _view() -> Transform2D:
	return EditorInterface.get_editor_viewport_2d().global_canvas_transform


func _on_screen(point: Vector3) -> Vector2:
	return _view() * Vector2(point.x, point.z)
