extends CharacterBody3D

signal died

@export var speed = 2.0
@export var drops: Array[String] = []

var gravity = ProjectSettings.get_setting("physics/3d/default_gravity")
var health = 3
var home
var direction = 1.0
var landings = 0

@onready var mesh = $Mesh
@onready var floor_ray = %FloorRay


func _ready():
	home = global_position
	add_to_group("walkers")
	Bus.ping.connect(_on_ping)


func _physics_process(delta):
	if not is_on_floor():
		velocity.y -= gravity * delta
	if absf(global_position.x - home.x) > 0.93 and floor_ray.is_colliding():
		direction = signf(home.x - global_position.x)
	velocity.x = direction * speed
	var was_on_floor = is_on_floor()
	move_and_slide()
	if is_on_floor() and not was_on_floor:
		landings += 1


func die():
	health = 0
	drops.append("bone")
	mesh.scale = Vector3.ONE * 0.1
	set_physics_process(false)
	died.emit()


func _on_ping():
	health += 1
