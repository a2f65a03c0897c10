extends TestCase
## The budget that follows a target rate. At one frame a second any machine has time to spare, and at 100,000 none has.


func open_level():
	super()
	SpawnBudget.set_budget(2, 3, 100)
	SpawnBudget.max_spare_milliseconds = 400


func clean_up():
	Engine.max_fps = 0
	super()


func _settled_budget():
	await frames(20)
	return roundi(SpawnBudget.get_stats().budget_milliseconds)


func _spawns_in_a_frame():
	var scene = Make.plain_scene()
	range(100).map(func(_index): SpawnBudget.request_spawn(scene, Transform3D()))
	await frames(3)
	var count = SpawnBudget.get_stats().spawns_this_frame
	SpawnBudget.flush_queue()
	return count


func test_it_is_fixed_until_a_rate_is_set_and_again_once_that_is_0():
	equal([SpawnBudget.target_fps, await _settled_budget(), await _spawns_in_a_frame()], [0, 100, 2])
	SpawnBudget.target_fps = 1
	equal([await _settled_budget(), await _spawns_in_a_frame()], [400, 8])
	SpawnBudget.target_fps = 0
	equal([await _settled_budget(), await _spawns_in_a_frame()], [100, 2])


func test_despawns_grow_too_and_a_count_of_0_stays_0():
	SpawnBudget.target_fps = 1
	var source = add(Make.source(Make.plain_scene(), {max_alive = 60, max_requests_per_evaluation = 60}))
	add(Make.viewer())
	await until(func(): return source.get_live_count() == 60)
	SpawnBudget.max_spawns_per_frame = 0
	await _settled_budget()
	source.despawn_all()
	await frames(2)
	equal([SpawnBudget.get_stats().despawns_this_frame, await _spawns_in_a_frame()], [12, 0])


func test_it_is_never_under_the_fixed_budget():
	SpawnBudget.target_fps = 100000
	equal([await _settled_budget(), await _spawns_in_a_frame()], [100, 2])
	SpawnBudget.target_fps = 1
	SpawnBudget.max_spare_milliseconds = 50
	equal(await _settled_budget(), 100)
	SpawnBudget.max_milliseconds_per_frame = 0
	equal([await _settled_budget(), await _spawns_in_a_frame()], [0, 2])


func test_it_falls_in_the_frame_in_which_the_game_is_slow_and_rises_bit_by_bit():
	if is_too_slow():
		return
	SpawnBudget.target_fps = 1
	await _settled_budget()
	OS.delay_msec(900)
	var budgets = []
	for frame in 3:
		await frames()
		budgets.append(roundi(SpawnBudget.get_stats().budget_milliseconds))
	equal(budgets, [100, 130, 160])


func test_minus_one_is_max_fps_or_else_the_displays_rate():
	SpawnBudget.target_fps = -1
	equal(await _settled_budget(), 100)
	Engine.max_fps = 1
	equal(await _settled_budget(), 400)


func test_the_setting_and_the_command_set_it_and_a_bad_rate_is_refused():
	set_setting("budget/target_fps", 30)
	await frames(2)
	equal(SpawnBudget.target_fps, 30)
	contains(SpawnBudget.run_command("budget - - 1 144"), "2 spawns, 3 despawns and 1 ms")
	contains(SpawnBudget.run_command("budget"), "144 frames a second")
	contains(SpawnBudget.run_command("budget 4 8 1 -2"), "from -1 to 1000")
	SpawnBudget.target_fps = -2
	expect_message("SpawnBudget.target_fps must be -1 or more")
	equal(SpawnBudget.target_fps, 144)
