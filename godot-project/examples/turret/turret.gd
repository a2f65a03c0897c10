extends Node3D
## Sprays 2,000 bouncing projectiles a second, with no node for any of them.

const SHOTS_PER_TICK: int = 34

var _heading: float = 0.0

@onready var _shells: SweptProjectiles = $Shells


func _physics_process(delta: float) -> void:
	_heading += delta * 1.3
	for shot: int in SHOTS_PER_TICK:
		var arm: float = _heading + TAU * (shot % 5) / 5.0 + randf_range(-0.07, 0.07)
		var aim: Vector3 = Vector3(0, randf_range(0.9, 1.1), -0.75).rotated(Vector3.UP, arm)
		_shells.fire_from(self, global_position + Vector3.UP * 2.6, aim * randf_range(12.0, 14.0))
