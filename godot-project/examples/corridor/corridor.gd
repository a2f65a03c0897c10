extends Node3D
## Debug drawing colours the volumes: green at full rate, amber one step away, red beyond.


func _enter_tree() -> void:
	SpawnBudget.debug_draw = true


func _exit_tree() -> void:
	SpawnBudget.debug_draw = false
