extends Node3D
## The town is 400 m away. It has grown to reach the viewer since this level was saved.


func _ready():
	$Streamer.add_record("res://loot.tscn", Transform3D())
	for depth in 3:
		await get_tree().process_frame
		await SpawnBudget.settle()
	var wall = get_node_or_null("Streamer/Town/Streamer/Wall")
	print(
		(
			"live: %d, wall: %s, unused: %s"
			% [$Streamer.get_live_count(), wall and wall.mesh, ResourceLoader.exists("res://unused.tscn")]
		)
	)
	get_tree().quit()
