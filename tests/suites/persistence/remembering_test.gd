extends "res://fixtures/world_case.gd"
## Runs in 2D too.


func setups():
	return HEADLESS + ["release-godot"]


func _camp(properties = {}, memory = {}):
	var scene = Make.scene(Make.node(WOLF.new(), {name = "Wolf"}, [Make.node(Timer.new(), {name = "Pack"})]))
	var source = Make.source(scene, properties.merged({name = "Camp", max_alive = 3, respawn_delay = -1}))
	return add(Make.node(source, {}, [_memory(memory)]))


## 3D only.
func test_one_that_fell_out_of_the_world_returns_to_its_source():
	var camp = _camp()
	await frames(5)
	Make.node(camp.get_instances()[0], {health = 4, global_position = Vector3(3, -70, 0)})
	await frames(20)
	equal([_healths(camp), camp.get_instances().all(func(it): return it.position.y == 0)], [[4, 10, 10], true])


func test_one_that_flees_wounded_keeps_its_slot_and_is_found_where_it_was_left():
	var camp = _camp({}, {remembered_properties = ["health", "Pack:wait_time", "gone" + level.get_class()]})
	await frames(5)
	expect_message('has the remembered property "gone')
	var fugitive = Make.node(camp.get_instances()[0], {health = 4, secret = [1], global_position = Vector3(200, 0, 0)})
	fugitive.get_node("Pack").wait_time = 7
	await frames(20)
	equal([_healths(camp), camp.get_node("Memory").get_remembered_count()], [[10, 10], 1])
	contains(camp.get_blocker(), "kept for those")
	await _go(180)
	var back = camp.get_instances()[0]
	equal([_healths(camp), back.health_when_ready, back.secret, back.get_node("Pack").wait_time], [[4], 4, [1], 7.0])
	equal(back.global_position, Vector3(200, 0, 0))
	back.free()
	await _go(0)
	equal([_healths(camp), camp.get_node("Memory").get_killed_count()], [[10, 10], 1])


func test_a_camp_outlasts_its_level_and_a_save_through_godots_json():
	var camp = _camp({respawn_delay = 3})
	await frames(5)
	camp.get_instances()[0].health = 2
	var place = camp.get_instances()[0].global_transform
	camp.get_instances()[1].queue_free()
	var saved = "\ufeff" + JSON.stringify(JSON.parse_string(SpawnBudget.save_world()), "\t").replace("\n", "\r\n")
	await frames()
	camp.free()
	for loads_first in [false, true]:
		if loads_first:
			SpawnBudget.forget_world()
			equal(SpawnBudget.load_world(saved), OK)
		camp = _camp({respawn_delay = 3})
		await seconds(2.5)
		equal(_healths(camp), [2, 10])
		check(camp.get_instances().any(func(it): return it.global_transform == place))
		await seconds(0.7)
		equal(_healths(camp), [2, 10, 10])
		camp.free()


## 3D only.
func test_values_keep_their_types_and_objects_are_left_out():
	var camp = _camp({max_alive = 1}, {remembered_properties = ["baggage"]})
	await frames(5)
	var numbers: Array[int] = [1, (1 << 62) + 1]
	var prices: Dictionary[StringName, float] = {&"a": 0.1 + 0.2}
	var baggage = {3: numbers, Vector2i(1, 2): prices, "text": '\v[b]é"', &"more": [INF, null, true, ^"a:b", Color.RED]}
	baggage.sound = preload("res://zoo/beep.tres")
	camp.get_instances()[0].baggage = baggage.merged({thing = self, code = WOLF})
	var config = ConfigFile.new()
	config.set_value("game", "world", JSON.stringify(JSON.parse_string(SpawnBudget.save_world())))
	["holds a Node", "holds a GDScript"].map(expect_message)
	config.parse(config.encode_to_text())
	equal(SpawnBudget.load_world(config.get_value("game", "world")), OK)
	await frames(5)
	equal(var_to_str(camp.get_instances()[0].baggage), var_to_str(baggage))


func test_a_save_chooses_no_property_scene_or_script():
	var camp = _camp({max_alive = 1}, {remembered_properties = ["baggage"]})
	await frames(5)
	ResourceSaver.save(Curve.new(), "user://outside.tres")
	var object = "Object:" + Marshalls.variant_to_base64(Resource.new(), true)
	var files = ["user://outside.tres", "res://fixtures/wolf.gd", "res://zoo/slime.tscn", "res://../outside.tres"]
	var world = JSON.parse_string(SpawnBudget.save_world())
	var values = ["Array", "", object, "i:1"] + files.map(func(path): return ["Resource", path, ""])
	world.memories[0].records[0].state = ["tag", "s:chosen", "baggage", values]
	equal(SpawnBudget.load_world(JSON.stringify(world)), OK)
	await frames(5)
	equal([camp.get_instances()[0].tag, camp.get_instances()[0].baggage], ["", [1]])
	world.memories[0].scenes[0].path = "res://zoo/slime.tscn"
	SpawnBudget.load_world(JSON.stringify(world))
	await frames(5)
	equal([camp.get_live_count(), camp.get_instances()[0].baggage], [1, null])


## 3D only.
func test_bad_text_is_refused_with_its_cause_and_changes_nothing():
	var camp = _camp()
	await frames(5)
	var saved = SpawnBudget.save_world()
	var texts = {
		"cut short": saved.left(-5), "format 3": '{"format":3}', "more deeply": "[".repeat(99999), "damaged": "7"
	}
	texts["impossible"] = saved.replace('"i:', '"i:x')
	for cause in texts:
		check(SpawnBudget.load_world(texts[cause]) != OK)
		expect_message(cause)
	equal([SpawnBudget.save_world(), camp.get_live_count()], [saved, 3])


