extends TestCase
## Runs in 2D too.


func test_a_source_fills_holds_and_empties_by_its_rings():
	var viewer = add(Make.viewer(Vector3(31, 0, 0)))
	var source = add(Make.source(Make.plain_scene(), {scatter = SpawnSource.SCATTER_POINT}))
	equal(source.get_viewer_distance(), -1.0)
	await frames(10)
	equal([source.get_live_count(), source.is_in_range(), source.get_viewer_distance()], [0, true, 31.0])
	viewer.position.x = 30
	await frames(10)
	equal([source.get_live_count(), source.get_instances().size()], [24, 24])
	equal(SpawnBudget.get_source_of(source.get_instances()[0]), source)
	viewer.position.x = 40
	SpawnBudget.release(source.get_instances()[0])
	await frames(10)
	equal([source.get_live_count(), SpawnBudget.get_stats().active_sources], [23, 1])
	viewer.position.x = 60
	await frames(10)
	equal([source.get_live_count(), source.is_in_range(), SpawnBudget.get_stats().active_sources], [23, false, 0])
	var despawned = record(source.despawned)
	viewer.position.x = 61
	await frames(10)
	equal(despawned.filter(func(it): return it[1] == SpawnBudget.REASON_DISTANCE).size(), 23)


func test_pacing_across_each_ring_causes_no_flicker():
	var viewer = add(Make.viewer())
	add(Make.source(Make.plain_scene(), {scatter_radius = 15.0}))
	await frames(10)
	for ring in [30, 45, 60]:
		for crossing in 20:
			viewer.position.x = ring + (0.5 if crossing % 2 else -0.5)
			await frames(3)
	equal(gained("spawned"), 24)
	check(SpawnBudget.get_population() in range(1, 24), "some crossed their own despawn ring, once")


func test_waiting_requests_stay_to_keep_alive_and_are_cancelled_beyond():
	var viewer = add(Make.viewer())
	SpawnBudget.set_budget(0)
	var source = add(Make.source(Make.plain_scene()))
	await frames()
	equal(source.get_pending_count(), 16, "one batch")
	await frames(3)
	viewer.position.x = 45
	await frames(3)
	equal(source.get_pending_count(), 24)
	viewer.position.x = 46
	await frames()
	equal([source.get_pending_count(), gained("cancelled")], [0, 24])


func test_an_instance_that_is_back_inside_at_its_turn_stays():
	var viewer = add(Make.viewer())
	var source = add(Make.source(Make.plain_scene()))
	await frames(10)
	SpawnBudget.set_budget(-1, 0)
	viewer.position.x = 100
	await frames(2)
	equal(SpawnBudget.get_despawn_queue_length(), 24)
	viewer.position.x = 50
	SpawnBudget.set_budget(-1, 8)
	await frames(2)
	equal([source.get_live_count(), SpawnBudget.get_queue_length()], [24, 0])


func test_the_scan_covers_a_window_a_frame():
	var viewer = add(Make.viewer())
	add(Make.source(Make.plain_scene()))
	set_setting("budget/max_live_scans_per_frame", 10)
	await frames(10)
	SpawnBudget.set_budget(-1, 0)
	viewer.position.x = 100
	for expected in [10, 20, 24]:
		await frames()
		equal(SpawnBudget.get_despawn_queue_length(), expected)


func test_rings_are_ordered_and_scaled_in_use_and_stored_as_given():
	add(Make.viewer(Vector3(150, 0, 0)))
	var source = add(Make.source(Make.plain_scene(), {ring_spawn_in = 80, ring_despawn = 10}))
	await frames(10)
	equal(source.get_live_count(), 0)
	SpawnBudget.ring_scale = 2
	await frames(20)
	equal([source.get_live_count(), gained("spawned"), source.ring_despawn], [24, 24, 10.0])


func test_switching_off_takes_nothing_away_and_not_processing_cancels():
	add(Make.viewer())
	var source = add(Make.source(Make.plain_scene(), {max_alive = 2}))
	await frames(4)
	SpawnBudget.set_budget(0)
	source.max_alive = 5
	await frames(2)
	source.enabled = false
	source.max_alive = 9
	await frames(2)
	equal([source.get_live_count(), source.get_pending_count()], [2, 3])
	source.process_mode = PROCESS_MODE_DISABLED
	await frames(2)
	equal([source.get_live_count(), source.get_pending_count()], [2, 0])


