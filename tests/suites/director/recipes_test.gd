extends TestCase
## Runs in 2D too.

const ONE_SHOT = {initial_batch = 40}
const MAINTAINED = {mode = SpawnBudgetDirector.MODE_MAINTAIN, initial_batch = 20, spawn_rate = 8, max_alive = 160}
const WAVE = {mode = SpawnBudgetDirector.MODE_FINITE, initial_batch = 24, spawn_rate = 6, total_limit = 200}
const HORDE = {
	mode = SpawnBudgetDirector.MODE_CONTINUOUS,
	max_alive = 200,
	ramp_enabled = true,
	ramp_initial_max_alive = 30,
	ramp_max_alive_per_second = 0.9,
	ramp_rate_per_second = 0.05,
}


func _asked(director):
	return director.get_total_spawned() + director.get_pending_count()


func _run_to(director, game_seconds):
	while director.get_elapsed() < game_seconds - 0.0001:
		await frames()


func test_a_one_shot_crowd_of_40():
	var director = add(Make.director(ONE_SHOT.merged({auto_start = false})))
	var signals = ["started", "exhausted", "cleared"].map(func(it): return record(Signal(director, it)))
	await frames(3)
	director.trigger()
	equal([director.get_pending_count(), director.is_running()], [40, true])
	await seconds(2)
	equal([director.get_live_count(), signals, director.get_blocker()], [40, [[[]], [[]], []], ""])
	director.get_instances().map(SpawnBudget.release)
	await seconds(1)
	equal([signals, director.is_running(), SpawnBudget.get_population()], [[[[]], [[]], [[]]], false, 0])


func test_a_maintained_crowd_of_160():
	var director = add(Make.director(MAINTAINED))
	await _run_to(director, 5)
	equal(_asked(director), 60)
	await _run_to(director, 60)
	equal(director.get_live_count(), 160)
	director.get_instances().slice(0, 50).map(SpawnBudget.release)
	await seconds(1)
	near(director.get_live_count(), 118, 1, "no burst after a long stay at the cap")
	await seconds(6)
	equal([director.get_live_count(), director.get_total_spawned()], [160, 210])


func test_a_finite_wave_of_200():
	var director = add(Make.director(WAVE))
	var cleared = record(director.cleared)
	director.spawned.connect(SpawnBudget.release_after.bind(0.5))
	await _run_to(director, 10)
	equal(_asked(director), 84)
	await seconds(25)
	equal([director.get_total_spawned(), cleared.size(), gained("spawned")], [200, 1, 200])


func test_the_escalating_horde():
	var director = add(Make.director(HORDE))
	for figures in [[60, 84, 7.0], [120, 138, 10.0], [189, 200, 13.45]]:
		await _run_to(director, figures[0])
		equal([director.get_current_max_alive(), _asked(director)], [figures[1], figures[1]])
		near(director.get_current_rate(), figures[2], 0.001)
	near(director.get_seconds_to_peak(), 188.9, 0.1)


## The run has a fixed 60 frames a second, so the time scale sets how much game time a frame is.
func test_the_totals_are_the_same_at_30_60_and_240_frames_a_second():
	for frames_per_second in [30, 60, 240]:
		Engine.time_scale = 60.0 / frames_per_second
		await frames(2)
		var director = add(Make.director(WAVE))
		await _run_to(director, 5)
		equal(_asked(director), 54, "at %d" % frames_per_second)
		director.free()


func test_neither_a_hitch_nor_a_pause_brings_a_burst():
	var director = add(Make.director(MAINTAINED))
	await _run_to(director, 1)
	Engine.time_scale = 120
	await frames()
	Engine.time_scale = 1
	await frames(2)
	near(director.get_elapsed(), 3.03, 0.02)
	equal(_asked(director), 28 + 8)
	get_tree().paused = true
	await seconds(5)
	get_tree().paused = false
	await seconds(1)
	equal(_asked(director), 28 + 8 + 8)


func test_pacing_stops_the_spawning_from_fade_to_the_next_build_up():
	var pacing = Make.node(SpawnBudgetPacing.new(), {min_build_up = 2, decay_per_second = 0.2})
	var director = add(Make.director({mode = SpawnBudgetDirector.MODE_CONTINUOUS, pacing = pacing}))
	var phases = record(director.phase_changed)
	await _run_to(director, 3)
	director.add_intensity(7)
	equal(director.get_intensity(), 1.0)
	await until(func(): return director.get_phase() == SpawnBudgetDirector.PHASE_FADE)
	var before = _asked(director)
	await seconds(29)
	equal(_asked(director), before)
	contains(director.get_blocker(), "pacing")
	await seconds(18)
	equal(phases, [[1], [2], [3], [0]])
	check(_asked(director) > before)
