extends "res://fixtures/world_case.gd"
## Runs in 2D too.


func setups():
	return BOTH_ENGINES


func _wolf_file():
	return MakeWorld.file(Make.node(WOLF.new(), {name = "Wolf"}), "wolf")


func _streamer(children, properties = {}):
	return Make.node(SpawnBudgetStreamer.new(), properties.merged({name = "Streamer"}), children)


## Files are loaded on a thread, in real time.
func _arrive(x):
	_viewer.position = Vector3(x, 0, 0)
	for frame in 40:
		await frames()
		OS.delay_usec(500)


func _village(as_the_editor, memory = []):
	var path = _wolf_file()
	var bell = Make.node(Timer.new(), {name = "Bell"})
	var rex = MakeWorld.child(path, {name = "Rex", tag = "first", position = Vector3(5, 0, 0), friend = bell})
	rex.add_to_group("pets", true)
	rex.set_meta("age", 3)
	rex.howled.connect(bell.set_wait_time, CONNECT_PERSIST)
	var group = Make.node(
		Node3D.new(), {name = "Den", position = Vector3(300, 0, 0), scale = Vector3.ONE / metre * 2}, [rex]
	)
	var streamer = _streamer(
		[group, MakeWorld.child(path, {name = "Near", process_priority = 5 if memory else 0})] + memory
	)
	return MakeWorld.level(Make.node(Node3D.new(), {}, [bell, streamer]), as_the_editor)


func test_a_child_exists_only_near_a_viewer_and_is_as_it_was_placed():
	for as_the_editor in [OS.has_feature("editor"), false]:
		var path = _village(as_the_editor)
		var events = record(Bus.event)
		var world = add(load(path).instantiate())
		var streamer = world.get_node("Streamer")
		equal([streamer.get_record_count(), streamer.get_live_count(), events.is_empty()], [2, 0, as_the_editor])
		equal(events.filter(func(it): return it[1] == "ready"), [])
		await _arrive(260)
		var rex = streamer.get_instance("Den/Rex")
		equal([rex, streamer.get_instance("Near"), rex.tag], [world.get_node("Streamer/Den/Rex"), null, "first"])
		equal(
			[rex.global_position, rex.position, rex.is_in_group("pets")], [Vector3(310, 0, 0), Vector3(5, 0, 0), true]
		)
		equal(rex.get_meta("age"), 3)
		rex.howled.emit(9)
		equal([rex.friend, rex.friend.wait_time], [world.get_node("Bell"), 9.0])
		await _arrive(235)
		equal(streamer.get_live_count(), 1)
		await _arrive(150)
		equal([streamer.get_live_count(), is_instance_valid(rex)], [0, false])
		world.free()


func test_the_killed_stay_gone_and_a_wanderer_is_filed_where_it_is():
	for remembers in [false, true]:
		var path = _village(true, [_memory()] if remembers else [])
		for visit in 2:
			var world = add(load(path).instantiate())
			var streamer = world.get_node("Streamer")
			await _arrive(0)
			if visit == 0:
				equal(streamer.get_instance("Near").process_priority, 5 if remembers else 0)
				streamer.get_instance("Near").queue_free()
				await _arrive(300)
				Make.node(streamer.get_instance("Den/Rex"), {health = 3, global_position = Vector3(20, 0, 0)})
				await frames(5)
				await _arrive(0)
			var is_as_left = visit == 0 or remembers
			equal(
				[streamer.get_instance("Near") == null, streamer.get_instance("Den/Rex") != null],
				[is_as_left, is_as_left],
				str([remembers, visit])
			)
			if is_as_left:
				equal(streamer.get_instance("Den/Rex").health, 3 if remembers else 10)
			world.free()


