extends RigidBody3D

signal exploded(victims)

var bounces = 0


func _ready():
	# Under a disabled parent a body is in no space, and Jolt refuses the impulse.
	if can_process():
		apply_central_impulse(Vector3(0, 0, 0.5))


func _on_body_entered(_body):
	bounces += 1


func _on_fuse_timeout():
	exploded.emit($Blast.get_overlapping_bodies().size())
	$Mesh.hide()
