extends TestCase


func _wave(properties = {}):
	return Make.director(properties.merged({mode = SpawnBudgetDirector.MODE_FINITE, total_limit = 12}))


func test_three_waves_chained_by_signals_run_to_the_end():
	for kill in [SpawnBudget.release, func(node): node.queue_free(), func(node): node.free()]:
		var waves = [true, false, false].map(func(first): return add(_wave({auto_start = first})))
		waves[0].cleared.connect(waves[1].trigger)
		waves[1].cleared.connect(waves[2].trigger)
		for round in 15:
			await frames(15)
			waves.map(func(wave): wave.get_instances().map(kill))
		equal(
			waves.map(func(it): return [it.is_cleared(), it.get_total_spawned()]), [[true, 12], [true, 12], [true, 12]]
		)


func test_only_kills_win_a_fight():
	var chunk = add(Node3D.new())
	var director = _wave({initial_batch = 12})
	director.get_child(0).spawn_parent = chunk
	add(director)
	var cleared = record(director.cleared)
	var lower_the_ceiling = func(): SpawnBudget.max_population = 0
	var reload = func(node):
		level.remove_child(node)
		level.add_child(node)
	for loss in [SpawnBudget.clear_all, lower_the_ceiling, reload.bind(chunk), reload.bind(director)]:
		await until(func(): return director.get_live_count() == 12)
		var lives = gained("spawned")
		loss.call()
		await frames(5)
		SpawnBudget.max_population = 2000
		await until(func(): return gained("spawned") == lives + 12)
	get_tree().change_scene_to_packed(Make.plain_scene())
	await frames(3)
	equal([cleared, SpawnBudget.get_population(), SpawnBudget.get_queue_length()], [[], 0, 0])


func test_stop_keeps_the_living_and_reset_despawns_them():
	var director = add(_wave())
	var cleared = record(director.cleared)
	await frames(2)
	director.stop()
	await frames(5)
	equal([director.get_live_count(), director.get_pending_count(), director.is_running()], [4, 0, false])
	director.trigger()
	await seconds(2)
	equal(director.get_live_count(), 12)
	director.reset()
	await frames(5)
	equal(
		[SpawnBudget.get_population(), director.get_total_spawned(), director.get_elapsed(), cleared], [0, 0, 0.0, []]
	)


func test_listed_sources_share_evenly_and_ignore_their_rings():
	add(Make.viewer(Vector3(900, 0, 0)))
	var usable = range(3).map(func(_index): return add(Make.source(null, {max_alive = 1})))
	var groundless = add(Make.source(null, {ground_mode = SpawnSource.GROUND_RAYCAST}))
	var off = add(Make.source(null, {enabled = false}))
	var properties = {sources = usable + [groundless, off, null], entries = [Make.entry(Make.plain_scene())]}
	var director = add(Make.node(SpawnBudgetDirector.new(), properties.merged({initial_batch = 30})))
	await seconds(3)
	equal(director.get_live_count(), 30)
	usable.map(func(source): near(source.get_live_count(), 10, 1))


func test_a_listed_source_does_not_fill_itself_and_activation_waits_for_a_viewer():
	var viewer = add(Make.viewer(Vector3(20, 0, 0)))
	var director = add(Make.director({activation_distance = 10}))
	await frames(10)
	equal(SpawnBudget.get_population(), 0)
	contains(director.status_blocker, "activation_distance")
	viewer.position.x = 9
	await frames(10)
	equal([SpawnBudget.get_population(), director.status_alive, director.status_total], [10, 10, 10])


func test_a_mode_without_its_limit_has_a_warning_and_a_blocker_and_never_runs():
	var too_high = {mode = 1, max_alive = 5, ramp_enabled = true, ramp_initial_max_alive = 9}
	for case in [[{mode = 2}, "needs a max_alive"], [{mode = 3}, "needs a total_limit"], [too_high, "starts above"]]:
		var director = add(Make.director(case[0]))
		await seconds(1)
		expect_message(case[1])
		contains(director.get_blocker(), case[1])
		contains("".join(director.get_warnings()), case[1])
	equal(gained("accepted"), 0)


func test_with_no_entries_anywhere_the_blocker_says_so_until_there_is_one():
	var director = add(Make.director({}, null))
	await frames(5)
	contains(director.get_blocker(), "No usable entries")
	contains(SpawnBudget.run_command("sources"), "No usable entries")
	director.entries = [Make.entry(Make.plain_scene())]
	await until(func(): return director.get_live_count() == 10)
	equal(director.get_blocker(), "")


