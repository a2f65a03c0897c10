extends Node3D
## The level is loaded first and held still, so that the pool is built under the parent that will use it.

@export var creature: PackedScene
@export var count: int = 1500

@onready var _screen: CanvasLayer = $Screen
@onready var _bar: ProgressBar = $Screen/Cover/Bar


func _ready() -> void:
	get_tree().paused = true
	# Nothing is being played, so a frame can afford more.
	var usual_milliseconds: float = SpawnBudget.max_milliseconds_per_frame
	SpawnBudget.max_milliseconds_per_frame = 4.0
	SpawnBudget.prewarm_finished.connect(SpawnBudget.set_budget.bind(-1, -1, usual_milliseconds), CONNECT_ONE_SHOT)
	SpawnBudget.prewarm_finished.connect(_start, CONNECT_ONE_SHOT)
	SpawnBudget.prewarm(creature, count)
	get_tree().process_frame.connect(_show_progress)


func _show_progress() -> void:
	_bar.value = SpawnBudget.get_prewarm_progress()


func _start() -> void:
	_screen.hide()
	get_tree().paused = false
