extends Node3D

signal done


func _ready():
	$Sparks.emitting = true
	$Smoke.emitting = true
	$Sound.play()
	var light = OmniLight3D.new()
	light.name = "Flash"
	add_child(light)
	await get_tree().create_timer(0.2).timeout
	light.light_energy = 0.25
	await $Sparks.finished
	done.emit()
