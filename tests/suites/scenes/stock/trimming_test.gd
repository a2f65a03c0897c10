extends TestCase


func _burst(scene, count):
	return range(count).map(func(_index): return SpawnBudget.spawn_now(scene, Transform3D()))


func _held():
	return [SpawnBudget.get_stats().parked, SpawnBudget.get_stats().stocked]


func _in_the_tree():
	return level.get_node("SpawnBudgetInstances").get_child_count()


func test_idle_pools_and_stocks_shrink_to_what_was_prewarmed():
	set_setting("pool/trim_after", 1.0)
	var scenes = [Make.plain_scene(), Make.scene(Control.new())]
	scenes.map(SpawnBudget.prewarm.bind(2))
	await SpawnBudget.prewarm_finished
	_burst(scenes[0], 10).map(SpawnBudget.release)
	range(10).map(func(_index): SpawnBudget.instantiate(scenes[1]).free())
	await frames(30)
	equal(_held(), [10, 10])
	await seconds(1.5)
	equal(_held(), [2, 2])


func test_with_trimming_off_nothing_shrinks():
	set_setting("pool/trim_after", 0.0)
	var scene = Make.plain_scene()
	_burst(scene, 10).map(SpawnBudget.release)
	Engine.time_scale = 100
	await frames(70)
	equal(_held(), [10, 0])


func test_a_scene_that_nothing_else_holds_is_let_go():
	set_setting("pool/trim_after", 0.5)
	var scene = Make.plain_scene()
	var watch = weakref(scene)
	_burst(scene, 3).map(SpawnBudget.release)
	scene = null
	await until(func(): return watch.get_ref() == null, 200)
	equal([_held(), _in_the_tree()], [[0, 0], 0])


func test_those_past_the_limit_are_counted_and_reused_until_they_are_freed():
	set_setting("pool/max_parked_per_scene", 2)
	var scene = Make.plain_scene()
	SpawnBudget.prewarm(scene, 1)
	await SpawnBudget.prewarm_finished
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	_burst(scene, 30).map(SpawnBudget.release)
	await frames(3)
	check(_held()[0] > 20, "%s" % [_held()])
	var made = gained("new_allocations")
	_burst(scene, 20).map(SpawnBudget.release)
	equal(gained("new_allocations"), made)
	await until(func(): return _in_the_tree() == 2)


func test_freeing_keeps_up_when_no_frame_has_time_left():
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	var scene = Make.plain_scene()
	var most = 0
	for frame in 60:
		_burst(scene, 50)
		SpawnBudget.clear_all()
		await frames()
		most = maxi(most, _in_the_tree())
	check(most < 500, "%d of 3,000 in the tree" % most)
	SpawnBudget.max_milliseconds_per_frame = 0


func test_clear_all_and_a_level_that_goes_free_the_parked_under_the_budget():
	for let_go in [SpawnBudget.clear_all, func(): level.free()]:
		var instances = _burst(Make.plain_scene(), 20)
		instances.map(SpawnBudget.release)
		await frames(3)
		SpawnBudget.max_milliseconds_per_frame = 1e-9
		let_go.call()
		await frames(3)
		equal(_held(), [0, 0])
		check(instances.filter(is_instance_valid).size() > 10)
		check(not instances.any(SpawnBudget.is_alive))
		await until(func(): return not instances.any(is_instance_valid))
		SpawnBudget.max_milliseconds_per_frame = 0
