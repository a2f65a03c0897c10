extends TestCase


func test_a_thousand_requests_arrive_over_250_frames_best_first():
	add(Make.viewer())
	var scene = Make.plain_scene()
	var spawned = record(SpawnBudget.spawned)
	var distances = range(1000).map(func(index): return 1 + index * 0.1)
	var shuffled = range(1000).map(func(index): return distances[index * 377 % 1000])
	for distance in shuffled:
		SpawnBudget.request_spawn(scene, Make.at(Vector3(0, 0, distance)))
	for frame in 250:
		equal(SpawnBudget.get_population(), frame * 4)
		await frames()
	equal(SpawnBudget.get_spawn_queue_length(), 0)
	equal(spawned.size(), 1000)
	for index in spawned.size():
		near(spawned[index][0].position.z, distances[index], 0.001)


func test_weight_and_view_divide_the_score():
	add(Camera3D.new())
	SpawnBudget.set_budget(1)
	var scene = Make.plain_scene()
	var spawned = record(SpawnBudget.spawned)
	SpawnBudget.request_spawn(scene, Make.at(Vector3(0, 0, 10)))
	SpawnBudget.request_spawn(scene, Make.at(Vector3(0, 0, -22)))
	SpawnBudget.request_spawn(scene, Make.at(Vector3(0, 0, -18)))
	SpawnBudget.request_spawn(scene, Make.at(Vector3(0, 0, 32)), 4.0)
	await frames(4)
	equal(spawned.map(func(it): return it[0].position.z), [32.0, -18.0, 10.0, -22.0])


func test_without_a_viewer_requests_go_by_weight_then_arrival():
	var spawned = record(SpawnBudget.spawned)
	var scene = Make.plain_scene()
	for index in 4:
		SpawnBudget.request_spawn(scene, Make.at(Vector3(900 - index, 0, 0)), 2.0 if index == 2 else 1.0)
	await frames(5)
	equal(spawned.map(func(it): return it[0].position.x), [898.0, 900.0, 899.0, 897.0])
	equal(SpawnBudget.get_population(), 4, "rings despawn nothing")


func test_the_queue_follows_a_moving_viewer():
	var viewer = add(Make.viewer())
	SpawnBudget.set_budget(0)
	var scene = Make.plain_scene()
	var left = SpawnBudget.request_spawn(scene, Make.at(Vector3(-3, 0, 0)))
	var right = SpawnBudget.request_spawn(scene, Make.at(Vector3(4, 0, 0)))
	await frames(2)
	viewer.position.x = 3
	await seconds(0.3)
	SpawnBudget.set_budget(1)
	await frames()
	equal([left.is_pending(), right.is_pending()], [true, false])


## A slower machine only makes the frames stop sooner.
func test_the_time_ceiling_stops_the_frame():
	SpawnBudget.set_budget(100000, -1, 1.0)
	var scene = Make.probe_scene({burn_microseconds = 300})
	for index in 60:
		SpawnBudget.request_spawn(scene, Transform3D())
	await frames()
	check(SpawnBudget.get_spawn_queue_length() >= 57, "the first frame stopped")
	while SpawnBudget.get_spawn_queue_length() > 0:
		var stats = SpawnBudget.get_stats()
		check(stats.spawns_this_frame in [1, 2, 3], "%d spawns of 0.3 ms in 1 ms" % stats.spawns_this_frame)
		check(stats.time_slice_hit and stats.budget_saturated)
		check(stats.service_milliseconds >= 0.3 * stats.spawns_this_frame)
		check(stats.tick_milliseconds >= stats.service_milliseconds)
		await frames()
	equal(SpawnBudget.get_population(), 60)


func test_a_scene_dearer_than_the_whole_budget_spawns_one_a_frame():
	SpawnBudget.set_budget(100, -1, 1.0)
	var scene = Make.probe_scene({burn_microseconds = 2500})
	for index in 5:
		SpawnBudget.request_spawn(scene, Transform3D())
	for frame in 5:
		await frames()
		equal(SpawnBudget.get_population(), frame + 1)


func test_queued_work_yields_to_an_immediate_spawn():
	SpawnBudget.set_budget(100, -1, 20.0)
	var scene = Make.plain_scene()
	for index in 10:
		SpawnBudget.request_spawn(scene, Transform3D())
	check(SpawnBudget.spawn_now(Make.probe_scene({burn_microseconds = 21000}), Transform3D()) != null)
	await frames()
	equal(SpawnBudget.get_stats().spawns_this_frame, 1)
	equal([gained("accepted"), gained("spawned")], [11, 2])


## A slower machine only makes the asking take longer.
func test_queued_work_yields_to_thousands_of_requests():
	var scene = Make.plain_scene()
	range(8).map(func(_index): SpawnBudget.spawn_now(scene, Transform3D()))
	await frames(2)
	SpawnBudget.max_population = 10000
	SpawnBudget.set_budget(100, -1, 0.2)
	for index in 8000:
		SpawnBudget.request_spawn(scene, Transform3D())
	await frames()
	equal(SpawnBudget.get_stats().spawns_this_frame, 1)


