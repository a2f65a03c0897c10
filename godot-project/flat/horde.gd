extends Node2D
## The hero's bolts hit the members of a crowd, which a director keeps at 20,000.

@onready var _crowd: SpawnBudgetCrowd2D = $Crowd
@onready var _hero: Hero = $Hero


func _on_crowd_promoted(_id: int, bat: Bat) -> void:
	bat.target = _hero


func _on_bolts_hit(hit: SweptProjectileHit2D) -> void:
	_crowd.damage_in_radius(hit.position, 60.0, 5.0)
	_crowd.push_in_radius(hit.position, 120.0, 300.0)
