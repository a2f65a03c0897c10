@tool
extends Control
## A director's cap and rate over time, and when it peaks.

const CAP_COLOR: Color = Color(0.38, 0.87, 0.56)
const RATE_COLOR: Color = Color(1.0, 0.77, 0.3)
const SECONDS_WITHOUT_A_PEAK: float = 300.0
const POINTS: int = 48

## Of either dimension.
var _director: Node
var _drawn_for: String


func _init(edited: Node = null) -> void:
	_director = edited
	custom_minimum_size.y = 130 * EditorInterface.get_editor_scale()


func _process(_delta: float) -> void:
	if is_instance_valid(_director) and _drawn_for != str(captions()):
		_drawn_for = str(captions())
		queue_redraw()


func _draw() -> void:
	if not is_instance_valid(_director):
		return
	var font: Font = get_theme_default_font()
	var font_size: int = get_theme_default_font_size()
	var line: float = font.get_height(font_size)
	var area: Rect2 = Rect2(0, line * 2 + 4, size.x, size.y - line * 2 - 8)
	draw_rect(area, Color(0, 0, 0, 0.25))
	var curves: Array[Callable] = [_cap_at, _rate_at]
	for index: int in curves.size():
		var color: Color = [CAP_COLOR, RATE_COLOR][index]
		draw_string(
			font,
			Vector2(4, line * (index + 0.8)),
			captions()[index],
			HORIZONTAL_ALIGNMENT_LEFT,
			size.x,
			font_size,
			color
		)
		draw_polyline(_points(curves[index], area.grow(-3)), color, 2.0, true)


func captions() -> PackedStringArray:
	var peak: float = _seconds_to_peak()
	var cap: String = "Cap %d, peaks at %d after %d s" % [_cap_at(0), _director.get(&"max_alive"), ceili(peak)]
	if peak < 0:
		var last: int = _cap_at(_span())
		cap = "Cap %d to %d in %d s, no peak" % [_cap_at(0), last, _span()] if last > 0 else "No cap"
	return [cap, "Rate %.1f to %.1f a second in %d s" % [_rate_at(0), _rate_at(_span()), _span()]]


func _span() -> float:
	return ceilf(_seconds_to_peak() * 1.25) if _seconds_to_peak() > 0 else SECONDS_WITHOUT_A_PEAK


func _points(curve: Callable, area: Rect2) -> PackedVector2Array:
	var top: float = [curve.call(0.0), curve.call(_span()), 0.001].max()
	var points: PackedVector2Array = []
	for index: int in POINTS + 1:
		var share: float = float(index) / POINTS
		var value: float = curve.call(share * _span())
		points.append(area.position + area.size * Vector2(share, 1 - value / top))
	return points


func _cap_at(seconds: float) -> int:
	return _director.call(&"get_max_alive_at", seconds)


func _rate_at(seconds: float) -> float:
	return _director.call(&"get_rate_at", seconds)


func _seconds_to_peak() -> float:
	return _director.call(&"get_seconds_to_peak")
