extends Node3D

const SAVE: String = "user://open_world.json"


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"save"):
		FileAccess.open(SAVE, FileAccess.WRITE).store_string(SpawnBudget.save_world())
	elif event.is_action_pressed(&"load") and FileAccess.file_exists(SAVE):
		SpawnBudget.load_world(FileAccess.get_file_as_string(SAVE))
