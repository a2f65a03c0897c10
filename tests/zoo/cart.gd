extends PathFollow3D


func _process(delta):
	progress += delta
