extends TestCase
## `cargo xtask soak` runs this with more seeds and frames.


## In a process of its own, so that what the other suites leave behind cannot change how a seed plays out.
func setups():
	return ["alone-godot", "alone-jolt"]


## The hostile game's bad input earns messages. Anything else, a panic or an error of the engine, is a fault.
func _excuse_our_messages():
	errors.forget_those_from("messages.rs")


func _play(seed_number, frame_count):
	var chaos = Chaos.new(get_tree(), seed_number)
	for frame in frame_count:
		chaos.play_frame()
		await frames()
		chaos.check_against_the_tree()
		chaos.check_jobs()
		_excuse_our_messages()
		if not equal(chaos.faults + errors.take(), [], "seed %d, frame %d" % [seed_number, frame]):
			break
	get_tree().paused = false
	SpawnBudget.default_parent = null
	get_tree().change_scene_to_packed(Make.plain_scene())
	chaos = null
	await frames(3)
	SpawnBudget.max_milliseconds_per_frame = 0
	SpawnBudget.clear_all()
	await frames(130)


func test_a_hostile_game_breaks_nothing():
	Chaos.SETTINGS.map(func(it): set_setting(it, ProjectSettings.get_setting("spawn_budget/" + it)))
	var seeds = int(Arguments.value("seeds", "4"))
	var census = []
	for seed_number in seeds:
		await _play(seed_number, int(Arguments.value("frames", "700")))
		census.append([Performance.get_monitor(Performance.OBJECT_NODE_COUNT), Memory.resident_bytes()])
	_excuse_our_messages()
	check(gained("spawned") > 100 * seeds and gained("pool_hits") > 0, "%d lives" % gained("spawned"))
	near(census[-1][0], census[seeds / 2][0], 40, "nodes, give or take the overlay")
	check(census[-1][1] - census[seeds / 2][1] < 16000000, "memory: %s" % [census.map(func(it): return it[1] >> 20)])
	SpawnBudget.run_command("ticks on")
