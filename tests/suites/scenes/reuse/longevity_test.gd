extends TestCase

const LIVES_AT_ONCE = 250


func setups():
	return BOTH_ENGINES


## The count of objects wavers by one or two: the test awaits, and the pool has a sentinel waiting or not.
func _census():
	var monitors = [Performance.OBJECT_COUNT, Performance.OBJECT_NODE_COUNT, Performance.MEMORY_STATIC]
	return monitors.map(Performance.get_monitor) + [Memory.resident_bytes()]


func _live(scenes, lives):
	for round in lives / LIVES_AT_ONCE:
		var nodes = []
		for index in LIVES_AT_ONCE:
			nodes.append(SpawnBudget.spawn_now(scenes[index % scenes.size()], Make.at(Vector3(index * 4, 0, 0))))
		nodes.map(SpawnBudget.release)
		await frames(3)


func test_a_hundred_thousand_lives_leave_objects_nodes_and_memory_flat():
	if is_too_slow():
		return
	var scenes = ["fixtures/enemy", "zoo/walker", "zoo/pickup", "zoo/brute", "zoo/grenade"].map(
		func(it): return load("res://%s.tscn" % it)
	)
	await _live(scenes, 5000)
	var before = _census()
	await _live(scenes, 100000)
	var after = _census()
	check(after[0] - before[0] <= 2, "objects grew by %d" % (after[0] - before[0]))
	equal(after[1], before[1], "nodes")
	# A Godot without threads never frees the tasks of its physics steps.
	if OS.has_feature("threads"):
		check(after[2] - before[2] < 200000, "the engine's memory grew by %d bytes" % (after[2] - before[2]))
	check(after[3] - before[3] < 1500000, "the process grew by %d bytes" % (after[3] - before[3]))
	equal(gained("new_allocations"), LIVES_AT_ONCE)


func test_a_life_that_ends_in_mid_await_leaks_no_more_than_a_freed_node():
	var scene = load("res://zoo/bullet.tscn")
	await _live([scene], LIVES_AT_ONCE)
	await seconds(1.2)
	var growth = []
	for pooled in [false, false, true]:
		var before = Performance.get_monitor(Performance.OBJECT_COUNT)
		for index in LIVES_AT_ONCE:
			var place = Vector3(index * 4, 0, 0)
			var bullet = SpawnBudget.spawn_now(scene, Make.at(place)) if pooled else add(scene.instantiate(), place)
			SpawnBudget.release_or_free(bullet)
		await seconds(1.2)
		growth.append(Performance.get_monitor(Performance.OBJECT_COUNT) - before)
	equal(gained("pool_hits"), LIVES_AT_ONCE)
	check(growth[2] <= growth[1] + 2, "freeing leaked %d objects and parking %d" % growth.slice(1))
