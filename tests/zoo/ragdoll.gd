extends Node3D


func _ready():
	await get_tree().create_timer(0.9).timeout
	die()


func die():
	$Skeleton/Simulator.physical_bones_start_simulation()
