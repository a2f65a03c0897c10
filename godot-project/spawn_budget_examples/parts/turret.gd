extends Node3D
## Fires at the critters in turn.

const SPEED: float = 40.0

@onready var _bullets: SweptProjectiles = $Bullets


func _on_reload_timeout() -> void:
	# Parked instances are in no group, so this finds only the living.
	var target: Node3D = get_tree().get_first_node_in_group(&"example_critters")
	if target:
		var way: Vector3 = global_position.direction_to(target.global_position + Vector3.UP * 0.5)
		_bullets.fire_from(self, global_position, way * SPEED)


func _on_bullets_hit(hit: SweptProjectileHit) -> void:
	if hit.collider and hit.collider.has_method(&"take_hit"):
		hit.collider.call(&"take_hit")
