extends CharacterBody3D
## What a member of the army becomes up close: a body that blocks the player's way.

const SPEED: float = 3.0

var health: int = 2

@onready var _animations: AnimationPlayer = $Animations
@onready var _target: Node3D = get_tree().get_first_node_in_group(&"spawn_viewers")


func _physics_process(delta: float) -> void:
	var way: Vector3 = (_target.global_position - global_position) * Vector3(1, 0, 1)
	rotation.y = rotate_toward(rotation.y, atan2(-way.x, -way.z), 8.0 * delta)
	var is_in_reach: bool = way.length() < 1.6
	velocity = Vector3.ZERO if is_in_reach else -basis.z * SPEED
	move_and_slide()
	_animations.play(&"attack" if is_in_reach else &"walk", 0.1)
