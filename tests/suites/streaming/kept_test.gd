extends "res://fixtures/world_case.gd"
## Runs in 2D too.


func _scripted(source, children = []):
	return Make.node(Node3D.new(), {name = "Thing", script = Make.script("extends Node3D\n" + source)}, children)


func setups():
	return BOTH_ENGINES


func _file(root, name):
	return MakeWorld.file(root, name + level.get_class())


func _streamer(children, properties = ["health"]):
	return Make.node(
		SpawnBudgetStreamer.new(), {name = "Streamer"}, children + [_memory({remembered_properties = properties})]
	)


func _enter(path):
	var streamer = add(load(path).instantiate()).get_node("Streamer")
	await _settle_at(0)
	return streamer


func _level(children, properties = ["health"]):
	return MakeWorld.level(Make.node(Node3D.new(), {}, [_streamer(children, properties)]), true)


func test_a_lift_notes_the_same_home_and_a_door_does_not_move_its_house():
	var door = Make.node(AnimatableBody3D.new(), {name = "Door", sync_to_physics = false, position = Vector3(3, 0, 0)})
	var house = _file(_scripted("var health\nvar home\nfunc _ready():\n\thome = position", [door]), "house")
	var streamer = await _enter(_level([MakeWorld.child(house, {name = "House", position = Vector3(5, 0, 0)})]))
	streamer.get_node("House").position = Vector3(5, 4, 0)
	streamer.get_node("House/Door").position = Vector3(2, 0, 0)
	for visit in 2:
		await _settle_at(500)
		equal(streamer.get_live_count(), 0)
		await _settle_at(0)
		var back = streamer.get_node("House")
		near(back.home, Vector3(5, 0, 0), 0.001)
		near(back.position, Vector3(5, 4, 0), 0.001)
		near(back.get_node("Door").position, Vector3(2, 0, 0), 0.001)


func test_a_flipped_child_is_flipped_by_its_scale():
	var flipped = Vector3.ONE / metre
	flipped.x = -1
	var streamer = await _enter(
		_level([MakeWorld.child(_file(Node3D.new(), "sign"), {name = "Sign", scale = flipped})], [])
	)
	# A 3D scene's file holds only the transform.
	if level is Node2D:
		equal(streamer.get_node("Sign").scale, flipped)
	streamer.get_node("Sign").rotation *= 0
	streamer.get_node("Sign").scale = flipped * 2
	await _settle_at(500)
	await _settle_at(0)
	equal(streamer.get_node("Sign").scale, flipped * 2)


func test_children_that_were_freed_stay_gone_also_from_a_scene_that_comes_in_stages():
	for count in [3, 1500]:
		SpawnBudget.set_budget(100, 100, 0.3 if count > 3 else 0.0)
		var walls = range(count).map(func(index): return Make.node(Node3D.new(), {name = "Wall%d" % index}))
		var path = _level(
			[MakeWorld.child(_file(Make.node(Node3D.new(), {}, walls), "room%d" % count), {name = "Room"})], []
		)
		var streamer = await _enter(path)
		streamer.get_node("Room/Wall1").queue_free()
		_restart(streamer.get_parent())
		streamer = await _enter(path)
		equal([streamer.get_node("Room").get_child_count(), streamer.has_node("Room/Wall1")], [count - 1, false])
		streamer.get_parent().free()
		SpawnBudget.forget_world()


func test_a_patch_reaches_what_nobody_changed():
	var chest = _file(_scripted("@export var gold = 1"), "chest")
	var place = func(gold):
		return ["Shut", "Looted"].map(func(it): return MakeWorld.child(chest, {name = it, gold = gold}))
	var streamer = await _enter(_level(place.call(10), ["gold"]))
	streamer.get_node("Looted").gold = 0
	_restart(streamer.get_parent())
	streamer = await _enter(_level(place.call(50), ["gold"]))
	equal([streamer.get_node("Shut").gold, streamer.get_node("Looted").gold], [50, 0])


