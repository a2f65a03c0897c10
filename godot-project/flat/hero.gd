class_name Hero
extends CharacterBody2D
## Runs, jumps, and shoots by itself.

const SPEED: float = 220.0
const BOLT_SPEED: float = 600.0

@onready var _bolts: SweptProjectiles2D = $Bolts


func _physics_process(delta: float) -> void:
	var steering: Vector2 = Input.get_vector(&"left", &"right", &"forward", &"back")
	var jumps: bool = is_on_floor() and steering.y < 0.0
	velocity = Vector2(steering.x * SPEED, -560.0 if jumps else velocity.y + 1200.0 * delta)
	move_and_slide()


func _on_trigger_timeout() -> void:
	var nearest: Vector2 = Vector2.INF
	for bat: Node2D in get_tree().get_nodes_in_group(&"bats"):
		if bat.global_position.distance_to(global_position) < nearest.distance_to(global_position):
			nearest = bat.global_position
	if nearest.distance_to(global_position) < 400.0:
		_bolts.fire_from(self, global_position, global_position.direction_to(nearest) * BOLT_SPEED)


func _on_bolts_hit(hit: SweptProjectileHit2D) -> void:
	var bat: Bat = hit.collider as Bat
	if bat:
		bat.take_hit(randi_range(3, 9))
