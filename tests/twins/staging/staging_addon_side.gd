class_name StagingAddonSide
extends StagingSide
## Under a budget that nothing fits, so that each frame does one step.

const LEVEL = """[gd_scene format=3]
[node name="Streamer" type="%s"]
[node name="Root" parent="." instance_placeholder="%s"]
transform = %s
"""
const MOST_FRAMES = 20000

## The twin's.
var ways
var _viewer


func bring(scene, is_streamed):
	var is_2d = level is Node2D
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	SpawnBudget.connect("spawned_2d" if is_2d else "spawned", _on_spawned)
	if is_streamed:
		_stream(scene)
	else:
		var request = (SpawnBudgetRequest2D if is_2d else SpawnBudgetRequest).create(scene, place())
		request.staged = true
		SpawnBudget.call("submit_2d" if is_2d else "submit", request)
	var was_early = false
	for frame in MOST_FRAMES:
		if root:
			break
		was_early = was_early or level.find_child("Root", true, false) is Node and level.find_child("N*", true, false)
		await test.frames()
	var way = "in one go" if test.errors.take("arrives in one go") else "scenery first" if was_early else "whole"
	ways[way] = ways.get(way, 0) + 1


func take_away():
	if _viewer:
		_viewer.position.x = 1e6
	else:
		SpawnBudget.release(root)
	await test.until(func(): return not SpawnBudget.is_alive(root))
	await test.frames(2)
	var told = _log.size()
	await test.until(func(): return not is_instance_valid(root))
	test.equal(_log.size(), told, "what scripts have told while only scenery was left")


func _stream(scene):
	var is_2d = level is Node2D
	_viewer = Node2D.new() if is_2d else Node3D.new()
	_viewer.add_to_group("spawn_viewers")
	level.add_child(_viewer)
	var file = FileAccess.open("user://staging_twin_level.tscn", FileAccess.WRITE)
	var kind = "SpawnBudgetStreamer2D" if is_2d else "SpawnBudgetStreamer"
	file.store_string(LEVEL % [kind, scene.resource_path, var_to_str(place())])
	file.close()
	level.add_child(ResourceLoader.load(file.get_path(), "", ResourceLoader.CACHE_MODE_IGNORE).instantiate())


func _on_spawned(node, ..._others):
	if root == null:
		note_arrival(node)
