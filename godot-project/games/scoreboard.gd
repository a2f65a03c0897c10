class_name Scoreboard
extends CanvasLayer
## What the three games show on top: a headline, bars, the keys, and how the game ended.

signal ended(is_won: bool)

const BAR: PackedScene = preload("res://games/bar.tscn")

@export var keys: String = ""

var is_over: bool = false

var _bars: Dictionary[String, ProgressBar] = {}

@onready var headline: Label = $Top/Headline
@onready var _banner: Label = $Banner
@onready var _keys: Label = $Keys


func _ready() -> void:
	SpawnBudget.overlay_visible = false
	_keys.text = keys + " · F3 overlay · Esc menu"


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		get_tree().paused = false
		get_tree().change_scene_to_file(Hud.MENU)
	elif event.is_action_pressed(&"ui_text_newline") and is_over:
		get_tree().paused = false
		get_tree().reload_current_scene()


## A bar with nothing left is hidden.
func show_bar(title: String, share: float, color: Color) -> void:
	if not _bars.has(title):
		_bars[title] = BAR.instantiate()
		var label: Label = _bars[title].get_node(^"Name")
		label.text = title
		$Top.add_child(_bars[title])
	_bars[title].value = share
	_bars[title].self_modulate = color
	_bars[title].visible = share > 0.0


func announce(text: String) -> void:
	if not is_over:
		_banner.text = text
		await create_tween().tween_interval(2.0).finished
		if _banner.text == text:
			_banner.text = ""


func end(is_won: bool, text: String) -> void:
	if is_over:
		return
	is_over = true
	_banner.text = text + "\nEnter plays again"
	ended.emit(is_won)


## Takes an end back, as after a load.
func go_on() -> void:
	if is_over:
		is_over = false
		_banner.text = ""
