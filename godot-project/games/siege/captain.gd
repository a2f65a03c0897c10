class_name SiegeCaptain
extends CharacterBody3D
## A player, named after its peer's id. It throws fire at where the mouse points.

const SPEED: float = 9.0
const RANGE: float = 48.0
const SECONDS_PER_THROW: float = 0.8
const SECONDS_OF_FLIGHT: float = 1.7

var _reload: float = 0.0

@onready var _start: Vector3 = position
@onready var _camera: Camera3D = $Camera
@onready var _figure: Node3D = $Figure
@onready var _animations: AnimationPlayer = $Figure/Animations
@onready var _firepots: SweptProjectiles = $"../../Firepots"


func _enter_tree() -> void:
	set_multiplayer_authority(name.to_int())


func _ready() -> void:
	if is_multiplayer_authority():
		_camera.make_current()
	else:
		_camera.queue_free()


func _physics_process(delta: float) -> void:
	_reload -= delta
	if _animations.current_animation != &"attack":
		_animations.play(&"walk" if velocity.length() > 1.0 else &"idle", 0.1)
	if not is_multiplayer_authority() or get_viewport().gui_get_focus_owner():
		return
	var steering: Vector2 = Input.get_vector(&"right", &"left", &"back", &"forward") * SPEED
	velocity = Vector3(steering.x, velocity.y - 25.0 * delta, steering.y)
	move_and_slide()
	if steering:
		_figure.rotation.y = atan2(-steering.x, -steering.y)
	if position.y < -2.0:
		position = _start
	if Input.is_action_pressed(&"shoot"):
		var mouse: Vector2 = get_viewport().get_mouse_position()
		var view: Camera3D = get_viewport().get_camera_3d()
		var aim: Variant = Plane.PLANE_XZ.intersects_ray(view.global_position, view.project_ray_normal(mouse))
		if aim:
			var spot: Vector3 = aim
			throw_at(spot)


func throw_at(spot: Vector3) -> void:
	if _reload <= 0.0:
		_reload = SECONDS_PER_THROW
		_throw.rpc(spot)


@rpc("call_local", "reliable")
func _throw(spot: Vector3) -> void:
	_animations.play(&"attack")
	if multiplayer.is_server():
		var hand: Vector3 = position + Vector3.UP * 2.5
		var way: Vector3 = (spot - hand).limit_length(RANGE)
		_firepots.fire(hand, way / SECONDS_OF_FLIGHT - _firepots.gravity * SECONDS_OF_FLIGHT / 2.0)
