extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0


func _horde():
	var pacing = Make.node(SpawnBudgetPacing.new(), {min_build_up = 0, peak_duration = Vector2.ONE * 0.1})
	return Make.director({mode = SpawnBudgetDirector.MODE_CONTINUOUS, max_alive = 10, pacing = pacing})


func test_one_that_falls_for_ever_is_replaced_and_one_that_is_only_deep_is_not():
	add(Make.viewer())
	var director = add(Make.director({initial_batch = 2}))
	await frames(5)
	var ends = record(director.despawned)
	var instances = director.get_instances()
	instances[0].position = Vector3.DOWN * 500
	while not ends and instances[1].position.length() < 900 * metre:
		instances[1].position += Vector3.DOWN * 0.5
		await frames()
	await frames(5)
	equal([ends, director.get_live_count()], [[[instances[1], SpawnBudget.REASON_RECYCLED]], 2])


func test_a_save_counts_one_that_is_queued_for_deletion_as_killed():
	var director = add(Make.director({initial_batch = 3}))
	await frames(5)
	director.get_instances()[0].queue_free()
	var saved = JSON.parse_string(director.save_state())
	equal([saved.killed, saved.owed], [1.0, 2.0])


func test_the_living_come_back_from_a_save_in_a_rest_or_after_a_stop():
	for interrupt in [func(it): it.add_intensity(1), func(it): it.stop()]:
		var director = add(_horde())
		await frames(10)
		director.get_instances().slice(0, 3).map(SpawnBudget.release)
		director.spawn_rate = 0.001
		interrupt.call(director)
		await frames(20)
		var saved = director.save_state()
		director.free()
		director = _horde()
		equal(director.load_state(saved), OK)
		add(director)
		await seconds(2)
		equal(director.get_live_count(), 7)
		level.remove_child(director)
		add(director)
		await frames(10)
		equal(director.get_live_count(), 7, "after leaving the tree")
		director.free()
