extends TestCase


func setups():
	return HEADLESS + ["release-godot"]


func test_prewarming_works_while_paused_with_progress_and_runs_no_ready():
	var events = record(Bus.event)
	var finished = record(SpawnBudget.prewarm_finished)
	var scene = Make.probe_scene()
	set_setting("pool/max_parked_per_scene", 4)
	await frames(2)
	get_tree().paused = true
	SpawnBudget.set_budget(-1, -1, 0.000001)
	SpawnBudget.prewarm(scene, 10)
	SpawnBudget.prewarm(scene, 10)
	await until(func(): return SpawnBudget.get_stats().parked > 0)
	for built in range(1, 10):
		near(SpawnBudget.get_prewarm_progress(), built / 10.0, 0.001)
		equal(finished, [])
		await frames()
	equal([SpawnBudget.get_prewarm_progress(), finished, SpawnBudget.get_stats().parked], [1.0, [[]], 10])
	check_all(events, func(it): return it[1] == "init")
	equal(SpawnBudget.spawn_now(scene, Transform3D()).hook_arguments, [null, true])


func test_the_signal_comes_deferred_even_with_nothing_to_do():
	var finished = record(SpawnBudget.prewarm_finished)
	var soft = Make.scene(Make.node(Node3D.new(), {}, [HTTPRequest.new()]))
	for wish in [[Make.plain_scene(), 0], [Make.plain_scene(), -5], [soft, 3]]:
		finished.clear()
		SpawnBudget.prewarm(wish[0], wish[1])
		equal(finished, [])
		await frames(2)
		equal([finished, SpawnBudget.get_stats().parked, SpawnBudget.get_prewarm_progress()], [[[]], 0, 1.0])


func test_the_signal_comes_when_the_level_goes_meanwhile():
	var finished = record(SpawnBudget.prewarm_finished)
	SpawnBudget.set_budget(-1, -1, 0.000001)
	SpawnBudget.prewarm(Make.plain_scene(), 100)
	await until(func(): return SpawnBudget.get_stats().parked > 0)
	level.free()
	await frames(5)
	equal([finished, SpawnBudget.get_stats().parked], [[[]], 0])


func test_prewarmed_scenes_make_no_sound_and_fire_no_keys():
	for file in ["slime", "effect"]:
		# A copy, since a scene whose instance an earlier test freed would be stocked, outside the tree.
		SpawnBudget.prewarm(ResourceLoader.load("res://zoo/%s.tscn" % file, "", ResourceLoader.CACHE_MODE_IGNORE), 1)
	await frames(5)
	var players = level.find_children("*", "", true, false).filter(func(it): return it.has_method("is_playing"))
	equal(players.map(func(it): return it.is_playing()), [false, false, false, false])


func test_sources_prewarm_their_max_alive_shared_out_by_weight():
	var entries = [Make.entry(Make.plain_scene("Common"), {weight = 3.0}), Make.entry(Make.plain_scene("Rare"))]
	for index in 2:
		add(Make.source(null, {entries = entries, max_alive = 8, prewarm = true}))
	check(SpawnBudget.get_prewarm_progress() < 1)
	await SpawnBudget.prewarm_finished
	contains(SpawnBudget.run_command("pools"), "Common under Level: 12 parked")
	contains(SpawnBudget.run_command("pools"), "Rare under Level: 4 parked")


func test_every_one_of_a_large_pool_gets_its_sounds_back_in_their_place():
	var sounds = ["Cry", "Step"].map(func(it): return Make.node(AudioStreamPlayer3D.new(), {name = it}))
	var root = Make.node(Node3D.new(), {}, [sounds[0], Make.node(Timer.new(), {name = "Timer"}), sounds[1]])
	sounds[1].unique_name_in_owner = true
	var scene = Make.scene(Make.node(root, {}, [Make.node(SpawnBudgetPoolOptions.new(), {name = "Options"})]))
	SpawnBudget.prewarm(scene, 400)
	await SpawnBudget.prewarm_finished
	for life in 2:
		var all = range(390).map(func(_index): return spawn_any(scene))
		var names = func(it): return it.get_children().map(func(child): return str(child.name))
		check_all(all, func(it): return names.call(it) == ["Cry", "Timer", "Step", "Options"] and it.has_node("%Step"))
		all.map(SpawnBudget.release)
		await frames(4)
	equal(gained("pool_hits"), 780)
