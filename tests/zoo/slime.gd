extends StaticBody3D

var blinks = 0


func _ready():
	if $Voice.assigned_animation != "blink":
		$Voice.play("blink")


func blink():
	blinks += 1


func die():
	$Player.play("die")
	$Player.queue("idle")
	$Mesh.get_surface_override_material(0).albedo_color = Color.RED
	$Shape.shape.size = Vector3.ONE * 0.1
