class_name Player
extends CharacterBody3D

const WALK_SPEED: float = 9.0
const RUN_SPEED: float = 18.0
const RADIANS_PER_PIXEL: float = 0.003
const SECONDS_PER_SHOT: float = 0.05
const BULLET_SPEED: float = 70.0
const SPREAD: float = 0.06

## Set by a script that plays in the player's place.
var autopilot: Vector3 = Vector3.ZERO

var _reload: float = 0.0

@onready var _muzzle: Node3D = $Muzzle
@onready var _bullets: SweptProjectiles = $Bullets


func _unhandled_input(event: InputEvent) -> void:
	var motion: InputEventMouseMotion = event as InputEventMouseMotion
	if motion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		rotate_y(-motion.screen_relative.x * RADIANS_PER_PIXEL)
	elif event is InputEventMouseButton and event.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _physics_process(delta: float) -> void:
	var is_typing: bool = get_viewport().gui_get_focus_owner() != null
	var steering: Vector2 = Vector2.ZERO if is_typing else Input.get_vector(&"left", &"right", &"forward", &"back")
	var speed: float = RUN_SPEED if Input.is_action_pressed(&"run") else WALK_SPEED
	var fall: float = 0.0 if is_on_floor() else velocity.y - 25.0 * delta
	velocity = basis * Vector3(steering.x, 0, steering.y) * speed + autopilot + Vector3.UP * fall
	move_and_slide()

	_reload -= delta
	if Input.is_action_pressed(&"shoot") and _reload <= 0.0 and not is_typing:
		shoot()


func shoot() -> void:
	_reload = SECONDS_PER_SHOT
	var aim: Vector3 = -basis.z.rotated(Vector3.UP, randf_range(-SPREAD, SPREAD))
	_bullets.fire_from(self, _muzzle.global_position, aim * BULLET_SPEED)


func _on_bullets_hit(hit: SweptProjectileHit) -> void:
	var creature: Creature = hit.collider as Creature
	if creature:
		creature.take_hit()
