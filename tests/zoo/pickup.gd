extends Area3D

var bobs = 0


func _ready():
	var tween = create_tween().set_loops()
	tween.tween_property($Mesh, "position:y", 0.5, 0.3).as_relative()
	tween.tween_property($Mesh, "position:y", -0.5, 0.3).as_relative()
	tween.tween_callback(func(): bobs += 1)
	$Mesh.create_tween().set_loops().tween_property($Mesh, "rotation:y", 1.0, 0.5).as_relative()


func die():
	set_deferred("monitorable", false)
	$Shape.set_deferred("disabled", true)
	create_tween().set_pause_mode(Tween.TWEEN_PAUSE_PROCESS).tween_property(self, "scale", Vector3.ONE * 2, 3.0)
