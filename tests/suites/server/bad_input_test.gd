extends TestCase


func test_a_null_scene_or_request_is_refused_with_one_message():
	for repeat in 3:
		equal(SpawnBudget.request_spawn(null, Transform3D()), null)
		equal(SpawnBudget.spawn_now(null, Transform3D()), null)
		equal([SpawnBudget.submit(null), SpawnBudget.submit_now(null)], [false, null])
		SpawnBudget.prewarm(null, 3)
		SpawnBudget.despawn_source(null)
	expect_message("its scene is null")
	expect_message("the request is null")
	expect_message("prewarm: the scene is null")
	contains(SpawnBudget.check_scene(null)[0], "null")
	equal([gained("refused"), gained("accepted")], [12, 0])


func test_a_scene_without_a_3d_root_is_cancelled_with_one_message():
	var scene_2d = Make.scene(Make.node(Node2D.new(), {name = "Sign"}))
	var requests = [scene_2d, scene_2d, PackedScene.new(), Make.plain_scene()].map(
		SpawnBudget.request_spawn.bind(Transform3D())
	)
	var finished = record(requests[0].finished)
	equal(SpawnBudget.spawn_now(scene_2d, Transform3D()), null)
	await frames(2)
	contains(expect_message('"Sign" has a Node2D root'), "request_spawn_2d")
	expect_message("has no root")
	equal([finished, gained("cancelled"), SpawnBudget.get_population()], [[[null]], 3, 1])


func test_a_transform_that_is_not_finite_is_refused_with_one_message():
	var scene = Make.plain_scene("Lost")
	for broken in [Make.at(Vector3(NAN, 0, 0)), Make.at(Vector3.INF), Transform3D(Basis() * NAN, Vector3.ZERO)]:
		equal(SpawnBudget.request_spawn(scene, broken), null)
	expect_message('"Lost" is refused: its transform holds NaN')
	equal(gained("refused"), 3)


func test_a_weightless_request_is_served_last_with_one_message():
	add(Make.viewer())
	SpawnBudget.set_budget(1)
	var scene = Make.plain_scene("Light")
	var weightless = [0.0, -1.0, NAN].map(
		func(weight): return SpawnBudget.request_spawn(scene, Make.at(Vector3.ONE), weight)
	)
	var normal = SpawnBudget.request_spawn(scene, Make.at(Vector3(0, 0, 100)))
	expect_message('"Light" has a weight that is not above 0')
	await frames()
	check(not normal.is_pending() and weightless.all(func(it): return it.is_pending()))
	await frames(3)
	equal(SpawnBudget.get_population(), 4)


func test_a_wrong_key_or_value_in_properties_is_skipped_with_one_message():
	add(Make.viewer())
	var properties = {"helath": 1, "health": 5, "position": "here", "target": ^"../Nobody", 7: 7}
	var source = add(Make.source(Make.probe_scene(), {name = "Camp", max_alive = 5, properties = properties}))
	await frames(5)
	var message = expect_message('"helath"')
	contains(message, 'SpawnSource "Camp"')
	contains(message, 'Did you mean "health"?')
	expect_message("it takes Vector3, not String")
	expect_message('no node at "../Nobody"')
	expect_message("<INT key>")
	equal(source.get_instances().map(func(it): return it.health), [5, 5, 5, 5, 5])


func test_unusable_entries_are_skipped():
	add(Make.viewer())
	var good = Make.plain_scene("Good")
	var bad = Make.plain_scene("Bad")
	var entries = [null, Make.entry(null), Make.entry(Make.scene(Node2D.new())), Make.entry(good)]
	entries += [Make.entry(bad, {enabled = false}), Make.entry(bad, {weight = 0})]
	var source = add(Make.source(null, {name = "Wolves", entries = entries}))
	await frames(20)
	expect_message('SpawnSource "Wolves": entry 2 has a Node2D root and is skipped.')
	equal(source.get_live_count(), 24)
	check_all(range(50), func(_index): return source.pick_scene() == good)


func test_a_property_turns_down_nan_and_keeps_its_value():
	var source = add(Make.source(null, {name = "Odd"}))
	source.ring_despawn = NAN
	source.scatter = 9
	SpawnBudget.ring_scale = NAN
	SpawnBudget.max_population = -1
	expect_message('SpawnSource "Odd": ring_despawn must be a number')
	expect_message("scatter must be one of its constants")
	expect_message("SpawnBudget.ring_scale must be")
	expect_message("SpawnBudget.max_population must be")
	equal(
		[source.ring_despawn, source.scatter, SpawnBudget.ring_scale, SpawnBudget.max_population], [60.0, 1, 1.0, 2000]
	)


func test_a_request_is_used_once():
	var request = Make.request(Make.plain_scene())
	equal([SpawnBudget.submit(request), SpawnBudget.submit(request)], [true, false])
	expect_message("the request has been used")


func test_a_hook_with_the_wrong_parameters_gets_one_message():
	var script = Make.script("extends Node3D\nfunc _on_spawned_from_pool():\n\tpass")
	var scene = Make.scene(Make.node(script.new(), {name = "Hooked"}))
	for repeat in 2:
		check(SpawnBudget.spawn_now(scene, Transform3D()) != null)
	contains(expect_message("has the wrong parameters"), "(source: SpawnSource, was_pooled: bool)")


func test_a_call_from_another_thread_says_to_defer_it():
	if lacks("threads"):
		return
	var scene = Make.plain_scene()
	var thread = Thread.new()
	thread.start(func(): return SpawnBudget.request_spawn(scene, Transform3D()))
	equal(thread.wait_to_finish(), null)
	contains(expect_message("SpawnBudget.request_spawn was used from another thread"), "call_deferred")
	equal(gained("accepted"), 0)


func test_a_scene_that_spawns_itself_neither_hangs_nor_overflows():
	var scene = Make.probe_scene({name = "Hydra"})
	var spawn = func(_node, what):
		if what == "ready":
			SpawnBudget.spawn_now(scene, Transform3D())
			SpawnBudget.request_spawn(scene, Transform3D())
	Bus.event.connect(spawn)
	lift_budget()
	SpawnBudget.spawn_now(scene, Transform3D())
	equal(SpawnBudget.get_population(), 8)
	expect_message("nested 8 deep")
	await frames(6)
	equal(SpawnBudget.get_population() + SpawnBudget.get_spawn_queue_length(), 2000)
	Bus.event.disconnect(spawn)


func test_a_second_server_says_that_it_is_not_needed():
	add(SpawnBudgetServer.new())
	expect_message("the SpawnBudget autoload is the one server")
	for index in 8:
		SpawnBudget.request_spawn(Make.plain_scene(), Transform3D())
	await frames()
	equal(SpawnBudget.get_population(), 4)