func test_refill_interval_spaces_the_batches():
	add(Make.viewer())
	var source = add(Make.source(Make.plain_scene(), {refill_interval = 1.0, max_requests_per_evaluation = 3}))
	for expected in [3, 6, 9]:
		await seconds(0.5)
		equal(source.get_live_count(), expected)
		await seconds(0.5)


func test_respawn_delay_follows_kills_only():
	var viewer = add(Make.viewer())
	var source = add(Make.source(Make.plain_scene(), {max_alive = 4, respawn_delay = 1.0}))
	await frames(4)
	SpawnBudget.release(source.get_instances()[0])
	await seconds(0.5)
	source.get_instances()[0].queue_free()
	await seconds(0.4)
	equal(source.get_live_count(), 2)
	await seconds(0.2)
	equal(source.get_live_count(), 3)
	await seconds(0.5)
	source.respawn_delay = -1
	SpawnBudget.release(source.get_instances()[0])
	for x in [500, 0]:
		viewer.position.x = x
		await seconds(2)
	equal(source.get_live_count(), 3, "the camp stays cleared of the one that was killed")


func test_entry_properties_go_over_the_sources_and_paths_start_at_the_source():
	var player = add(Make.node(Make.viewer(), {name = "Player"}))
	var entry = Make.entry(Make.probe_scene(), {properties = {"health": 7}})
	var properties = {"health": 3, "target": ^"../Player", "tags": ["a"]}
	var source = add(Make.source(null, {entries = [entry], properties = properties, max_alive = 2}))
	await frames(3)
	var nodes = source.get_instances()
	nodes[0].tags.append("b")
	equal([nodes[1].health_in_ready, nodes[1].target, nodes[1].tags], [7, player, ["a"]])
	equal(nodes[1].hook_arguments, [source, false])


## 3D only.
func test_instances_do_not_follow_a_moving_source_or_take_its_scale():
	add(Make.viewer())
	var scene = Make.scene(Make.node(Node3D.new(), {scale = Vector3.ONE * 2}))
	var properties = {max_alive = 1, scatter = SpawnSource.SCATTER_POINT, random_yaw = false, height_offset = 1.5}
	var source = add(Make.source(scene, properties.merged({scale = Vector3(3, 4, 5), rotation = Vector3(0, 1, 0)})))
	await frames(3)
	var node = source.get_instances()[0]
	source.position.x = 10
	source.max_alive = 2
	await frames(3)
	near(node.global_position, Vector3(0, 1.5, 0), 0.001)
	near(node.global_rotation, Vector3(0, 1, 0), 0.001)
	near(node.scale, Vector3.ONE * 2, 0.001, "the scene's own scale")
	near(source.get_instances()[1].global_position, Vector3(10, 1.5, 0), 0.001)
	equal(source.get_viewer_distance(), 10.0)


func test_a_script_that_overrides_ready_and_process_does_not_break_a_source():
	add(Make.viewer())
	var script = Make.script("extends SpawnSource\nfunc _ready():\n\tmax_alive = 3\nfunc _process(_delta):\n\tpass")
	var source = add(Make.source(Make.plain_scene(), {script = script}))
	await frames(10)
	equal([source.get_live_count(), SpawnBudget.get_sources()], [3, [source]])


func test_despawn_all_runs_under_the_budget():
	add(Make.viewer())
	var source = add(Make.source(Make.plain_scene()))
	await frames(10)
	source.enabled = false
	var despawned = record(source.despawned)
	SpawnBudget.despawn_source(source)
	for expected in [24, 16, 8, 0]:
		equal(source.get_live_count(), expected)
		await frames()
	check_all(despawned, func(it): return it[1] == SpawnBudget.REASON_CLEARED)


func test_the_same_seed_gives_the_same_world_under_any_budget():
	add(Make.viewer())
	var entries = ["A", "B"].map(
		func(id): return Make.entry(Make.scene(Make.node(Node3D.new(), {editor_description = id})))
	)
	var worlds = []
	for run in [[7, 1], [7, 100], [8, 100]]:
		SpawnBudget.set_budget(run[1])
		var source = add(Make.source(null, {entries = entries, random_seed = run[0], min_viewer_distance = 0.7}))
		await frames(30)
		worlds.append(source.get_instances().map(func(it): return str(it.editor_description, it.transform)))
		worlds[-1].sort()
		source.free()
	equal(worlds[0].size(), 24)
	equal(worlds[0], worlds[1])
	check(worlds[0] != worlds[2])
