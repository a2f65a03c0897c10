extends Node
## Shows the directors' counts beside the level's text.

@export var hud: Hud


func _process(_delta: float) -> void:
	hud.status = SpawnBudget.run_command("directors").replace(" | ", "\n")
