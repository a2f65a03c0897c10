class_name Creature
extends CharacterBody3D
## Written as if there were no pool. The one change is `release_or_free` in place of `queue_free`.

signal died

const ROAMING_RADIUS: float = 6.0
const GRAVITY: float = 25.0
const SECONDS_PER_THOUGHT: float = 0.3

@export var speed: float = 2.0
@export var health: int = 1
## How high it bobs with each step.
@export var bounce: float = 0.1
## How long its body lies there.
@export var corpse_seconds: float = 0.0
## It chases this node, if it is given one.
@export var target: Node3D

var _goal: Vector3
var _heading: Vector3
var _until_next_thought: float = 0.0
var _stride: float = randf() * TAU

@onready var _home: Vector3 = global_position
@onready var _model: Node3D = $Model
@onready var _ticks: TickGroupClient = $Ticks


func _ready() -> void:
	_choose_goal()
	_model.scale = Vector3.ONE * 0.05
	create_tween().set_trans(Tween.TRANS_BACK).set_ease(Tween.EASE_OUT).tween_property(
		_model, ^"scale", Vector3.ONE, 0.5
	)


## It thinks on a timer and walks straight in between, which lets tick groups skip ticks.
func _physics_process(delta: float) -> void:
	_until_next_thought -= delta
	if _until_next_thought <= 0.0:
		_until_next_thought = SECONDS_PER_THOUGHT
		_think()
	var fall: float = 0.0 if is_on_floor() else velocity.y - GRAVITY * delta
	velocity = _heading * speed + Vector3.UP * fall
	move_and_slide()


func _process(delta: float) -> void:
	_stride += delta * speed * 3.0
	_model.position.y = absf(sin(_stride)) * bounce


func take_hit() -> void:
	health -= 1
	_ticks.wake(2.0)
	if health > 0:
		create_tween().tween_property(_model, ^"scale", Vector3.ONE, 0.15).from(Vector3(1.25, 0.8, 1.25))
	elif health == 0:
		set_physics_process(false)
		set_process(false)
		collision_layer = 0
		died.emit()
		var death: Tween = create_tween()
		death.tween_property(_model, ^"scale", Vector3(1.7, 0.1, 1.7), 0.2)
		death.tween_interval(corpse_seconds)
		death.tween_callback(SpawnBudget.release_or_free.bind(self))


func _think() -> void:
	var way: Vector3 = ((target.global_position if target else _goal) - global_position) * Vector3(1, 0, 1)
	if not target and (way.length() < 0.8 or is_on_wall()):
		_choose_goal()
	_heading = way.normalized()
	var turn: float = angle_difference(_model.rotation.y, atan2(-way.x, -way.z) - rotation.y)
	if absf(turn) > 0.05:
		create_tween().tween_property(_model, ^"rotation:y", turn, 0.2).as_relative()


func _choose_goal() -> void:
	_goal = _home + Vector3.FORWARD.rotated(Vector3.UP, randf() * TAU) * randf() * ROAMING_RADIUS
