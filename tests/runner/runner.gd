extends Node
## Runs each `test_` method of each `_test.gd` below res://suites, in a level of its own.

var errors = ErrorLog.new()
var _server_defaults = {}


func _ready():
	OS.add_logger(errors)
	errors.probe_engine()
	for property in ClassDB.class_get_property_list(&"SpawnBudgetServer", true):
		_server_defaults[property.name] = SpawnBudget.get(property.name)
	await get_tree().process_frame
	var setup = Arguments.value("setup", "godot")
	var filter = Arguments.value("filter")
	for path in _suites_below("res://suites"):
		var script = load(path)
		if not script.can_instantiate():
			print("FAIL ", path)
			continue
		var sample = script.new()
		var runs_here = setup in sample.setups() and not (sample is FlatCase and "jolt" in setup)
		sample.free()
		for method in script.get_script_method_list():
			var title = "%s/%s/%s" % [setup, path.trim_prefix("res://suites/").trim_suffix("_test.gd"), method.name]
			if runs_here and method.name.begins_with("test_") and (filter == "" or filter in title):
				await _run(script, method.name, title)
	# Godot holds a stopped sound until it has been mixed once more, on the wall clock, and would report it as leaked.
	OS.delay_msec(500)
	for frame in 2:
		await get_tree().process_frame
	OS.remove_logger(errors)
	print("DONE")
	get_tree().quit()


func _suites_below(folder):
	var paths = []
	for entry in ResourceLoader.list_directory(folder):
		if entry.ends_with("/"):
			paths += _suites_below(folder.path_join(entry.trim_suffix("/")))
		elif entry.ends_with("_test.gd"):
			paths.append(folder.path_join(entry))
	return paths


func _run(script, method, title):
	print("RUN ", title)
	var orphans = Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT)
	var test = script.new()
	test.errors = errors
	add_child(test)
	test.open_level()
	await test.call(method)
	if test.checks == 0 and not test.why_skipped:
		test.fail("The test checked nothing.")
	test.check_accounts()
	await _reset(test)
	test.equal(SpawnBudget.get_population() + SpawnBudget.get_queue_length(), 0, "left after the level")
	test.equal(Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT), orphans, "orphan nodes")
	for message in errors.take():
		test.fail("Unexpected: " + message)
	if test.why_skipped and test.failures == 0:
		print("SKIP ", title, ": ", test.why_skipped)
	else:
		print("FAIL " if test.failures > 0 else "PASS ", title)
	test.free()


func _reset(test):
	for emitter in [SpawnBudget, Bus]:
		for declared in emitter.get_signal_list():
			for connection in emitter.get_signal_connection_list(declared.name):
				if connection.callable.get_object() in [test, test.get_script()]:
					emitter.disconnect(declared.name, connection.callable)
	get_tree().paused = false
	get_tree().physics_interpolation = false
	Engine.time_scale = 1.0
	Engine.physics_ticks_per_second = 60
	test.clean_up()
	await test.frames(2)
	# Stocked instances, and those that wait to be freed, are outside the tree.
	SpawnBudget.max_milliseconds_per_frame = 0
	SpawnBudget.clear_all()
	SpawnBudget.forget_world()
	await test.frames(2)
	for property in _server_defaults:
		SpawnBudget.set(property, _server_defaults[property])