func test_resources_that_are_built_into_the_level_are_kept_in_their_typed_array():
	var chest = MakeWorld.child(_file(_scripted("@export var items: Array[Resource] = []"), "box"), {name = "Box"})
	chest.items.assign(["sword", "key"].map(func(it): return Make.node(Resource.new(), {resource_name = it})))
	var path = _level([chest], ["items"])
	var streamer = await _enter(path)
	streamer.get_node("Box").items.pop_front()
	_restart(streamer.get_parent())
	var items = (await _enter(path)).get_node("Box").items
	equal([items.map(func(it): return it.resource_name), items.is_typed()], [["key"], true])


func test_a_corpse_comes_back_dead_with_its_state_and_no_signal():
	var path = _level([MakeWorld.child(_file(WOLF.new(), "wolf"), {name = "Rex"})])
	var streamer = await _enter(path)
	SpawnBudget.mark_dead(Make.node(streamer.get_node("Rex"), {health = -3}))
	_restart(streamer.get_parent())
	var news = [record(SpawnBudget.spawned), record(SpawnBudget.despawned)]
	streamer = await _enter(path)
	var body = streamer.get_node("Rex")
	equal([body.health, SpawnBudget.is_alive(body), streamer.get_live_count(), news], [-3, false, 0, [[], []]])


func test_a_dropped_item_keeps_all_that_it_was_given():
	var beast = _file(WOLF.new(), "wolf")
	var path = MakeWorld.level(
		Make.node(Node3D.new(), {}, [Make.node(_streamer([]), {addable_scenes = [beast]})]), true
	)
	var streamer = await _enter(path)
	streamer.add_record(beast, Make.at(Vector3(900, 0, 0)), {tag = "rare", name = "Loot"})
	for restart in 2:
		_restart(streamer.get_parent())
		streamer = await _enter(path)
	await _settle_at(900)
	equal(streamer.get_node("Loot").tag, "rare")


func test_a_generated_record_that_is_not_added_again_does_not_come():
	var beast = _file(WOLF.new(), "wolf")
	var path = _level([])
	for x in [1, 2]:
		var streamer = await _enter(path)
		streamer.add_record(beast, Make.at(Vector3(x, 0, 0)), {name = "Wolf"})
		await _settle_at(0)
		equal([streamer.get_record_count(), streamer.get_node("Wolf").health], [1, 10])
		streamer.get_node("Wolf").health = 3
		_restart(streamer.get_parent())


func test_children_follow_their_group_also_while_they_are_away():
	var ship = Make.node(Node3D.new(), {name = "Ship"}, [MakeWorld.child(_file(Node3D.new(), "sign"), {name = "Sign"})])
	var streamer = await _enter(_level([ship], []))
	await _settle_at(900)
	streamer.get_node("Ship").position = Vector3(890, 0, 0)
	await _settle_at(900)
	near(streamer.get_node("Ship/Sign").global_position, Vector3(890, 0, 0), 0.01)


func test_a_child_comes_as_far_as_it_is_heard_or_as_its_stream_distance_says():
	var sound = Make.node(AudioStreamPlayer3D.new(), {max_distance = 150 * metre})
	var tower = Node3D.new()
	tower.set_meta("stream_distance", 300 * metre)
	var children = [
		MakeWorld.child(_file(Make.node(Node3D.new(), {}, [sound]), "fall"), {name = "Fall"}),
		MakeWorld.child(_file(tower, "tower"), {name = "Tower"}),
		MakeWorld.child(_file(Node3D.new(), "sign"), {name = "Sign"}),
		MakeWorld.child(_file(Node3D.new(), "sign"), {name = "Grass"}),
	]
	children[3].set_meta("stream_distance", 5 * metre)
	var streamer = await _enter(_level(children, []))
	for step in [[900, []], [290, ["Tower"]], [200, ["Fall", "Tower"]], [40, ["Fall", "Tower", "Sign"]]]:
		await _settle_at(step[0])
		equal(["Fall", "Tower", "Sign", "Grass"].filter(streamer.has_node), step[1], "at %d" % step[0])


