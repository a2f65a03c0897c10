extends Node3D
## The keys that switch parts of the addon off, to feel what they do.

const CREATURES: Array[PackedScene] = [
	preload("res://creatures/slime.tscn"),
	preload("res://creatures/beetle.tscn"),
	preload("res://creatures/golem.tscn"),
]
## More of each kind than a walk through the valley ever has alive.
const PREWARMED: int = 130
const SPARK: PackedScene = preload("res://common/spark.tscn")
const PREWARMED_SPARKS: int = 40
const UNLIMITED: int = 1000000
const FRAMES_REMEMBERED: int = 180

var _spawns_per_frame: int = 4
var _has_budget: bool = true
var _throttles: bool = true
var _frame_times: Array[float] = []
var _last_frame_at: int = 0

@onready var _hud: Hud = $Hud


func _ready() -> void:
	for creature: PackedScene in CREATURES:
		SpawnBudget.prewarm(creature, PREWARMED)
	SpawnBudget.prewarm(SPARK, PREWARMED_SPARKS)


func _exit_tree() -> void:
	SpawnBudget.set_budget(4, 8, 1.0)
	SpawnBudget.target_fps = -1
	SpawnBudget.pooling_enabled = true
	SpawnBudget.debug_draw = false
	SpawnBudget.run_command("ticks on")


func _process(_delta: float) -> void:
	var now: int = Time.get_ticks_usec()
	_frame_times.push_front((now - _last_frame_at) / 1000.0 if _last_frame_at > 0 else 0.0)
	_frame_times.resize(mini(_frame_times.size(), FRAMES_REMEMBERED))
	_last_frame_at = now
	var lines: PackedStringArray = [
		"1   Stress: ask for 1,000 more",
		"2   Spawns a frame: %d" % _spawns_per_frame,
		"3   Pool: %s" % ("on" if SpawnBudget.pooling_enabled else "off"),
		"4   Budget: %s" % ("on" if _has_budget else "NONE. Press 1 and feel the hitch"),
		"5   Rings: %s" % ("shown" if SpawnBudget.debug_draw else "hidden"),
		"6   Tick groups: %s" % ("on" if _throttles else "off"),
		"7   Spend spare time: %s" % ("on" if SpawnBudget.target_fps != 0 else "off"),
		"0   Clear",
		"",
		"Longest recent frame: %.0f ms" % _frame_times.max(),
	]
	_hud.status = "\n".join(lines)


func _unhandled_key_input(event: InputEvent) -> void:
	var key: InputEventKey = event as InputEventKey
	if not key or not key.pressed or key.echo:
		return
	match key.physical_keycode:
		KEY_1:
			SpawnBudget.request_stress(1000)
		KEY_2:
			_spawns_per_frame = 64 if _spawns_per_frame == 4 else 4
			_apply_budget()
		KEY_3:
			SpawnBudget.pooling_enabled = not SpawnBudget.pooling_enabled
		KEY_4:
			_has_budget = not _has_budget
			_apply_budget()
		KEY_5:
			SpawnBudget.debug_draw = not SpawnBudget.debug_draw
		KEY_6:
			_throttles = not _throttles
			SpawnBudget.run_command("ticks %s" % _throttles)
		KEY_7:
			SpawnBudget.target_fps = -1 if SpawnBudget.target_fps == 0 else 0
		KEY_0:
			SpawnBudget.clear_all()


func _apply_budget() -> void:
	if _has_budget:
		SpawnBudget.set_budget(_spawns_per_frame, _spawns_per_frame * 2, 1.0)
	else:
		SpawnBudget.set_budget(UNLIMITED, UNLIMITED, 0.0)
