extends Area3D

var is_open: bool = false:
	set(value):
		is_open = value
		($Lid as Node3D).rotation.x = -1.9 if value else 0.0


func _on_body_entered(_body: Node3D) -> void:
	is_open = true
