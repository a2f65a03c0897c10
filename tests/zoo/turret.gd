extends CSGBox3D

var shots = 0


func _on_reload_timeout():
	shots += 1
	$Screen/Ammo.value -= 10
	var shell = Marker3D.new()
	shell.name = "Shell%d" % shots
	add_child(shell)
