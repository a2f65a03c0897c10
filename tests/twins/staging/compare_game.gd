extends SceneTree
## The main loop of `tools/compare-staging`. It runs in a game's project, which has none of the tests' classes.

const ScenePrint = preload("scene_print.gd")
const STREAMER = """[gd_scene format=3]
[node name="Streamer" type="%s"]
[node name="%s" parent="." instance_placeholder="%s"]
transform = %s
"""
const MOST_FRAMES = 50000

var _server
var _level
var _print
var _was_early


func _initialize():
	await process_frame
	_server = root.get_node("SpawnBudget")
	_server.spawned.connect(_on_spawned)
	_server.spawned_2d.connect(_on_spawned)
	var failures = 0
	for path in OS.get_cmdline_user_args() if OS.get_cmdline_user_args() else _scenes_in("res://"):
		failures += await _compare(path)
	print("compare: %d differences" % failures)
	quit(mini(failures, 1))


func _scenes_in(folder):
	var found = []
	for name in ResourceLoader.list_directory(folder):
		if name.ends_with("/") and not name in ["addons/", ".godot/"]:
			found += _scenes_in(folder + name)
		elif name.get_extension() in ["tscn", "scn"]:
			found.append(folder + name)
	return found


func _compare(path):
	var scene = load(path)
	var sample = scene.instantiate() if scene else null
	var is_2d = sample is Node2D
	var has_a_place = is_2d or sample is Node3D
	var place = sample.transform if has_a_place else null
	if sample:
		sample.free()
	if not has_a_place:
		return 0
	# What differs between two plain instances is the game's own doing.
	await _play(_add_plainly.bind(scene), is_2d)
	var plain = await _play(_add_plainly.bind(scene), is_2d)
	var unsteady = _differences(plain, await _play(_add_plainly.bind(scene), is_2d))
	var failures = 0
	for way in [_stage.bind(scene, place), _stream.bind(scene, place)]:
		var found = _differences(plain, await _play(way, is_2d)).filter(func(it): return not it in unsteady)
		var how = "scenery first" if _was_early else "whole or in one go"
		print("compare: %s %s, %d nodes, %s: %d" % [way.get_method(), path, plain.size(), how, found.size()])
		for difference in found.slice(0, 5):
			print("compare:     ", difference)
		failures += found.size()
	return failures


func _play(bring, is_2d):
	_level = Node2D.new() if is_2d else Node3D.new()
	_level.add_to_group("spawn_viewers")
	root.add_child(_level)
	current_scene = _level
	_server.max_milliseconds_per_frame = 1e-9
	_print = {}
	_was_early = false
	seed(1)
	bring.call()
	var count = get_node_count()
	for frame in MOST_FRAMES:
		if _print:
			break
		# The container and its marker come first.
		_was_early = _was_early or get_node_count() > count + 3
		await process_frame
	paused = false
	_level.queue_free()
	_server.max_milliseconds_per_frame = 0
	for frame in 3:
		await process_frame
	return _print


func _add_plainly(scene):
	var instance = scene.instantiate()
	_level.add_child(instance)
	_on_spawned(instance)


func _stage(scene, place):
	var is_2d = place is Transform2D
	var request = (SpawnBudgetRequest2D if is_2d else SpawnBudgetRequest).create(scene, place)
	request.staged = true
	_server.call("submit_2d" if is_2d else "submit", request)


func _stream(scene, place):
	var file = FileAccess.open("res://compare_staging/streamer.tscn", FileAccess.WRITE)
	var kind = "SpawnBudgetStreamer2D" if place is Transform2D else "SpawnBudgetStreamer"
	file.store_string(STREAMER % [kind, scene.get_state().get_node_name(0), scene.resource_path, var_to_str(place)])
	file.close()
	_level.add_child(ResourceLoader.load(file.get_path(), "", ResourceLoader.CACHE_MODE_IGNORE).instantiate())


func _on_spawned(instance, ..._others):
	_print = ScenePrint.of(instance)


## The places where two prints differ.
func _differences(one, other, place = ""):
	if not (one is Dictionary and other is Dictionary):
		return [] if _is_close(one, other) else [place]
	var found = []
	for key in one.merged(other):
		found += _differences(one.get(key), other.get(key), "%s %s" % [place, key])
	return found


func _is_close(one, other):
	if typeof(one) != typeof(other):
		return false
	if typeof(one) in [TYPE_VECTOR2, TYPE_VECTOR3, TYPE_TRANSFORM2D, TYPE_TRANSFORM3D]:
		return one.is_equal_approx(other)
	return one == other or (one is float and is_equal_approx(one, other))
