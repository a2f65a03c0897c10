extends TestCase
## Delays, warnings, summons and dormancy.
## Runs in 2D too.


func _markers():
	var is_marker = func(it): return it.get_meta("kind", "") == "X" and SpawnBudget.is_alive(it)
	return Make.below(level).filter(is_marker)


func test_a_chained_wave_rests_before_it_starts_even_across_a_save():
	var rules = {initial_batch = 2, delay_before_start = 1.0, auto_start = false}
	var director = add(Make.director(rules))
	director.trigger()
	await seconds(0.5)
	contains(director.get_blocker(), "delay_before_start")
	var loaded = add(Make.director(rules))
	loaded.load_state(director.save_state())
	var started = [record(director.started), record(loaded.started)]
	await seconds(0.4)
	equal([started, SpawnBudget.get_population(), director.get_elapsed()], [[[], []], 0, 0.0])
	await seconds(0.3)
	equal([started, SpawnBudget.get_population()], [[[[]], [[]]], 4])


func test_a_spawn_is_announced_and_marked_at_its_very_point():
	var director = add(
		Make.director({initial_batch = 3, warning_seconds = 1.0, warning_scene = Make.mortal_scene("X")})
	)
	var announced = record(director.spawn_announced)
	await seconds(0.9)
	var points = announced.map(func(it): return it[0].origin)
	equal([points.size(), director.get_live_count(), director.get_pending_count()], [3, 0, 3])
	check(_markers().size() == 3 and _markers().all(func(it): return it.global_position in points))
	director.get_child(0).position.x = 50
	await seconds(0.3)
	check_all(director.get_instances(), func(it): return it.global_position in points)
	equal([director.get_live_count(), _markers(), announced.size()], [3, [], 3])


func test_markers_go_with_their_requests_and_wait_out_a_pause():
	for end in ["stop", "reset", "queue_free"]:
		var director = add(Make.director({warning_seconds = 0.5, warning_scene = Make.mortal_scene("X")}))
		await seconds(0.3)
		get_tree().paused = true
		await seconds(1)
		get_tree().paused = false
		equal([_markers().size(), director.get_live_count()], [10, 0])
		director.call(end)
		await seconds(1)
		equal(SpawnBudget.get_population(), 0, end)


func test_a_slime_that_splits_as_it_dies_holds_the_wave_open():
	var half = Make.mortal_scene("H")
	var director = add(Make.director({initial_batch = 1}, Make.mortal_scene("S")))
	var split = func(node, _reason):
		for index in 2 if node.get_meta("kind") == "S" else 0:
			check(director.adopt_instance(SpawnBudget.spawn_now(half, node.global_transform)))
	director.despawned.connect(split)
	for left in ["S", "HH", "H"]:
		await frames(10)
		equal([Make.kinds(director.get_instances()), director.is_cleared()], [left, false])
		SpawnBudget.release(director.get_instances()[0])
	await until(director.is_cleared, 5)
	equal(director.get_total_spawned(), 1)


func test_only_a_live_instance_without_a_director_is_adopted():
	var directors = [add(Make.director()), add(Make.director())]
	await frames(10)
	var dead = SpawnBudget.spawn_now(Make.plain_scene(), Transform3D())
	SpawnBudget.mark_dead(dead)
	for node in [null, dead, directors[1].get_instances()[0], directors[0].get_instances()[0], add(Node3D.new())]:
		equal(directors[0].adopt_instance(node), false)
	expect_message("cannot adopt")


func test_an_adopted_instance_is_saved_if_an_entry_has_its_scene():
	var rules = {initial_batch = 1, entries = Make.entries({B = {}, M = {weight = 0}})}
	var director = add(Make.director(rules))
	await frames(10)
	for scene in [rules.entries[1].scene, Make.mortal_scene("U")]:
		director.adopt_instance(SpawnBudget.spawn_now(scene, Transform3D()))
	var loaded = add(Make.director(rules))
	loaded.load_state(director.save_state())
	await frames(10)
	equal([Make.kinds(director.get_instances()), Make.kinds(loaded.get_instances())], ["BMU", "BM"])
	expect_message('cannot bring back its instances of "U"')


func test_a_fight_that_is_left_lies_dormant_and_comes_back_as_it_was():
	var viewer = add(Make.viewer())
	var entries = Make.entries({A = {}, B = {}, C = {}})
	var director = add(Make.director({dormant_distance = 50, entries = entries}))
	await frames(10)
	director.get_instances().slice(0, 3).map(SpawnBudget.release)
	var left = Make.kinds(director.get_instances())
	var ends = record(director.despawned)
	viewer.position.x = 100
	await frames(10)
	var clock = director.get_elapsed()
	await seconds(1)
	equal([director.get_live_count(), director.get_elapsed(), director.is_cleared()], [0, clock, false])
	check(ends.size() == 7 and ends.all(func(it): return it[1] == SpawnBudget.REASON_DISTANCE))
	contains(director.get_blocker(), "dormant")
	viewer.position.x = 0
	await frames(10)
	equal(Make.kinds(director.get_instances()), left)


func test_walking_away_from_summons_does_not_win_and_they_die_as_their_entry_says():
	var viewer = add(Make.viewer())
	var entries = Make.entries({B = {}, M = {weight = 0, death_signal_name = &"died"}})
	var director = add(Make.director({initial_batch = 1, dormant_distance = 20, entries = entries}))
	await frames(10)
	var summons = [entries[1].scene, Make.mortal_scene("U")].map(SpawnBudget.spawn_at.bind(Vector3.ZERO))
	summons.map(director.adopt_instance)
	summons[0].died.emit(null)
	SpawnBudget.release(director.get_instances()[0])
	for x in [50, 0]:
		viewer.position.x = x
		await frames(20)
	equal([Make.kinds(director.get_instances()), director.is_cleared()], ["U", false])
