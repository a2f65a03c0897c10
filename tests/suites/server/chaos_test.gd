extends TestCase
## `cargo xtask soak` runs this with more seeds and frames.

## By seed. One that settles for long has few frames in which the ceilings can be checked.
var _shares_under_ceilings = []


## In a process of its own, so that what the other suites leave behind cannot change how a seed plays out.
func setups():
	return ALONE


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
	_shares_under_ceilings.append(float(chaos.frames_under_ceilings) / frame_count)
	get_tree().paused = false
	SpawnBudget.default_parent = null
	get_tree().change_scene_to_packed(Make.plain_scene())
	chaos = null
	await frames(3)
	SpawnBudget.max_milliseconds_per_frame = 0
	SpawnBudget.clear_all()
	await frames(130)


## The overlay's and the debug drawing's nodes, below the autoload, come and go with the last command.
func _census():
	var own_nodes = SpawnBudget.find_children("*", "", true, false).size()
	return {nodes = Performance.get_monitor(Performance.OBJECT_NODE_COUNT) - own_nodes, bytes = Memory.resident_bytes()}


func test_a_hostile_game_breaks_nothing():
	var seeds = Arguments.seeds(2, 4, 36)
	if not check(seeds.size() >= 2, "The leak check compares two seeds. Give --seeds 2 or more."):
		return
	Chaos.SETTINGS.map(func(it): set_setting(it, ProjectSettings.get_setting("spawn_budget/" + it)))
	var censuses = []
	for seed_number in seeds:
		await _play(seed_number, Arguments.by_effort(400, 700, 3000))
		censuses.append(_census())
	_excuse_our_messages()
	check(
		_shares_under_ceilings.reduce(func(sum, it): return sum + it) > seeds.size() / 4.0, str(_shares_under_ceilings)
	)
	check(gained("spawned") > 100 * seeds.size() and gained("pool_hits") > 0, "%d lives" % gained("spawned"))
	check_all(censuses.slice(1), func(it): return it.nodes == censuses[0].nodes, "%d nodes" % censuses[0].nodes)
	# The first half of the seeds lets the heap grow to its working size.
	var grown = censuses[seeds.size() / 2 - 1]
	check(censuses[-1].bytes - grown.bytes < 16000000, "MB: %s" % [censuses.map(func(it): return it.bytes >> 20)])
	SpawnBudget.run_command("ticks on")
