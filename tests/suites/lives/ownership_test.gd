extends TestCase
## Runs in 2D too.

var _scene = Make.probe_scene()


func setups():
	return HEADLESS + ["release-godot"]


func _reasons(despawned):
	return despawned.map(func(it): return it[-1])


func test_a_scene_change_carries_nothing_over():
	add(Make.viewer())
	add(Make.source(_scene, {max_alive = 6}))
	var direct = SpawnBudget.spawn_now(_scene, Transform3D())
	await frames(4)
	SpawnBudget.release(SpawnBudget.spawn_now(_scene, Transform3D()))
	await frames()
	var request = SpawnBudget.request_spawn(_scene, Transform3D())
	var ends = []
	SpawnBudget.despawned.connect(func(node, _source, reason): ends.append([node.is_inside_tree(), reason]))
	get_tree().change_scene_to_packed(Make.plain_scene("Next"))
	var stats = SpawnBudget.get_stats()
	equal([stats.population, stats.spawn_queue_length, stats.parked, stats.registered_sources], [0, 0, 0, 0])
	equal(SpawnBudget.request_spawn(_scene, Transform3D()), null, "between two scenes")
	await frames(2)
	equal(ends, range(7).map(func(_index): return [true, SpawnBudget.REASON_UNLOADED]))
	equal([request.is_pending(), is_instance_valid(direct), gained("freed_by_game")], [false, false, 0])
	equal(SpawnBudget.spawn_now(_scene, Transform3D()).get_parent().get_parent().name, &"Next")


func test_a_pause_holds_the_queue_but_not_release_and_resumes_without_a_burst():
	add(Make.viewer())
	var source = add(Make.source(_scene))
	await frames(3)
	var before = [source.get_live_count(), source.get_pending_count()]
	var node = source.get_instances()[0]
	Engine.time_scale = 0
	get_tree().paused = true
	await frames(20)
	equal([source.get_live_count(), source.get_pending_count()], before)
	check(not node.can_process())
	SpawnBudget.release(node)
	await frames(2)
	equal(SpawnBudget.get_stats().parked, 1)
	get_tree().paused = false
	Engine.time_scale = 1
	await frames()
	equal(source.get_live_count(), before[0] - 1 + 4)
	check_all(SpawnBudget.get_stats().to_dictionary().values().filter(func(it): return it is float), is_finite)


func test_only_a_chosen_parent_passes_on_its_process_mode():
	level.process_mode = PROCESS_MODE_ALWAYS
	var menu = add(Node.new())
	var chosen = SpawnBudget.submit_now(Make.request(_scene, {parent = menu}))
	var usual = SpawnBudget.spawn_now(_scene, Transform3D())
	get_tree().paused = true
	equal([chosen.can_process(), usual.can_process(), chosen.get_parent().get_parent()], [true, false, menu])


func test_the_game_may_free_or_reparent_a_live_or_parked_instance():
	var nodes = range(5).map(func(_index): return SpawnBudget.spawn_now(_scene, Transform3D()))
	SpawnBudget.release(nodes[3])
	SpawnBudget.release(nodes[4])
	await frames()
	var ends = []
	SpawnBudget.despawned.connect(func(node, _source, reason): ends.append([node.is_inside_tree(), reason]))
	nodes[0].free()
	nodes[1].queue_free()
	nodes[2].reparent(level)
	nodes[3].free()
	nodes[4].queue_free()
	var next = SpawnBudget.spawn_now(_scene, Transform3D())
	await frames(2)
	equal(ends, range(3).map(func(_index): return [true, SpawnBudget.REASON_FREED]))
	equal([SpawnBudget.get_population(), SpawnBudget.get_stats().parked, gained("freed_by_game")], [1, 0, 3])
	equal(
		[SpawnBudget.is_alive(next), SpawnBudget.is_alive(nodes[2]), SpawnBudget.release(nodes[2])], [true, true, false]
	)


func test_a_source_that_leaves_releases_its_instances_or_keeps_them():
	var viewer = add(Make.viewer())
	var releasing = add(Make.source(_scene, {max_alive = 2}))
	var keeping = add(Make.source(_scene, {max_alive = 2, keep_instances_on_exit = true}))
	await frames(4)
	var kept = keeping.get_instances()
	var despawned = record(releasing.despawned)
	releasing.free()
	keeping.free()
	await frames()
	equal(_reasons(despawned), [SpawnBudget.REASON_UNLOADED, SpawnBudget.REASON_UNLOADED])
	equal(
		[SpawnBudget.get_population(), SpawnBudget.get_stats().parked, SpawnBudget.get_source_of(kept[0])], [2, 2, null]
	)
	for step in [[100, 2], [130, 0]]:
		viewer.position.x = step[0]
		await frames(2)
		equal(SpawnBudget.get_population(), step[1], "they use the default ring now")


