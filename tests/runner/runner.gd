extends Node
## Runs each `test_` method of each `_test.gd` below res://suites, in a level of its own.
## `--shard=1/2` runs the second of every two tests, so that processes can share a set-up.

var errors = ErrorLog.new()


func _ready():
	OS.add_logger(errors)
	errors.probe_engine()
	await get_tree().process_frame
	# A function of its own, so that the game still quits if a script error cuts it short.
	await _run_shard()
	# Godot holds a stopped sound until it has been mixed once more, on the wall clock, and would report it as leaked.
	OS.delay_msec(500)
	for frame in 2:
		await get_tree().process_frame
	OS.remove_logger(errors)
	print("DONE")
	get_tree().quit()


func _run_shard():
	var shard = Arguments.value("shard", "0/1").split("/")
	var tests = _wanted_tests()
	for index in range(int(shard[0]), tests.size(), int(shard[1])):
		await _run(tests[index].suite, tests[index].method, tests[index].title)


func _wanted_tests():
	var setup = Arguments.value("setup", "godot")
	var filter = Arguments.value("filter")
	var tests = []
	for path in _suites_below("res://suites"):
		var prefix = "%s/%s/" % [setup, path.trim_prefix("res://suites/").trim_suffix("_test.gd")]
		# Compiling every suite takes seconds, and a filter that starts with the set-up rules most of them out.
		if filter.begins_with(setup + "/") and not (filter.begins_with(prefix) or prefix.begins_with(filter)):
			continue
		var suite = load(path)
		if not suite or not suite.can_instantiate():
			print("FAIL ", path)
			continue
		if not _runs_in(suite, setup):
			continue
		for method in suite.get_script_method_list():
			var title = prefix + method.name
			if method.name.begins_with("test_") and (filter == "" or filter in title):
				tests.append({suite = suite, method = method.name, title = title})
	return tests


func _runs_in(suite, setup):
	var sample = suite.new()
	var setups = sample.setups()
	# Jolt is for 3D only.
	var is_needless = sample is TestCase2D and "jolt" in setup
	sample.free()
	var known = TestCase.BOTH_ENGINES + TestCase.THREADED + TestCase.RELEASE + TestCase.ALONE + ["display"]
	if setups.is_empty() or not setups.all(known.has):
		print("FAIL %s, whose set-ups %s are not all known" % [suite.resource_path, setups])
	return setup in setups and not is_needless


func _suites_below(folder):
	var paths = []
	for entry in ResourceLoader.list_directory(folder):
		if entry.ends_with("/"):
			paths += _suites_below(folder.path_join(entry.trim_suffix("/")))
		elif entry.ends_with("_test.gd"):
			paths.append(folder.path_join(entry))
	return paths


func _run(suite, method, title):
	print("RUN ", title)
	var orphans = Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT)
	var test = suite.new()
	test.full_name = title
	test.errors = errors
	add_child(test)
	test.open_level()
	await test.call(method)
	if test.checks == 0 and not test.why_skipped and not test.is_left_out:
		test.fail("The test checked nothing.")
	test.check_accounts()
	await test.close_level()
	test.equal(Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT), orphans, "orphan nodes")
	for message in errors.take():
		test.fail("Unexpected: " + message)
	if test.failures > 0:
		print("FAIL ", title)
	elif test.why_skipped:
		print("SKIP ", title, ": ", test.why_skipped)
	else:
		print("LEFT " if test.is_left_out else "PASS ", title)
	test.free()
