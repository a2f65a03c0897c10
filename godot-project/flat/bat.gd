class_name Bat
extends CharacterBody2D

const NUMBER: PackedScene = preload("res://flat/damage_number.tscn")

@export var speed: float = 70.0
@export var health: int = 10

@onready var _sprite: AnimatedSprite2D = $Sprite


func _physics_process(delta: float) -> void:
	speed *= -1.0 if is_on_wall() else 1.0
	velocity = Vector2(speed, velocity.y + 900.0 * delta)
	move_and_slide()
	_sprite.flip_h = velocity.x < 0.0


func take_hit(damage: int) -> void:
	var number: SpawnBudgetNodeRequest = SpawnBudget.request_spawn_node(NUMBER, get_tree().current_scene)
	if number:
		number.properties = {"text": str(damage), "position": global_position}
	health -= damage
	if health <= 0:
		SpawnBudget.release_or_free(self)