func test_a_sleeping_streamer_wakes_when_it_is_moved():
	var others = range(100).map(func(_index): return add(SpawnBudgetStreamer.new()))
	var streamer = await _enter(_level([MakeWorld.child(_file(Node3D.new(), "sign"), {name = "Sign"})], []))
	var held = load(streamer.get_node("Sign").scene_file_path)
	for x in [900, 1800]:
		await _settle_at(x)
		await frames(others.size())
		streamer.position = Vector3(x, 0, 0)
		await frames(4)
		equal(streamer.get_node("Sign").scene_file_path, held.resource_path)


func test_loading_waits_for_no_task_of_the_games():
	if lacks("threads"):
		return
	var path = _file(Node3D.new(), "hut")
	var gate = Semaphore.new()
	var tasks = range(OS.get_processor_count() + 2).map(func(_index): return WorkerThreadPool.add_task(gate.wait))
	var streamer = add(SpawnBudgetStreamer.new())
	streamer.add_record(path, Make.at(Vector3(0, 0, 0)))
	await until(_has_come.bind(streamer), 3000)
	gate.post(tasks.size())
	tasks.map(WorkerThreadPool.wait_for_task_completion)


func _has_come(streamer):
	OS.delay_usec(500)
	return streamer.get_live_count() == 1


func test_a_scene_that_was_edited_since_its_level_was_saved_comes_as_it_is_now():
	if lacks("editor"):
		return
	var house = _file(Make.node(Node3D.new(), {position = Vector3(300, 0, 0)}), "grows")
	var path = _level([MakeWorld.child(house, {name = "House"})], [])
	_file(Make.node(Node3D.new(), {position = Vector3(400, 0, 0)}, [Make.block(Vector3(800, 2, 800))]), "grows")
	await frames()
	var streamer = await _enter(path)
	if check(streamer.get_instance("House"), "it reaches the viewer"):
		equal(streamer.get_instance("House").position, Vector3(400, 0, 0))


func test_a_scene_that_is_as_its_level_saw_it_is_not_loaded_with_the_level():
	if lacks("editor"):
		return
	var counts = Make.script(
		'extends Resource\nfunc _init():\n\tEngine.set_meta("loads", Engine.get_meta("loads", 0) + 1)'
	)
	var file = _file(Make.node(Node3D.new(), {"metadata/counter": counts.new()}), "counts")
	var path = _level([MakeWorld.child(file, {position = Vector3(900, 0, 0)})], [])
	await frames(2)
	Engine.set_meta("loads", 0)
	await _enter(path)
	equal(Engine.get_meta("loads"), 0)
	await _settle_at(900)
	equal(Engine.get_meta("loads"), 1)
	Engine.remove_meta("loads")


func test_a_built_in_resource_is_found_in_a_level_that_was_loaded_past_the_cache():
	var chest = _file(_scripted("@export var item: Curve\nvar held: Curve"), "holds")
	var item = Make.node(Curve.new(), {max_value = 7})
	var path = _level([MakeWorld.child(chest, {name = "Chest", item = item})], ["held"])
	item = null
	var world = add(ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE).instantiate())
	await _settle_at(0)
	world.get_node("Streamer/Chest").held = world.get_node("Streamer/Chest").item
	_restart(world)
	world = add(ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE).instantiate())
	await _settle_at(0)
	equal(world.get_node("Streamer/Chest").held.max_value, 7)


func test_a_crate_that_was_carried_and_put_back_is_saved_where_it_was_put():
	var path = _level([MakeWorld.child(_file(WOLF.new(), "crate"), {name = "Crate"})])
	var streamer = await _enter(path)
	var crate = streamer.get_instance("Crate")
	crate.reparent(_viewer)
	await _settle_at(8)
	crate.reparent(streamer)
	_restart(streamer.get_parent())
	equal((await _enter(path)).get_instance("Crate").position, Vector3(8, 0, 0))


