extends Area3D

signal expired

var hits = []


func _ready():
	body_entered.connect(func(body): hits.append(body.get_class()))
	await get_tree().create_timer(1.0).timeout
	expired.emit()


func _physics_process(delta):
	position += Vector3(1, -2, 0) * delta
