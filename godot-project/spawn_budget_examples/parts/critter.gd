extends CharacterBody3D
## Circles the place where it appeared. Each life starts with new variables and `_ready`, pooled or not.

@export var speed: float = 2.0

var _health: int = 3
var _heading: float = randf() * TAU


func _physics_process(delta: float) -> void:
	_heading += delta
	velocity = Vector3(cos(_heading) * speed, velocity.y - 9.8 * delta, sin(_heading) * speed)
	move_and_slide()


func take_hit() -> void:
	_health -= 1
	if _health == 0:
		SpawnBudget.release_or_free(self)  # In place of queue_free().
