extends TestCase
## Runs in 2D too.


## 3D only.
func test_a_request_finishes_with_its_instance_at_its_global_transform():
	level.transform = Transform3D(Basis(Vector3.UP, 1.0), Vector3(3, 4, 5))
	var where = Transform3D(Basis(Vector3.RIGHT, 0.5), Vector3(7, 8, 9))
	var request = SpawnBudget.request_spawn(Make.plain_scene(), where)
	equal([request.is_pending(), request.get_instance()], [true, null])
	var node = await request.finished
	check(node.global_transform.is_equal_approx(where))
	equal([request.is_pending(), request.get_instance(), request.cancel()], [false, node, false])
	equal(node.get_parent().get_parent(), level)
	await frames()
	SpawnBudget.release(node)
	equal(request.get_instance(), null)


func test_cancelling_finishes_once_with_null():
	var scene = Make.plain_scene()
	var requests = range(2).map(func(_index): return SpawnBudget.request_spawn(scene, Transform3D()))
	var finished = requests.map(func(it): return record(it.finished))
	var live = SpawnBudget.spawn_now(scene, Transform3D())
	equal([requests[0].cancel(), requests[0].cancel()], [true, false])
	SpawnBudget.flush_queue()
	await frames(2)
	equal(finished, [[[null]], [[null]]])
	equal([gained("cancelled"), SpawnBudget.is_alive(live)], [2, true])


func test_properties_are_set_before_ready_and_for_one_life():
	var scene = Make.probe_scene({health = 20})
	var properties = {"health": 99, "target": level, "tags": ["red"], "visible": false}
	for life in 2:
		var node = SpawnBudget.submit_now(Make.request(scene, {properties = properties}))
		equal([node.health_in_ready, node.target, node.tags, node.visible], [99, level, ["red"], false])
		SpawnBudget.release(node)
		await frames()
	var plain = SpawnBudget.spawn_now(scene, Transform3D())
	equal([plain.health_in_ready, plain.target, plain.tags, plain.visible], [20, null, [], true])
	equal(gained("new_allocations"), 1)


func test_despawn_distance_is_the_default_never_or_its_own():
	var viewer = add(Make.viewer())
	var scene = Make.plain_scene()
	var options = [{despawn_distance = 10}, {}, {despawn_distance = 0}, {essential = true}]
	var nodes = options.map(func(it): return SpawnBudget.submit_now(Make.request(scene, it)))
	for step in [[9, 0], [11, 1], [119, 1], [121, 2], [5000, 2]]:
		viewer.position.x = step[0]
		await frames(2)
		equal(nodes.map(SpawnBudget.is_alive), range(4).map(func(index): return index >= step[1]))


func test_a_spawn_is_announced_in_order_and_a_release_in_between_comes_after():
	add(Make.viewer())
	var scene = Make.probe_scene()
	await analyse(scene)
	var source = add(Make.source(scene, {max_alive = 1, respawn_delay = -1}))
	var steps = []
	Bus.event.connect(func(_node, what): steps.append(what))
	source.spawned.connect(func(node): steps.append(["source", SpawnBudget.release(node), SpawnBudget.release(node)]))
	SpawnBudget.spawned.connect(func(node, from): steps.append(["server", from == source, SpawnBudget.is_alive(node)]))
	source.despawned.connect(func(_node, reason): steps.append(["source end", reason]))
	SpawnBudget.despawned.connect(func(_node, from, _reason): steps.append(["server end", from == source]))
	await frames(5)
	equal(
		steps.slice(0, 6),
		["init", "enter_tree", "ready", "spawned_hook", ["source", true, false], ["server", true, true]]
	)
	equal(
		steps.slice(6),
		[["source end", SpawnBudget.REASON_RELEASED], ["server end", true], "returned_hook", "exit_tree"]
	)


func test_release_is_silent_for_what_is_not_a_live_instance():
	var node = SpawnBudget.spawn_now(Make.plain_scene(), Transform3D())
	var freed = Node3D.new()
	freed.free()
	for other in [null, freed, level, 5, RefCounted.new()]:
		equal([SpawnBudget.release(other), SpawnBudget.get_life_id(other)], [false, 0])
		equal(SpawnBudget.get_source_of(other), null)
	equal([SpawnBudget.release(node), SpawnBudget.get_population(), SpawnBudget.release(node)], [true, 0, false])
	equal([SpawnBudget.is_alive(null), SpawnBudget.is_alive(freed), SpawnBudget.is_alive(level)], [false, false, true])


func test_release_or_free_parks_ours_and_frees_a_hand_placed_copy():
	var scene = Make.scene(Make.node(Node3D.new(), {}, [Node3D.new()]))
	var ours = SpawnBudget.spawn_now(scene, Transform3D())
	var placed = add(scene.instantiate())
	for repeat in 2:
		for node in [ours, ours.get_child(0), placed, null]:
			SpawnBudget.release_or_free(node)
			equal(SpawnBudget.is_alive(node), false)
		await frames()
	equal([is_instance_valid(placed), SpawnBudget.get_stats().parked, ours.get_child_count()], [false, 1, 1])


func test_a_life_id_is_new_for_every_life():
	var scene = Make.plain_scene()
	var node = SpawnBudget.spawn_now(scene, Transform3D())
	var first = SpawnBudget.get_life_id(node)
	SpawnBudget.release(node)
	equal(SpawnBudget.get_life_id(node), 0)
	await frames()
	equal(SpawnBudget.spawn_now(scene, Transform3D()), node)
	check(first > 0 and not SpawnBudget.get_life_id(node) in [0, first])


func test_clear_all_empties_everything_without_the_budget():
	var scene = Make.probe_scene()
	var nodes = range(30).map(func(_index): return SpawnBudget.spawn_now(scene, Transform3D()))
	SpawnBudget.release(nodes[0])
	await frames()
	SpawnBudget.set_budget(0, 0)
	SpawnBudget.request_spawn(scene, Transform3D())
	var despawned = record(SpawnBudget.despawned)
	SpawnBudget.clear_all()
	var stats = SpawnBudget.get_stats()
	equal([stats.population, stats.spawn_queue_length, stats.parked], [0, 0, 0])
	equal(despawned.filter(func(it): return it[2] == SpawnBudget.REASON_CLEARED).size(), 29)
	await frames()
	check(not nodes.any(is_instance_valid))
	equal([despawned.size(), gained("freed_by_game")], [29, 0])