func test_the_blocker_names_what_holds_it():
	var director = add(Make.director({auto_start = false, name = "Boss Fight"}))
	contains(director.get_blocker(), "trigger()")
	director.get_child(0).ground_mode = SpawnSource.GROUND_RAYCAST
	contains(SpawnBudget.run_command("trigger bos fight"), 'Did you mean "Boss Fight"?')
	equal(SpawnBudget.run_command("Trigger  boss fight"), "Triggered Boss Fight.")
	await frames(5)
	contains(SpawnBudget.run_command("directors"), "No ground")
	director.get_child(0).free()
	contains(director.get_blocker(), "no sources")
	director.set_multiplayer_authority(2)
	contains(director.get_blocker(), "authority")


func test_the_recycler_keeps_the_horde_around_a_running_player_unseen():
	for mode in [SpawnBudgetDirector.RECYCLE_RELOCATE, SpawnBudgetDirector.RECYCLE_RESPAWN]:
		var camera = add(Make.node(Camera3D.new(), {rotation = Vector3(0, PI / 2, 0)}))
		var ring = {scatter_inner_radius = 20.0, scatter_radius = 30.0, avoid_view = true}
		var scene = Make.scene(Make.solid(CharacterBody3D.new()))
		var source = Make.source(scene, ring)
		camera.add_child(source)
		var properties = {sources = [source], initial_batch = 40, recycle_enabled = true, recycle_mode = mode}
		var director = add(Make.node(SpawnBudgetDirector.new(), properties.merged({recycle_distance = 40})))
		var unseen = func(node, _reason = 0): check(not camera.is_position_in_frustum(node.global_position), "in view")
		[director.spawned, director.despawned, director.relocated].map(func(it): it.connect(unseen))
		var moves = record(director.relocated)
		var lives = gained("spawned")
		var sightings = 0
		for frame in 1200:
			var before = director.get_instances().filter(func(it): return camera.is_position_in_frustum(it.position))
			var places = before.map(func(it): return it.position)
			await frames()
			equal(before.map(func(it): return it.position), places, "one in view has moved")
			sightings += before.size()
			camera.position.z -= 0.15
		check(sightings > 0, "none ever came into view")
		check_all(director.get_instances(), func(it): return it.position.distance_to(camera.position) < 55)
		near(director.get_total_spawned(), 40, 2)
		var relocates = mode == SpawnBudgetDirector.RECYCLE_RELOCATE
		equal([moves.size() > 80, gained("spawned") - lives == 40], [relocates, relocates])
		director.despawned.disconnect(unseen)
		director.free()
		camera.free()


func test_relocating_keeps_the_state_and_touches_nothing_on_the_way():
	var viewer = add(Make.viewer())
	var director = Make.director(
		{initial_batch = 1, recycle_enabled = true}, Make.scene(Make.solid(CharacterBody3D.new()))
	)
	add(director)
	var crossings = record(add(Make.solid(Area3D.new(), Vector3.ONE * 40), Vector3(0, 0, -50)).body_entered)
	await frames(5)
	var node = director.get_instances()[0]
	node.set_meta("wounded", true)
	viewer.position.z = -100
	director.get_child(0).position.z = -100
	await director.relocated
	await frames(3)
	equal([node.has_meta("wounded"), node.visible, crossings], [true, true, []])
	equal((await cast_ray(node.position + Vector3.UP * 2, node.position)).get("collider"), node)


func setups():
	return BOTH_ENGINES


func test_a_seeded_wave_is_the_same_however_little_room_there_is():
	var kinds = []
	for room in [100, 1]:
		SpawnBudget.max_population = room
		var entries = Make.entries({A = {}, B = {}, C = {}, D = {}})
		var director = add(_wave({random_seed = 3, entries = entries, initial_batch = 12}))
		var names = []
		director.spawned.connect(func(node): names.append(Make.kinds([node])))
		director.spawned.connect(SpawnBudget.release_after.bind(0.1))
		await until(director.is_cleared)
		kinds.append([names.map(str).reduce(func(all, one): return all.merged({one: all.get(one, 0) + 1}, true), {})])
		kinds[-1].append(JSON.parse_string(director.save_state()).random)
	equal(kinds[1], kinds[0])
