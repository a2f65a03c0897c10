extends Node3D

@export var turns_per_minute: float = 2.0


func _physics_process(delta: float) -> void:
	rotate_y(turns_per_minute * TAU / 60 * delta)
