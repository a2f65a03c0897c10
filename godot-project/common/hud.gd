class_name Hud
extends CanvasLayer
## A level's explanation and keys. Esc frees the mouse, then goes back to the menu.

const MENU: String = "res://menu/menu.tscn"

@export_multiline var text: String = ""

## Shown below the text.
var status: String = ""

@onready var _label: Label = $Label


func _process(_delta: float) -> void:
	_label.text = (text + "\n\n" + status).strip_edges() + "\n\nF3 overlay · Shift+F3 commands · Esc menu"


func _unhandled_input(event: InputEvent) -> void:
	if not event.is_action_pressed(&"ui_cancel"):
		return
	if Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	else:
		get_tree().paused = false
		get_tree().change_scene_to_file(MENU)
