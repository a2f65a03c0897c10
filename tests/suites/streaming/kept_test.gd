extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0
const WOLF = preload("res://fixtures/wolf.gd")

var _viewer


func open_level():
	super()
	lift_budget()
	_viewer = add(Make.viewer())


func _go(x):
	_viewer.position = Vector3(x, 0, 0)
	for depth in 2:
		await frames(4)
		await SpawnBudget.settle()
	await frames(10)


func _memory(properties = ["health"]):
	return Make.node(SpawnBudgetMemory.new(), {name = "Memory", remembered_properties = properties})


func _scripted(source, children = []):
	return Make.node(Node3D.new(), {name = "Thing", script = Make.script("extends Node3D\n" + source)}, children)


func setups():
	return BOTH_ENGINES


func _file(root, name):
	return MakeWorld.file(root, name + level.get_class())


func _streamer(children, properties = ["health"]):
	return Make.node(SpawnBudgetStreamer.new(), {name = "Streamer"}, children + [_memory(properties)])


func _enter(path):
	var streamer = add(load(path).instantiate()).get_node("Streamer")
	await _go(0)
	return streamer


func _level(children, properties = ["health"]):
	return MakeWorld.level(Make.node(Node3D.new(), {}, [_streamer(children, properties)]), true)


func _restart(streamer):
	var saved = SpawnBudget.save_world()
	streamer.get_parent().free()
	SpawnBudget.forget_world()
	equal(SpawnBudget.load_world(saved), OK)


func test_a_lift_notes_the_same_home_and_a_door_does_not_move_its_house():
	var door = Make.node(AnimatableBody3D.new(), {name = "Door", sync_to_physics = false, position = Vector3(3, 0, 0)})
	var house = _file(_scripted("var health\nvar home\nfunc _ready():\n\thome = position", [door]), "house")
	var streamer = await _enter(_level([MakeWorld.child(house, {name = "House", position = Vector3(5, 0, 0)})]))
	streamer.get_node("House").position = Vector3(5, 4, 0)
	streamer.get_node("House/Door").position = Vector3(2, 0, 0)
	for visit in 2:
		await _go(500)
		equal(streamer.get_live_count(), 0)
		await _go(0)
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
	await _go(500)
	await _go(0)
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
		_restart(streamer)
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
	_restart(streamer)
	streamer = await _enter(_level(place.call(50), ["gold"]))
	equal([streamer.get_node("Shut").gold, streamer.get_node("Looted").gold], [50, 0])


func test_resources_that_are_built_into_the_level_are_kept_in_their_typed_array():
	var chest = MakeWorld.child(_file(_scripted("@export var items: Array[Resource] = []"), "box"), {name = "Box"})
	chest.items.assign(["sword", "key"].map(func(it): return Make.node(Resource.new(), {resource_name = it})))
	var path = _level([chest], ["items"])
	var streamer = await _enter(path)
	streamer.get_node("Box").items.pop_front()
	_restart(streamer)
	var items = (await _enter(path)).get_node("Box").items
	equal([items.map(func(it): return it.resource_name), items.is_typed()], [["key"], true])


func test_a_corpse_comes_back_dead_with_its_state_and_no_signal():
	var path = _level([MakeWorld.child(_file(WOLF.new(), "wolf"), {name = "Rex"})])
	var streamer = await _enter(path)
	SpawnBudget.mark_dead(Make.node(streamer.get_node("Rex"), {health = -3}))
	_restart(streamer)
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
		_restart(streamer)
		streamer = await _enter(path)
	await _go(900)
	equal(streamer.get_node("Loot").tag, "rare")


func test_a_generated_record_that_is_not_added_again_does_not_come():
	var beast = _file(WOLF.new(), "wolf")
	var path = _level([])
	for x in [1, 2]:
		var streamer = await _enter(path)
		streamer.add_record(beast, Make.at(Vector3(x, 0, 0)), {name = "Wolf"})
		await _go(0)
		equal([streamer.get_record_count(), streamer.get_node("Wolf").health], [1, 10])
		streamer.get_node("Wolf").health = 3
		_restart(streamer)


func test_children_follow_their_group_also_while_they_are_away():
	var ship = Make.node(Node3D.new(), {name = "Ship"}, [MakeWorld.child(_file(Node3D.new(), "sign"), {name = "Sign"})])
	var streamer = await _enter(_level([ship], []))
	await _go(900)
	streamer.get_node("Ship").position = Vector3(890, 0, 0)
	await _go(900)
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
		await _go(step[0])
		equal(["Fall", "Tower", "Sign", "Grass"].filter(streamer.has_node), step[1], "at %d" % step[0])


func test_a_sleeping_streamer_wakes_when_it_is_moved():
	var others = range(100).map(func(_index): return add(SpawnBudgetStreamer.new()))
	var streamer = await _enter(_level([MakeWorld.child(_file(Node3D.new(), "sign"), {name = "Sign"})], []))
	var held = load(streamer.get_node("Sign").scene_file_path)
	for x in [900, 1800]:
		await _go(x)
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
