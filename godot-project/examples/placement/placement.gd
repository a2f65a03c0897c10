extends Node3D
## The golems' source takes only the points to the left of the player's start.

@onready var _golems: SpawnSource = $Golems


func _ready() -> void:
	_golems.point_filter = func(point: Vector3) -> bool: return point.x < 0.0
