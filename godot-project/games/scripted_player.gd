class_name ScriptedPlayer
extends Node
## Plays a game to its end with the keys, and quits. It is an error if it loses, or never met what the game should show.
##
## `-- --level=res://games/NAME/NAME.tscn --play` adds that folder's `scripted_player.gd` to the level.

var ticks: int = 0

var _began: int = Time.get_ticks_msec()


func _ready() -> void:
	# With no limit of time, the run does not depend on how fast the machine is.
	SpawnBudget.set_budget(64, 64, 0.0)
	var board: Scoreboard = get_node(^"../Scoreboard")
	board.ended.connect(_on_ended)


func _physics_process(_delta: float) -> void:
	ticks += 1
	play()


## Called in each physics tick.
func play() -> void:
	pass


## Checks the run with `expect`, and returns its figures.
func report() -> String:
	return ""


func expect(holds: bool, what: String) -> void:
	if not holds:
		push_error("The scripted player expected that %s." % what)


func steer(way: Vector2) -> void:
	var strengths: Dictionary[StringName, float] = {
		&"left": -way.x, &"right": way.x, &"forward": -way.y, &"back": way.y
	}
	for action: StringName in strengths:
		if strengths[action] > 0.0:
			Input.action_press(action, strengths[action])
		else:
			Input.action_release(action)


func tap(key: Key) -> void:
	for is_down: bool in [true, false]:
		var event: InputEventKey = InputEventKey.new()
		event.physical_keycode = key
		event.pressed = is_down
		Input.parse_input_event(event)


func _on_ended(is_won: bool) -> void:
	expect(is_won, "it would win")
	# For the last signals, and the last packets.
	await get_tree().create_timer(0.5).timeout
	var milliseconds: float = float(Time.get_ticks_msec() - _began) / ticks
	print("Played to the end in %d s, at %.1f ms a frame: %s" % [ticks / 60.0, milliseconds, report()])
	get_tree().quit()
