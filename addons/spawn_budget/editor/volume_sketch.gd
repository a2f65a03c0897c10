@tool
extends "sketch.gd"
## A tick volume's shape, and lines to its neighbours.

const SHAPE_COLOR: Color = Color(0.75, 0.55, 1.0)
const LINK_COLOR: Color = Color(1.0, 0.85, 0.4)


func _init(volume: Node) -> void:
	super(volume)
	var radius: float = volume.get(&"radius")
	var size: Vector3 = lifted(volume.get(&"size"))
	var axes: Basis = _frame.basis * radius
	var sphere: PackedVector3Array = _circle(axes.z, axes.x)
	if not _is_flat:
		sphere += _circle(axes.x, axes.y) + _circle(axes.y, axes.z)
	_add_stroke(sphere if &"radius" in _shown else _box(size / 2), SHAPE_COLOR, true)
	_add_handle(&"radius", _frame.basis.x)
	for axis: int in 3:
		_add_handle(&"size", _frame.basis[axis] / 2, axis)
	for neighbour: Node in volume.call(&"get_linked_volumes"):
		if neighbour.is_inside_tree():
			_add_stroke([_frame.origin, _frame_of(neighbour).origin], LINK_COLOR, true)