func test_a_count_of_zero_or_the_switch_holds_the_queue():
	SpawnBudget.request_spawn(Make.plain_scene(), Transform3D())
	SpawnBudget.set_budget(0)
	await frames(3)
	var stats = SpawnBudget.get_stats()
	equal([stats.population, stats.budget_saturated, stats.time_slice_hit], [0, true, false])
	equal([stats.max_spawns_per_frame, stats.max_despawns_per_frame], [0, 8])
	SpawnBudget.set_budget(4)
	SpawnBudget.enabled = false
	await frames(3)
	equal(SpawnBudget.get_population(), 0)
	SpawnBudget.enabled = true
	await frames()
	equal(SpawnBudget.get_population(), 1)


func test_despawns_go_furthest_first_at_their_own_count():
	var viewer = add(Make.viewer())
	var scene = Make.plain_scene()
	for index in 20:
		SpawnBudget.spawn_now(scene, Make.at(Vector3(index * 7 % 20, 0, 0)))
	var order = []
	SpawnBudget.despawned.connect(func(node, _source, _reason): order.append(roundi(node.position.x)))
	viewer.position.x = -500
	await frames()
	equal([SpawnBudget.get_stats().despawns_this_frame, SpawnBudget.get_despawn_queue_length()], [8, 12])
	await frames(2)
	equal(order, range(19, -1, -1))


func test_the_population_ceiling_refuses_all_but_essential_requests():
	SpawnBudget.max_population = 3
	var scene = Make.plain_scene()
	var refused = record(SpawnBudget.refused)
	SpawnBudget.spawn_now(scene, Transform3D())
	var results = range(5).map(func(_index): return SpawnBudget.request_spawn(scene, Transform3D()) != null)
	equal(results, [true, true, false, false, false])
	equal(SpawnBudget.spawn_now(scene, Transform3D()), null)
	equal([gained("refused"), refused], [4, [[scene, "max_population reached"]]])
	check(SpawnBudget.submit(Make.request(scene, {essential = true})))
	await frames(3)
	equal(SpawnBudget.get_population(), 4)


func test_a_full_queue_refuses():
	SpawnBudget.max_queue_length = 1
	var scene = Make.plain_scene()
	var refused = record(SpawnBudget.refused)
	check(SpawnBudget.request_spawn(scene, Transform3D()) != null)
	equal(SpawnBudget.request_spawn(scene, Transform3D()), null)
	equal(refused, [[scene, "max_queue_length reached"]])


func test_lowering_the_ceiling_cancels_the_worst_then_despawns_the_furthest():
	add(Make.viewer())
	SpawnBudget.set_budget(0)
	var scene = Make.plain_scene()
	var live = [10, 30, 20].map(func(z): return SpawnBudget.spawn_now(scene, Make.at(Vector3(0, 0, z))))
	var boss = SpawnBudget.submit_now(Make.request(scene, {essential = true}, Vector3(0, 0, 90)))
	var waiting = [5, 6].map(func(z): return SpawnBudget.request_spawn(scene, Make.at(Vector3(0, 0, z))))
	var despawned = record(SpawnBudget.despawned)
	SpawnBudget.max_population = 5
	await frames()
	equal(waiting.map(func(it): return it.is_pending()), [true, false])
	SpawnBudget.max_population = 2
	await frames()
	equal(despawned, [1, 2].map(func(index): return [live[index], null, SpawnBudget.REASON_POPULATION]))
	check(SpawnBudget.is_alive(boss) and SpawnBudget.is_alive(live[0]))


func test_the_nearest_source_gets_scarce_room_and_another_counts_one_refusal():
	add(Make.viewer())
	SpawnBudget.max_population = 10
	var far = add(Make.source(Make.plain_scene()), Vector3(20, 0, 0))
	var close = add(Make.source(Make.plain_scene(), {max_alive = 10}), Vector3(5, 0, 0))
	await frames(30)
	equal([close.get_live_count(), far.get_live_count(), gained("refused")], [10, 0, 1])


func test_stress_spreads_over_the_sources_in_range():
	add(Make.viewer())
	lift_budget()
	var sources = [5, -5, 500].map(
		func(x): return add(Make.source(Make.plain_scene(), {max_alive = 1}), Vector3(x, 0, 0))
	)
	await frames(3)
	equal(SpawnBudget.request_stress(), 1000)
	await frames(3)
	equal(sources.map(func(it): return it.get_live_count()), [501, 501, 0])
	equal(SpawnBudget.request_stress(1000000), 998)


func test_stats_come_as_a_dictionary_and_as_json():
	SpawnBudget.spawn_now(Make.plain_scene(), Transform3D())
	var stats = SpawnBudget.get_stats()
	var names = ClassDB.class_get_property_list(&"SpawnBudgetStats", true).map(func(it): return it.name)
	equal(stats.to_dictionary().keys(), names)
	equal(JSON.parse_string(stats.to_json()).population, 1)
	equal(Performance.get_custom_monitor("SpawnBudget/population"), 1)
	SpawnBudget.clear_all()
	equal(stats.population, 1, "a snapshot")