func test_a_save_in_the_frame_of_an_origin_shift_has_the_places_in_the_level():
	var path = _level([MakeWorld.child(_file(WOLF.new(), "chest"), {name = "Chest"})])
	var streamer = await _enter(path)
	streamer.get_instance("Chest").position = Vector3(5, 0, 0)
	streamer.get_parent().position = Vector3(1024, 0, 0)
	SpawnBudget.call("shift_origin" if metre == 1 else "shift_origin_2d", Vector3(1024, 0, 0))
	_restart(streamer.get_parent())
	equal((await _enter(path)).get_instance("Chest").global_position, Vector3(5, 0, 0))


func test_a_quick_load_keeps_a_camp_inside_a_streamed_scene():
	var source = Make.source(load(_file(WOLF.new(), "guard")), {name = "Camp", max_alive = 3, respawn_delay = -1})
	var outpost = _file(Make.node(Node3D.new(), {}, [Make.node(source, {}, [_memory()])]), "outpost")
	var streamer = await _enter(_level([MakeWorld.child(outpost, {name = "Outpost"})], []))
	streamer.get_node("Outpost/Camp").get_instances()[0].free()
	streamer.get_node("Outpost/Camp").get_instances()[0].health = 4
	var before = _healths(streamer.get_node("Outpost/Camp"))
	equal(SpawnBudget.load_world(SpawnBudget.save_world()), OK)
	await _settle_at(0)
	equal([before.size(), _healths(streamer.get_node("Outpost/Camp"))], [2, before])


func test_a_hook_that_resets_does_not_undo_what_was_kept():
	var source = """var health = 0
var step = 0
var recalls = 0
func _on_spawned_from_pool(_source, _was_pooled):
	health = 10
	step = 0 if name == "Resets" else step
func _on_remember():
	return {step = step}
func _on_recall(state):
	step = state.step
	recalls += 1
"""
	var file = _file(_scripted(source), "hooked")
	var streamer = await _enter(_level(["Resets", "Keeps"].map(func(it): return MakeWorld.child(file, {name = it}))))
	for path in ["Resets", "Keeps"]:
		Make.node(streamer.get_instance(path), {health = 3, step = 2})
	await _settle_at(500)
	await _settle_at(0)
	for path in ["Resets", "Keeps"]:
		equal([streamer.get_instance(path).health, streamer.get_instance(path).step], [3, 2], path)
	equal(streamer.get_instance("Keeps").recalls, 1)


func test_things_that_are_carried_through_a_load_and_another_level_can_be_put_back():
	var file = _file(WOLF.new(), "crate")
	var children = ["Crate", "Corpse"].map(func(it): return MakeWorld.child(file, {name = it}))
	var streamer = Make.node(_streamer(children), {addable_scenes = [file]})
	var path = MakeWorld.level(Make.node(Node3D.new(), {}, [streamer]), true)
	streamer = await _enter(path)
	streamer.add_record(file, Make.at(Vector3(3, 0, 0)), {tag = "dropped"})
	await _settle_at(0)
	var things = streamer.get_children().filter(func(it): return "health" in it)
	SpawnBudget.mark_dead(streamer.get_node("Corpse"))
	for thing in things:
		thing.health = 5
		thing.reparent(_viewer)
	equal(SpawnBudget.load_world(SpawnBudget.save_world()), OK)
	streamer.get_parent().free()
	streamer = await _enter(path)
	for thing in things:
		thing.reparent(streamer)
	_restart(streamer.get_parent())
	streamer = await _enter(path)
	things = streamer.get_children().filter(func(it): return "health" in it)
	equal([things.map(func(it): return it.health), things.filter(SpawnBudget.is_alive).size()], [[5, 5, 5], 2])
	equal(things.filter(func(it): return it.tag == "dropped").size(), 1)