func test_a_file_is_loaded_when_it_is_needed_and_let_go():
	set_setting("pool/trim_after", 0.1)
	var path = MakeWorld.file(Node3D.new(), "rare")
	var streamer = add(_streamer([]))
	streamer.add_record(path, Make.at(Vector3(900, 0, 0)))
	for x in [0, 900, 0]:
		await _arrive(x)
		await seconds(3)
		equal([ResourceLoader.has_cached(path), streamer.get_live_count()], [x > 0, int(x > 0)])


func test_added_records_are_neither_lost_nor_doubled_by_a_load():
	var path = _wolf_file()
	var tree = MakeWorld.file(Node3D.new(), "tree")
	var saved
	for visit in 2:
		var streamer = add(_streamer([_memory()], {addable_scenes = [path]}))
		var generated = [1, 2].map(
			func(x): return streamer.add_record(tree, Make.at(Vector3(x, 0, 0)), {name = "Tree%d" % x})
		)
		await _arrive(0)
		if visit == 0:
			streamer.get_node("Tree1").free()
			streamer.add_record(path, Make.at(Vector3(900, 0, 0)), {health = 7})
			saved = SpawnBudget.save_world()
		else:
			equal([streamer.get_record_count(), streamer.get_live_count()], [2, 1])
			equal([streamer.remove_record(generated[1]), streamer.remove_record(generated[1])], [true, false])
			var arrivals = record(streamer.spawned)
			await _arrive(900)
			equal(arrivals.map(func(it): return it[0].health_when_ready), [7])
		streamer.free()
		SpawnBudget.load_world(saved)


func test_generating_again_after_a_load_doubles_nothing():
	var streamer = add(_streamer([_memory()]))
	for times in 2:
		for x in 3:
			streamer.add_record(_wolf_file(), Make.at(Vector3(x, 0, 0)), {name = "Tree%d" % x})
		await _arrive(0)
		equal(streamer.get_live_count(), 3 - times)
		if times == 0:
			streamer.get_node("Tree1").free()
			SpawnBudget.load_world(SpawnBudget.save_world())


func test_each_dropped_item_is_a_new_one_and_a_new_game_has_none():
	var path = _wolf_file()
	var streamer
	for visit in 3:
		if streamer:
			streamer.free()
		streamer = add(_streamer([_memory()], {addable_scenes = [path]}))
		streamer.add_record(path, Make.at(Vector3(0, 0, 0)), {name = "Loot"})
		await _arrive(0)
		equal(streamer.get_live_count(), maxi(visit, 1))
		if visit == 0:
			streamer.get_node("Loot").free()
	SpawnBudget.forget_world()
	equal(streamer.get_record_count(), 0)


func test_a_new_game_clears_corpses_and_a_level_that_is_outside_the_tree():
	var world = add(load(_village(true, [_memory()])).instantiate())
	var streamer = world.get_node("Streamer")
	await _arrive(0)
	for is_outside in [false, true]:
		var corpse = streamer.get_instance("Near")
		SpawnBudget.mark_dead(corpse)
		if is_outside:
			level.remove_child(world)
		SpawnBudget.forget_world()
		if is_outside:
			add(world)
		await _arrive(0)
		equal([streamer.get_instance("Near") != null, is_instance_valid(corpse)], [true, false])


func test_a_source_waits_for_a_streamed_floor_stands_on_it_and_keeps_it():
	add(Make.block(Vector3(400, 2, 400)), Vector3(0, -9, 0))
	var bridge = MakeWorld.file(Make.node(Node3D.new(), {}, [Make.block(Vector3(40, 2, 40))]), "bridge")
	var streamer = add(_streamer([]))
	streamer.add_record(bridge, Make.at(Vector3(0, 0, 0)))
	var rules = {max_alive = 3, ground_mode = 1, ring_despawn = 300 * metre}
	var source = add(Make.source(Make.plain_scene(), rules), Vector3(0, 3, 0))
	for x in [0, 0, 200, 200, 200, 200]:
		await _arrive(x)
	equal([source.get_live_count(), streamer.get_live_count()], [3, 1])
	equal(source.get_instances().size(), 3)
	for instance in source.get_instances():
		near(absf(instance.global_position.y), metre, 0.05)
	source.free()
	await _arrive(200)
	equal(streamer.get_live_count(), 0)


