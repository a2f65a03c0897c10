extends CharacterBody3D

var was_idle_at_first

@onready var agent = $Agent


func _ready():
	was_idle_at_first = agent.is_navigation_finished()
	await get_tree().create_timer(0.2).timeout
	agent.target_position = Vector3(global_position.x + 3, 0, global_position.z)


func _physics_process(_delta):
	if not agent.is_navigation_finished():
		agent.velocity = global_position.direction_to(agent.get_next_path_position()) * Vector3(2, 0, 2)


func _on_agent_velocity_computed(safe_velocity):
	velocity = safe_velocity
	move_and_slide()
