@tool
extends Control
## The budgeted milliseconds of recent frames, against the budget line.

const FRAMES: int = 240
const WITHIN: Color = Color(0.38, 0.87, 0.56)
const OVER: Color = Color(1.0, 0.4, 0.38)
const TOLERANCE: float = 1.25

## What each frame spent, and its budget.
var _frames: PackedVector2Array = []


func add_frames(frames: PackedVector2Array) -> void:
	_frames = (_frames + frames).slice(-FRAMES)
	queue_redraw()


func _draw() -> void:
	draw_rect(Rect2(Vector2.ZERO, size), Color(0, 0, 0, 0.25))
	var top: float = 0.1
	for frame: Vector2 in _frames:
		top = maxf(top, maxf(frame.x, frame.y * 2))
	var pitch: float = size.x / FRAMES
	var line_color: Color = get_theme_color(&"font_color", &"Label")
	for index: int in _frames.size():
		var spent: float = _frames[index].x
		var budget: float = _frames[index].y
		var height: float = maxf(1.0, size.y * spent / top)
		var is_over: bool = budget > 0 and spent > budget * TOLERANCE
		draw_rect(Rect2(index * pitch, size.y - height, pitch, height), OVER if is_over else WITHIN)
		if budget > 0:
			draw_rect(Rect2(index * pitch, size.y * (1 - budget / top), pitch, 1), line_color)