func test_settling_waits_for_a_slow_file():
	var slow = "extends Node3D\nstatic func _static_init():\n\tif Engine.has_meta('slow'):\n\t\tOS.delay_msec(400)"
	var text = '[gd_scene format=3]\n[sub_resource type="GDScript" id="1"]\nscript/source = "%s"\n' % slow
	text += '[node name="Slow" type="%s"]\nscript = SubResource("1")\n' % level.get_class()
	var path = "user://slow_%s.tscn" % level.get_class()
	FileAccess.open(path, FileAccess.WRITE).store_string(text)
	Engine.set_meta("slow", true)
	var streamer = add(_streamer([]))
	streamer.add_record(path, Make.at(Vector3(0, 0, 0)))
	await SpawnBudget.settle()
	Engine.remove_meta("slow")
	equal(streamer.get_live_count(), 1)


func test_a_body_never_comes_before_its_floor_nor_stays_after_it():
	var parts = range(400).map(func(_index): return Node3D.new())
	var chunk = MakeWorld.file(Make.node(Node3D.new(), {}, parts + [Make.block(Vector3(200, 2, 200))]), "chunk")
	var crate = MakeWorld.file(Make.solid(RigidBody3D.new()), "crate")
	var streamer = add(_streamer([]))
	SpawnBudget.set_budget(1, 1, 0.2)
	streamer.add_record(crate, Make.at(Vector3(90, 1.6, 0)), {name = "Crate"})
	streamer.add_record(chunk, Make.at(Vector3(0, 0, 0)), {name = "Chunk"})
	var news = []
	streamer.spawned.connect(func(node): news.append("+" + node.name))
	streamer.despawned.connect(func(node, _reason): news.append("-" + node.name))
	for x in [140, 900, 140]:
		for wait in 8:
			await _arrive(x)
	equal(news, ["+Chunk", "+Crate", "-Crate", "-Chunk", "+Chunk", "+Crate"])
	near(streamer.get_node("Crate").position, Vector3(90, 1.5, 0), 0.1)


func test_what_cannot_be_streamed_is_named_and_stays():
	var path = _wolf_file()
	var children = ["Wanted", "Unique", "Free"].map(func(it): return MakeWorld.child(path, {name = it}))
	children[1].unique_name_in_owner = true
	var streamer = _streamer(children + [Make.node(Timer.new(), {name = "Loose"})])
	var top = Make.node(WOLF.new(), {friend = children[0]}, [streamer])
	var world = load(MakeWorld.level(top, true)).instantiate()
	var warnings = "".join(world.get_node("Streamer").get_warnings())
	for part in ['"Wanted" stays', 'referred to by "World"', "unique name", '"Loose" stays']:
		contains(warnings, part)
	_viewer.position = Vector3(900, 0, 0)
	streamer = add(world).get_node("Streamer")
	equal([streamer.get_record_count(), streamer.get_child_count(), world.friend.name], [1, 3, &"Wanted"])


func test_bad_records_get_one_message_each_and_settling_waits_for_the_good():
	var streamer = add(_streamer([]))
	for twice in 2:
		equal(streamer.add_record(_wolf_file(), Make.at(Vector3(NAN, 0, 0))), 0)
		for path in ["user://none.tscn", MakeWorld.file(Label.new(), "label"), _wolf_file()]:
			streamer.add_record(path, Make.at(Vector3(0, 0, 0)))
	var held = ["label", "wolf"].map(func(it): return load("user://%s.tscn" % it))
	get_tree().paused = true
	await SpawnBudget.settle()
	["holds NaN", "cannot be loaded", "has a Label root"].map(expect_message)
	equal(streamer.get_live_count(), held.size())
