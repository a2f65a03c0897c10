extends TestCase
## Runs in 2D too.


func setups():
	return BOTH_ENGINES


func _camp(position, properties = {}):
	var on_the_ground = {max_alive = 100, ground_mode = SpawnSource.GROUND_RAYCAST}
	return add(Make.source(Make.plain_scene(), properties.merged(on_the_ground)), position)


func test_it_fills_all_in_range_of_a_level_that_was_loaded_in_a_pause():
	get_tree().paused = true
	Make.node(level, {}, [Make.ground(-2), Make.viewer()])
	var camps = [_camp(Vector3.ZERO), _camp(Vector3.RIGHT * 20, {refill_interval = 9}), _camp(Vector3.RIGHT * 400)]
	camps.append(_camp(Vector3.ZERO, {process_mode = PROCESS_MODE_DISABLED}))
	var ends = record(SpawnBudget.settle())
	var progress = []
	while not ends and progress.size() < 20:
		progress.append(SpawnBudget.get_settle_progress())
		await frames()
	equal([ends, camps.map(func(it): return it.get_live_count())], [[[]], [100, 100, 0, 0]])
	equal([progress[0], SpawnBudget.get_settle_progress()], [0.0, 1.0])
	check_all(range(1, progress.size()), func(index): return progress[index] >= progress[index - 1])
	near(camps[0].get_instances()[0].global_position.dot(Vector3.UP), -2, 0.01)
	SpawnBudget.request_spawn(Make.plain_scene(), Transform3D())
	await frames(3)
	equal(SpawnBudget.get_population(), 200, "the pause holds again")


func test_after_a_teleport_it_empties_the_old_place_too_and_the_budget_returns():
	var viewer = add(Make.viewer())
	add(Make.ground())
	var camps = [_camp(Vector3.ZERO), _camp(Vector3.RIGHT * 400)]
	await SpawnBudget.settle()
	viewer.position.x = 400
	await SpawnBudget.settle()
	equal(camps.map(func(it): return it.get_live_count()), [0, 100])
	viewer.position.x = 0
	await frames(5)
	check(camps[0].get_live_count() in range(1, 5 * SpawnBudget.max_spawns_per_frame + 1))


## 3D only.
func test_the_signal_comes_even_if_the_work_never_ends():
	add(Make.viewer())
	_camp(Vector3.ZERO)
	add(Make.source(Make.plain_scene())).spawned.connect(SpawnBudget.release)
	add(Make.director({mode = SpawnBudgetDirector.MODE_CONTINUOUS, spawn_rate = 1}))
	var ends = record(SpawnBudget.settle(NAN))
	expect_message("milliseconds_per_frame")
	await until(func(): return ends)
	SpawnBudget.enabled = false
	SpawnBudget.settle()
	await until(func(): return ends.size() == 2)