func test_a_patch_may_rename_and_swap_the_nodes_inside_a_scene():
	var text = '[gd_scene format=3]\n[node name="House" type="KIND"]\n'
	text += '[node name="%s" type="Timer" parent="." unique_id=11]\n[node name="%s" type="KIND" parent="." unique_id=12]\n'
	text += '[node name="%s" type="Timer" parent="." unique_id=13]\n'
	var file = "user://patched_%s.tscn" % level.get_class()
	var enter = func(names):
		FileAccess.open(file, FileAccess.WRITE).store_string(text.replace("KIND", level.get_class()) % names)
		ResourceLoader.load(file, "", ResourceLoader.CACHE_MODE_REPLACE)
		return await _enter(_level([MakeWorld.child(file, {name = "House"})], [names[2] + ":wait_time"]))
	var streamer = await enter.call(["A", "B", "Clock"])
	streamer.get_node("House/A").free()
	streamer.get_node("House/Clock").wait_time = 7
	_restart(streamer.get_parent())
	SpawnBudget.clear_all()
	await frames(62)
	streamer = await enter.call(["B", "A", "Watch"])
	equal(streamer.get_node("House").get_children().map(func(it): return it.name), [&"A", &"Watch"])
	equal(streamer.get_node("House/Watch").wait_time, 7)


func test_the_children_of_a_freed_group_stay_gone():
	var file = _file(WOLF.new(), "villager")
	var town = Make.node(
		Node3D.new(),
		{name = "Town"},
		[0, 900].map(func(x): return MakeWorld.child(file, {position = Vector3(x, 0, 0)}))
	)
	var path = _level([town, MakeWorld.child(file)])
	var streamer = await _enter(path)
	streamer.get_node("Town").queue_free()
	_restart(streamer.get_parent())
	equal((await _enter(path)).get_record_count(), 1)


func test_a_scene_stays_while_any_of_its_bodies_is_near():
	var bodies = ["Keeper", "Crate"].map(func(it): return Make.solid(CharacterBody3D.new(), Vector3.ONE, {name = it}))
	var path = _level([MakeWorld.child(_file(Make.node(Node3D.new(), {}, bodies), "inn"), {name = "Inn"})], [])
	var streamer = await _enter(path)
	streamer.get_node("Inn/Keeper").position = Vector3(300, 0, 0)
	await _settle_at(300)
	check(streamer.get_instance("Inn"), "beside its keeper")
	_restart(streamer.get_parent())
	streamer = add(load(path).instantiate()).get_node("Streamer")
	await _settle_at(300)
	check(streamer.get_instance("Inn"), "after a load")


func test_metadata_is_kept_and_forgetting_reaches_the_memories_inside():
	var source = Make.source(load(_file(WOLF.new(), "guard")), {name = "Camp", max_alive = 3, respawn_delay = -1})
	var outpost = _file(Make.node(Node3D.new(), {}, [Make.node(source, {}, [_memory()])]), "outpost")
	var streamer = await _enter(_level([MakeWorld.child(outpost, {name = "Outpost"})], ["metadata/visits"]))
	streamer.get_node("Outpost/Camp").get_instances()[0].free()
	streamer.get_node("Outpost").set_meta("visits", 2)
	await _settle_at(500)
	await _settle_at(0)
	equal(
		[streamer.get_node("Outpost").get_meta("visits", 0), streamer.get_node("Outpost/Camp").get_live_count()], [2, 2]
	)
	streamer.get_node("Memory").forget()
	await _settle_at(0)
	equal(streamer.get_node("Outpost/Camp").get_live_count(), 3)


func test_a_child_that_has_state_and_cannot_be_streamed_is_named():
	var called = "Chest" + level.get_class()
	await _enter(_level([MakeWorld.child(_file(WOLF.new(), "chest"), {name = called, unique_name_in_owner = true})]))
	contains(expect_message("is not streamed and not remembered"), called)