func test_freeing_a_requests_parent_or_the_viewer_is_harmless():
	var viewer = add(Make.viewer())
	var parent = add(Node3D.new())
	var request = Make.request(_scene, {parent = parent})
	var finished = record(request.finished)
	SpawnBudget.submit(request)
	SpawnBudget.spawn_now(_scene, Transform3D())
	var late = Make.request(_scene, {parent = parent})
	parent.free()
	viewer.free()
	equal([finished, request.parent, SpawnBudget.submit(late)], [[[null]], null, false])
	await frames(3)
	equal(SpawnBudget.get_population(), 1)


func test_freeing_the_container_is_no_kill_and_a_new_one_is_made():
	var despawned = record(SpawnBudget.despawned)
	SpawnBudget.spawn_now(_scene, Transform3D()).get_parent().free()
	equal(_reasons(despawned), [SpawnBudget.REASON_UNLOADED])
	check(SpawnBudget.spawn_now(_scene, Transform3D()).is_inside_tree())


func test_levels_swap_under_a_lasting_main_scene_and_guests_are_left_alone():
	var first = add(Node3D.new())
	SpawnBudget.default_parent = first
	var node = SpawnBudget.spawn_now(_scene, Transform3D())
	var guest = Node3D.new()
	node.get_parent().add_child(guest)
	SpawnBudget.clear_all()
	await frames()
	SpawnBudget.spawn_now(_scene, Transform3D())
	level.remove_child(first)
	SpawnBudget.default_parent = add(Node3D.new())
	equal(SpawnBudget.get_population(), 0)
	await frames()
	equal(guest.get_parent().get_children(), [guest])
	equal(SpawnBudget.spawn_now(_scene, Transform3D()).get_parent().get_parent(), SpawnBudget.default_parent)
	first.free()


func test_a_busy_parent_refuses_an_immediate_spawn_and_takes_a_queued_one():
	var chunk = Make.node(Node3D.new(), {}, [_scene.instantiate()])
	var plain = Make.plain_scene()
	var immediate = []
	var spawn = func(_node, _what):
		immediate.append(SpawnBudget.submit_now(Make.request(plain, {parent = chunk})))
		SpawnBudget.submit(Make.request(plain, {parent = chunk}))
	Bus.event.connect(spawn)
	add(chunk)
	await frames(2)
	equal([immediate, SpawnBudget.get_population()], [[null, null], 2])
	chunk.free()
	await frames(2)
	equal(
		[immediate.size(), immediate[2], SpawnBudget.get_population(), SpawnBudget.get_queue_length()], [3, null, 0, 0]
	)


func test_an_instance_that_is_being_freed_may_spawn_from_exit_tree():
	var node = SpawnBudget.spawn_now(_scene, Transform3D())
	var loot = Make.plain_scene()
	var results = []
	var drop = func(_node, what):
		if what == "exit_tree":
			results.append(
				[
					SpawnBudget.spawn_now(loot, Transform3D()) != null,
					SpawnBudget.request_spawn(loot, Transform3D()) != null
				]
			)
	Bus.event.connect(drop)
	node.free()
	await frames()
	equal([results, SpawnBudget.get_population()], [[[true, true]], 2])


## 3D only.
func test_chunks_stream_in_on_a_thread_and_out_again():
	if lacks("threads"):
		return
	add(Make.viewer())
	for visit in 3:
		ResourceLoader.load_threaded_request("res://fixtures/chunk.tscn", "", true, ResourceLoader.CACHE_MODE_IGNORE)
		var packed = ResourceLoader.load_threaded_get("res://fixtures/chunk.tscn")
		var thread = Thread.new()
		thread.start(packed.instantiate)
		var chunk = add(thread.wait_to_finish())
		await until(func(): return SpawnBudget.get_population() == 5)
		check(chunk.is_ancestor_of(chunk.get_node("Source").get_instances()[0]))
		chunk.queue_free()
		await frames(2)
		equal([SpawnBudget.get_population(), SpawnBudget.get_stats().parked, SpawnBudget.get_sources()], [0, 0, []])
	equal(gained("freed_by_game"), 0)


func test_the_game_quits_cleanly_in_mid_spawn():
	if lacks("pc"):
		return
	var output = []
	var exit_code = OS.execute(OS.get_executable_path(), Child.arguments("res://fixtures/quitter.gd"), output, true)
	equal(exit_code, 0)
	contains(output[0], "quitting with")
	check(not ("ERROR" in output[0] or "WARNING" in output[0] or "leak" in output[0]), output[0])
