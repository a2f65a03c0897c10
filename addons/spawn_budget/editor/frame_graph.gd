@tool
extends Control
## The budgeted milliseconds of recent frames, against the budget line.

const FRAMES: int = 240
const WITHIN: Color = Color(0.38, 0.87, 0.56)
const OVER: Color = Color(1.0, 0.4, 0.38)
const TOLERANCE: float = 1.25

var _frames: Array[float] = []
var _budget: float = 0.0


func add_frames(milliseconds: PackedFloat32Array, budget: float) -> void:
	_frames.assign((_frames + Array(milliseconds)).slice(-FRAMES))
	_budget = budget
	queue_redraw()


func _draw() -> void:
	draw_rect(Rect2(Vector2.ZERO, size), Color(0, 0, 0, 0.25))
	var top: float = (_frames + [_budget * 2, 0.1]).max()
	var pitch: float = size.x / FRAMES
	for index: int in _frames.size():
		var height: float = maxf(1.0, size.y * _frames[index] / top)
		var is_over: bool = _budget > 0 and _frames[index] > _budget * TOLERANCE
		draw_rect(Rect2(index * pitch, size.y - height, pitch, height), OVER if is_over else WITHIN)
	if _budget > 0:
		draw_rect(Rect2(0, size.y * (1 - _budget / top), size.x, 1), get_theme_color(&"font_color", &"Label"))
