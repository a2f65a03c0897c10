extends Node3D
## A game that keeps its player near the origin, and leaves sparks along the way.

const SPARK: PackedScene = preload("res://common/spark.tscn")
const FURTHEST: float = 20.0

var _shifts: int = 0

@onready var _player: Player = $Player
@onready var _hud: Hud = $Hud


func _physics_process(_delta: float) -> void:
	var offset: Vector3 = -_player.position * Vector3(1, 0, 1)
	if offset.length() > FURTHEST:
		for mover: Node3D in [_player, $Herd] + get_tree().get_nodes_in_group(&"creatures"):
			mover.global_position += offset
			mover.reset_physics_interpolation()
		SpawnBudget.shift_origin(offset)
		_shifts += 1
		_hud.status = "The world has moved %d times." % _shifts


func _on_step_timeout() -> void:
	SpawnBudget.release_after(SpawnBudget.spawn_at(SPARK, _player.global_position - _player.basis.z * 3.0), 0.5)
