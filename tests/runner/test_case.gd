class_name TestCase
extends Node
## Checks and waits. `Make` builds what the tests put into `level`.

const HEADLESS = ["godot"]
const BOTH_ENGINES = ["godot", "jolt"]
const THREADED = ["threaded-godot", "threaded-jolt"]
const RELEASE = ["release-godot", "release-jolt"]

var errors
var level
## In the level's unit.
var metre = 1.0
var checks = 0
var failures = 0
var why_skipped = ""
var _stats_at_start = SpawnBudget.get_stats()
var _settings_before = {}


## The set-ups of the engine that the suite runs in.
func setups():
	return HEADLESS


## With the time ceiling off, so that no result depends on the speed of the machine.
func open_level():
	level = new_level()
	level.name = "Level"
	get_tree().root.add_child(level)
	get_tree().current_scene = level
	SpawnBudget.max_milliseconds_per_frame = 0
	SpawnBudget.overlay_visible = false


## For a test to return on, where the platform has no "threads" or, not being a "pc", no processes.
func lacks(feature):
	if not OS.has_feature(feature):
		why_skipped = "it needs the feature " + feature
	return why_skipped != ""


func new_level():
	return Node3D.new()


func clean_up():
	for node in [level, get_tree().current_scene]:
		if is_instance_valid(node):
			node.queue_free()
	for path in _settings_before:
		ProjectSettings.set_setting(path, _settings_before[path])


## It takes effect within two frames, and is put back after the test.
func set_setting(name, value):
	var path = "spawn_budget/" + name
	_settings_before.get_or_add(path, ProjectSettings.get_setting(path))
	ProjectSettings.set_setting(path, value)


func lift_budget():
	SpawnBudget.set_budget(100000, 100000, 0)


## Has the scene analysed, which the pool otherwise does under the budget when its first instance comes back.
func analyse(scene):
	SpawnBudget.prewarm(scene, 1)
	await SpawnBudget.prewarm_finished
	SpawnBudget.clear_all()
	await frames(2)


func add(node, position = null):
	if position != null:
		node.position = position
	level.add_child(node)
	return node


## At the origin, whatever its root is.
func spawn_any(scene):
	var kind = scene.get_state().get_node_type(0)
	if ClassDB.is_parent_class(kind, "Node3D"):
		return SpawnBudget.spawn_now(scene, Transform3D())
	if ClassDB.is_parent_class(kind, "Node2D"):
		return SpawnBudget.spawn_now_2d(scene, Transform2D())
	return SpawnBudget.spawn_node_now(scene, level)


## How much a statistic has grown during this test.
func gained(statistic):
	return SpawnBudget.get_stats().get(statistic) - _stats_at_start.get(statistic)


## An array that receives the arguments of each emission.
func record(watched: Signal):
	var emissions = []
	watched.connect(func(...arguments): _append(emissions, arguments))
	return emissions


func frames(count = 1):
	for frame in count:
		await get_tree().process_frame


func seconds(duration):
	await frames(roundi(duration * 60))


func until(condition, most_frames = 600):
	for frame in most_frames:
		if condition.call():
			return check(true)
		await get_tree().process_frame
	return check(false, "still not true after %d frames" % most_frames)


## Runs the callable in a physics frame, where the space can be queried.
func in_physics(action):
	await get_tree().physics_frame
	var result = action.call()
	await get_tree().process_frame
	return result


func cast_ray(from, to):
	var query = PhysicsRayQueryParameters3D.create(from, to)
	return await in_physics(func(): return level.get_world_3d().direct_space_state.intersect_ray(query))


func check(condition, what = ""):
	checks += 1
	if not condition:
		fail(what)
	return condition


func equal(actual, expected, what = ""):
	var comparable = typeof(actual) == typeof(expected) or not (actual == null or expected == null)
	var same = actual == expected if comparable else not actual and not expected
	return check(same, "%s: expected %s, got %s" % [what, expected, actual])


func near(actual, expected, tolerance, what = ""):
	var gap = actual.distance_to(expected) if actual is Vector3 or actual is Vector2 else absf(actual - expected)
	return check(gap <= tolerance * metre, "%s: expected %s within %s, got %s" % [what, expected, tolerance, actual])


func contains(text, part):
	return check(part in text, 'expected "%s" in "%s"' % [part, text])


## Exactly one error or warning has held the text. Returns it.
func expect_message(text):
	var messages = errors.take(text)
	equal(messages.size(), 1, 'messages with "%s"' % text)
	return "".join(messages)


func check_accounts():
	var stats = SpawnBudget.get_stats()
	equal(stats.accepted, stats.spawned + stats.cancelled + stats.spawn_queue_length, "accepted")


func fail(what):
	failures += 1
	var callers = get_stack().filter(func(frame): return not frame.source.begins_with("res://runner"))
	var place = "%s:%d" % [callers[0].source.get_file(), callers[0].line] if callers else ""
	if failures <= 40:
		print("  ", place, " ", what)


func _append(emissions, arguments):
	emissions.append(arguments)
