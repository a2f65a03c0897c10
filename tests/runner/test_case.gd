class_name TestCase
extends Node
## Checks and waits. `Make` builds what the tests put into `level`.

const HEADLESS = ["godot"]
const BOTH_ENGINES = ["godot", "jolt"]
const THREADED = ["threaded-godot", "threaded-jolt"]
const RELEASE = ["release-godot", "release-jolt"]
const ALONE = ["alone-godot", "alone-jolt"]
const NUMBERS = [TYPE_INT, TYPE_FLOAT]
const TEXTS = [TYPE_STRING, TYPE_STRING_NAME]

## The name that a filter picks this test by.
var full_name = ""
var errors
var level
## In the level's unit.
var metre = 1.0
var checks = 0
var failures = 0
var why_skipped = ""
var is_left_out = false
var _stats_at_start = SpawnBudget.get_stats()
var _server_at_start = _server_properties()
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


## For a test that takes seconds to return on: `--quick` leaves it to the full run.
func is_too_slow():
	is_left_out = Arguments.by_effort(true, false, false)
	return is_left_out


func new_level():
	return Node3D.new()


func clean_up():
	for node in [level, get_tree().current_scene]:
		if is_instance_valid(node):
			node.queue_free()
	for path in _settings_before:
		ProjectSettings.set_setting(path, _settings_before[path])


## Frees the level, checks that its lives went with it, and puts the tree and the server back as the test found them.
func close_level():
	stop_listening(self)
	get_tree().paused = false
	get_tree().physics_interpolation = false
	Engine.time_scale = 1.0
	Engine.physics_ticks_per_second = 60
	clean_up()
	await frames(2)
	equal([SpawnBudget.get_population(), SpawnBudget.get_queue_length()], [0, 0], "lives and requests after the level")
	# Stocked instances, and those that wait to be freed, are outside the tree.
	SpawnBudget.max_milliseconds_per_frame = 0
	SpawnBudget.clear_all()
	SpawnBudget.forget_world()
	await frames(2)
	for property in _server_at_start:
		SpawnBudget.set(property, _server_at_start[property])


## Cuts the autoloads' connections to the object. A lambda that does not use `self` belongs to its script.
func stop_listening(listener):
	for emitter in [SpawnBudget, Bus]:
		for declared in emitter.get_signal_list():
			for connection in emitter.get_signal_connection_list(declared.name):
				if connection.callable.get_object() in [listener, listener.get_script()]:
					emitter.disconnect(declared.name, connection.callable)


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
	# A function that was not called, or a signal that was not awaited, would count as true.
	var holds = condition and not (condition is Callable or condition is Signal)
	if not holds:
		fail(what)
	return holds


## There is at least one item, and the condition holds for each.
func check_all(items, condition, what = ""):
	if items.is_empty():
		return check(false, "%s: there is nothing to check" % what)
	var offenders = Array(items).filter(func(item): return not condition.call(item))
	return check(offenders.is_empty(), "%s: not true of %s" % [what, offenders.slice(0, 5)])


## The types must match too, but for int and float, and String and StringName. A freed object equals null alone.
func equal(actual, expected, what = ""):
	if _is_equal(actual, expected):
		return check(true)
	return check(false, "%s: expected %s, got %s" % [what, _with_type(expected), _with_type(actual)])


## For numbers and vectors. In a 2D copy the tolerance is in metres, so compare lengths in the level's unit.
func near(actual, expected, tolerance, what = ""):
	var gap = NAN
	if typeof(actual) in NUMBERS and typeof(expected) in NUMBERS:
		gap = absf(actual - expected)
	elif typeof(actual) == typeof(expected) and typeof(actual) in [TYPE_VECTOR2, TYPE_VECTOR3]:
		gap = actual.distance_to(expected)
	return check(gap <= tolerance * metre, "%s: expected %s within %s, got %s" % [what, expected, tolerance, actual])


func contains(text, part):
	return check(typeof(text) in TEXTS and part in text, 'expected "%s" in "%s"' % [part, text])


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


func _is_equal(one, other):
	if _is_null(one) or _is_null(other):
		return [one, other].all(func(it): return _is_null(it) or _is_freed(it))
	var types = [typeof(one), typeof(other)]
	var are_alike = types[0] == types[1] or types.all(NUMBERS.has) or types.all(TEXTS.has)
	return are_alike and not _is_freed(one) and one == other


## The engine's methods return a null that has the type Object, and only its text tells it from a freed one.
func _is_null(value):
	return typeof(value) == TYPE_NIL or (_is_dangling(value) and str(value) == "<Object#null>")


func _is_freed(value):
	return _is_dangling(value) and not _is_null(value)


func _is_dangling(value):
	return typeof(value) == TYPE_OBJECT and not is_instance_valid(value)


func _with_type(value):
	return "%s (%s)" % [value, type_string(typeof(value))]


func _server_properties():
	var values = {}
	for property in ClassDB.class_get_property_list(&"SpawnBudgetServer", true):
		values[property.name] = SpawnBudget.get(property.name)
	return values


func _append(emissions, arguments):
	emissions.append(arguments)
