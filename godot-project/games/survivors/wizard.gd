extends CharacterBody2D

const SPEED: float = 150.0

@onready var _sprite: AnimatedSprite2D = $Sprite


func _physics_process(_delta: float) -> void:
	velocity = Input.get_vector(&"left", &"right", &"forward", &"back") * SPEED
	move_and_slide()
	_sprite.play(&"walk" if velocity else &"idle")
	if velocity.x:
		_sprite.flip_h = velocity.x < 0.0
