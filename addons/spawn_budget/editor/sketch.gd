@tool
extends RefCounted
## The lines and handles that the editor shows for one node, in the world's space. 2D lies in it as (x, 0, y).

const CIRCLE_SEGMENTS: int = 64

var strokes: Array[Stroke] = []
var handles: Array[Handle] = []

var _node: Node
var _frame: Transform3D
var _is_flat: bool
var _shown: Array[StringName] = []


class Stroke:
	## Two ends for each.
	var lines: PackedVector3Array
	var color: Color
	## A click on it selects the node.
	var is_body: bool


## Drags one length along an axis.
class Handle:
	var node: Node
	var property: StringName
	var origin: Vector3
	## The handle is at `origin + step * length`.
	var step: Vector3
	## The part of a vector property.
	var part: int

	func position() -> Vector3:
		var value: Variant = node.get(property)
		var length: float = value if value is float else value[part]
		return origin + step * length

	func drag_to(point: Vector3, snap: float) -> void:
		var length: float = snappedf(maxf((point - origin).dot(step) / step.length_squared(), 0.0), snap)
		var value: Variant = node.get(property)
		if value is float:
			value = length
		else:
			value[part] = length
		node.set(property, value)

	func commit(before: Variant) -> void:
		var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
		history.create_action("Change " + property.capitalize())
		history.add_do_property(node, property, node.get(property))
		history.add_undo_property(node, property, before)
		history.commit_action()


func _init(node: Node) -> void:
	_node = node
	_is_flat = node is Node2D
	_frame = _frame_of(node)
	for property: Dictionary in node.get_property_list():
		if property.usage & PROPERTY_USAGE_EDITOR:
			_shown.append(property.name)


## Takes a Vector2 or a Vector3.
static func lifted(vector: Variant) -> Vector3:
	if vector is Vector3:
		return vector
	var flat: Vector2 = vector
	return Vector3(flat.x, 0.0, flat.y)


func _frame_of(node: Node) -> Transform3D:
	var flat: Node2D = node as Node2D
	if not flat:
		return node.get(&"global_transform")
	var frame: Transform2D = flat.global_transform
	return Transform3D(lifted(frame.x), Vector3.UP, lifted(frame.y), lifted(frame.origin))


func _is_selected(node: Node) -> bool:
	return node in EditorInterface.get_selection().get_selected_nodes()


func _add_stroke(lines: PackedVector3Array, color: Color, is_body: bool = false) -> void:
	if not lines.is_empty():
		strokes.append(Stroke.new())
		strokes[-1].lines = lines
		strokes[-1].color = color
		strokes[-1].is_body = is_body


## A property that the inspector hides has no handle.
func _add_handle(property: StringName, step: Vector3, part: int = 0) -> void:
	if property in _shown and not step.is_zero_approx() and not (_is_flat and part == 1):
		handles.append(Handle.new())
		handles[-1].node = _node
		handles[-1].property = property
		handles[-1].origin = _frame.origin
		handles[-1].step = step
		handles[-1].part = mini(part, 1) if _is_flat else part


## Around the node, and spanned by `x` and `z`.
func _circle(x: Vector3, z: Vector3) -> PackedVector3Array:
	var lines: PackedVector3Array = []
	for end: int in CIRCLE_SEGMENTS * 2 if x else 0:
		var angle: float = ((end + 1) >> 1) * TAU / CIRCLE_SEGMENTS
		lines.append(_frame.origin + x * cos(angle) + z * sin(angle))
	return lines


## In the node's own space.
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
	return _frame * lines