func test_a_save_from_any_callback_loses_and_doubles_nobody():
	var camp = _camp()
	await frames(5)
	for index in 3:
		camp.get_instances()[index].health = index + 1
	SpawnBudget.mark_dead(camp.get_instances()[2])
	var saves = []
	var save = func(..._arguments): saves.append(SpawnBudget.save_world())
	var signals = [Bus.event, camp.spawned, camp.despawned, camp.tree_exiting, camp.tree_exited]
	signals.map(func(it): it.connect(save))
	await _go(500)
	await _go(0)
	level.remove_child(camp)
	signals.map(func(it): it.disconnect(save))
	add(camp)
	check(saves.size() > 8)
	for text in saves:
		SpawnBudget.load_world(text)
		await frames(4)
		equal([_healths(camp), camp.get_killed_slot_count()], [[1, 2], 1])


func test_a_save_while_one_is_freed_or_taken_away_does_not_take_it_for_put_back():
	var camp = _camp({max_alive = 4})
	await frames(5)
	var wolves = camp.get_instances()
	var spawns = record(camp.spawned)
	var saves = []
	var save = func(..._arguments): saves.append(SpawnBudget.save_world())
	var signals = [camp.despawned, wolves[0].get_parent().child_exiting_tree, get_tree().tree_changed]
	signals.map(func(it): it.connect(save))
	wolves[0].free()
	wolves[1].reparent(_viewer)
	wolves[2].get_parent().remove_child(wolves[2])
	signals.map(func(it): it.disconnect(save))
	equal([spawns.size(), SpawnBudget.get_population(), camp.get_killed_slot_count()], [0, 1, 3])
	wolves[2].health = 4
	level.add_child(wolves[2])
	saves.append(SpawnBudget.save_world())
	for loaded in [[saves[-2], [10]], [saves[-1], [4, 10]]]:
		SpawnBudget.load_world(loaded[0])
		await frames(4)
		equal(_healths(camp), loaded[1])


func test_it_agrees_with_a_plain_model():
	var random = Make.node(RandomNumberGenerator.new(), {seed = 7})
	var camp = _camp({max_alive = 12})
	var model = range(12).map(func(_index): return 10)
	var saved = [SpawnBudget.save_world(), model.duplicate()]
	for turn in 60:
		await _go(0)
		model.sort()
		equal(_healths(camp), model, "turn %d" % turn)
		var any = camp.get_instances()[random.randi() % model.size()]
		for action in range(3).map(func(_index): return random.randi() % 6):
			if action < 2 and SpawnBudget.is_alive(any) and model.size() > 2:
				model.erase(any.health)
				any.health = turn
				model += [turn] if action else []
				if not action:
					SpawnBudget.release(any)
			elif action == 2:
				saved = [SpawnBudget.save_world(), model.duplicate()]
			elif action == 3:
				SpawnBudget.load_world(saved[0])
				model = saved[1].duplicate()
			elif action == 4:
				camp.free()
				camp = _camp({max_alive = 12})
			else:
				_viewer.position = Vector3(500, 0, 0)
				await frames(random.randi() % 3)


func test_a_director_brings_back_its_wounded_and_its_count():
	var rules = {name = "Fight", mode = 3, total_limit = 3, initial_batch = 3, dormant_distance = 50 * metre}
	var scene = Make.scene(Make.node(WOLF.new(), {name = "Wolf"}))
	var director = add(Make.node(Make.director(rules, scene), {}, [_memory()]))
	await frames(5)
	director.get_instances()[0].free()
	Make.node(director.get_instances()[0], {health = 3, global_position = Vector3(20, 0, 0)})
	await _go(500)
	equal([director.get_live_count(), director.get_node("Memory").get_remembered_count()], [0, 2])
	await _go(0)
	var saved = SpawnBudget.save_world()
	director.free()
	SpawnBudget.forget_world()
	director = add(Make.node(Make.director(rules, scene), {}, [_memory()]))
	await frames(5)
	SpawnBudget.load_world(saved)
	await frames(5)
	equal([_healths(director), director.get_total_spawned()], [[3, 10], 3])
	check(director.get_instances().any(func(it): return it.global_position == Vector3(20, 0, 0)))
	director.get_node("Memory").forget()
	await frames(5)
	equal(_healths(director), [10, 10, 10])


func test_a_crowds_members_come_back_hurt_whether_promoted_or_not():
	var rules = {behavior = 3, max_health = 10, max_promoted = 1, scene = Make.scene(WOLF.new()), radius = 0.01}
	var crowd = add(Make.node(SpawnBudgetCrowd.new(), rules))
	_camp({target_crowd = crowd, entries = [Make.entry(crowd.scene)]})
	await frames(20)
	equal([crowd.get_promoted_count(), crowd.damage_in_radius(_viewer.position, INF, 4)], [1, 3])
	SpawnBudget.load_world(SpawnBudget.save_world())
	await frames(20)
	equal(Array(crowd.get_members_in_radius(_viewer.position, INF)).map(crowd.get_member_health), [6.0, 6.0, 6.0])


## 3D only.
func test_it_forgets_after_its_time_away_and_a_second_with_its_key_is_named():
	var camp = _camp({}, {forget_after = 1, key = "camp"})
	await frames(5)
	for wait in [0.3, 1.2]:
		camp.get_instances()[0].free()
		await _go(500)
		await seconds(wait)
		await _go(0)
		equal(camp.get_live_count(), 2 if wait < 1 else 3)
	_camp({name = "Other"}, {key = "camp"})
	expect_message('has its key "camp"')
	add(_memory())
	expect_message("Make it a child of")
