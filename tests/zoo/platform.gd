extends AnimatableBody3D

var time = 0.0

@onready var start = position


func _physics_process(delta):
	time += delta
	position = start + Vector3(sin(time * 2), 0, 0)
