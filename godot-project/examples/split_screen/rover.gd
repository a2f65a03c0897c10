extends Camera3D
## Flies to and fro along the row of sources.

const REACH: float = 110.0

@export var phase: float = 0.0


func _physics_process(delta: float) -> void:
	phase += delta * 0.12
	position.z = sin(phase) * REACH
