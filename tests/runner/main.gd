extends Node
## Hands over to the script that `--run` names, under the root, where scene changes do not reach it.


func _ready():
	var script = load(Arguments.value("run", "res://runner/runner.gd"))
	if not script or not script.can_instantiate():
		get_tree().quit(1)
		return
	var runner = script.new()
	runner.process_mode = PROCESS_MODE_ALWAYS
	get_tree().root.add_child.call_deferred(runner)
	queue_free()
