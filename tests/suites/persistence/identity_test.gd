extends "res://fixtures/world_case.gd"
## Runs in 2D too.


func _wolf(name = "wolf"):
	return load(MakeWorld.file(Make.node(WOLF.new(), {name = "Wolf", tag = name}), name + level.get_class()))


func _camp(name = "Camp", properties = {}):
	var source = Make.source(_wolf(), properties.merged({max_alive = 3, respawn_delay = -1}))
	return Make.node(source, {name = name} if name else {}, [_memory()])


func _wave(entries, count):
	var rules = {name = "Wave", mode = 3, total_limit = count, initial_batch = count, entries = entries}
	return Make.node(Make.director(rules), {}, [_memory()])


func _level_of(children):
	return load(MakeWorld.level(Make.node(Node3D.new(), {}, children), false))


func _raid(spawner):
	spawner.get_instances()[0].free()
	spawner.get_instances()[0].health = 4


func test_camps_from_code_with_no_name_go_by_their_order():
	for visit in 2:
		var world = add(Make.node(Node3D.new(), {name = "World"}))
		var camps = [_camp(""), _camp("")]
		for camp in camps:
			world.add_child(camp)
		await _settle_at(0)
		if visit == 0:
			_raid(camps[1])
		equal(camps.map(_healths), [[10, 10, 10], [4, 10]])
		_restart(world)


func test_a_level_is_the_same_whether_it_is_placed_or_loaded():
	var forest = MakeWorld.file(Make.node(Node3D.new(), {name = "Forest"}, [_camp()]), "forest" + level.get_class())
	var world = add(_level_of([MakeWorld.child(forest)]).instantiate())
	await _settle_at(0)
	_raid(world.get_node("Forest/Camp"))
	world.get_node("Forest").free()
	world.add_child(load(forest).instantiate())
	await _settle_at(0)
	equal(_healths(world.get_node("Forest/Camp")), [4, 10])


func test_two_copies_of_a_level_have_a_memory_each():
	var scene = _level_of([_camp()])
	for names in [["North", "South"], ["South", "North"]]:
		var world = add(Node3D.new())
		for copy in names:
			world.add_child(Make.node(scene.instantiate(), {name = copy}))
		await _settle_at(0)
		if names[0] == "North":
			_raid(world.get_node("South/Camp"))
		equal([_healths(world.get_node("North/Camp")), _healths(world.get_node("South/Camp"))], [[10, 10, 10], [4, 10]])
		_restart(world)


func test_state_waits_for_entries_that_are_set_late():
	for visit in 2:
		var camp = add(_camp("Camp", {entries = []}))
		await frames(5)
		var saved_meanwhile = SpawnBudget.save_world()
		SpawnBudget.load_world(saved_meanwhile)
		camp.entries = [Make.entry(_wolf())]
		await _settle_at(0)
		if visit == 0:
			_raid(camp)
		equal(_healths(camp), [4, 10])
		_restart(camp)


func test_a_directors_state_follows_its_entries_when_they_are_swapped():
	var entries = [Make.entry(_wolf("boss"), {exact_count = 1}), Make.entry(_wolf("grunt"), {exact_count = 2})]
	var wave = add(_wave(entries, 3))
	await _settle_at(0)
	wave.get_instances().filter(func(it): return it.tag == "boss")[0].free()
	var state = wave.save_state()
	wave.free()
	SpawnBudget.forget_world()
	entries.reverse()
	wave = add(_wave(entries, 3))
	equal(wave.load_state(state), OK)
	await _settle_at(0)
	equal(Array(wave.get_instances()).map(func(it): return it.tag), ["grunt", "grunt"])


func test_a_summon_with_no_entry_comes_back_in_its_wave():
	var half = _wolf("half")
	var wave = add(_wave([Make.entry(_wolf())], 1))
	await _settle_at(0)
	var parent = wave.get_instances()[0]
	check(wave.adopt_instance(Make.node(SpawnBudget.spawn_at(half, Vector3(3, 0, 0)), {health = 2})))
	parent.free()
	_restart(wave)
	wave = add(_wave([Make.entry(_wolf())], 1))
	await _settle_at(0)
	equal([_healths(wave), wave.get_instances()[0].tag, wave.is_cleared()], [[2], "half", false])


func test_settling_in_a_pause_brings_back_a_wave():
	var wave = add(_wave([Make.entry(_wolf())], 20))
	await _settle_at(0)
	get_tree().paused = true
	SpawnBudget.load_world(SpawnBudget.save_world())
	await SpawnBudget.settle()
	equal(wave.get_live_count(), 20)


## 3D only.
func test_what_finds_no_owner_is_named_once_and_kept_for_the_next_save():
	var world = add(_level_of([_camp()]).instantiate())
	await _settle_at(0)
	_raid(world.get_node("Camp"))
	_restart(world)
	world = add(_level_of([]).instantiate())
	await frames(5)
	equal(Array(SpawnBudget.get_unclaimed_memories()), ["user://world.scn#Camp"])
	_restart(world)
	world = add(_level_of([_camp("Other")]).instantiate())
	await frames(80)
	expect_message("nothing in the level has claimed")
	_restart(world)
	world = add(_level_of([_camp(), _camp("Other")]).instantiate())
	await _settle_at(0)
	equal([_healths(world.get_node("Camp")), SpawnBudget.get_unclaimed_memories().size()], [[4, 10], 0])


func test_a_level_that_is_added_before_its_old_copy_goes_takes_over():
	for key in ["", "camp"]:
		var camp = _camp()
		camp.get_node("Memory").key = key
		var scene = _level_of([camp])
		var old = add(scene.instantiate())
		await _settle_at(0)
		_raid(old.get_node("Camp"))
		for crossfade in [0, 30]:
			var new = add(scene.instantiate())
			await frames(crossfade)
			old.queue_free()
			old = new
			await _settle_at(0)
			equal(_healths(old.get_node("Camp")).slice(0, 1), [4])
		_restart(old)
		old = add(scene.instantiate())
		await _settle_at(0)
		equal([old.get_node("Camp").get_live_count(), _healths(old.get_node("Camp"))[0]], [2, 4])
		old.free()
		SpawnBudget.forget_world()


func test_a_copy_that_stands_elsewhere_does_not_take_over():
	var scene = _level_of([_camp()])
	var first = add(scene.instantiate())
	var second = add(scene.instantiate(), Vector3(10, 0, 0))
	await _settle_at(0)
	_raid(first.get_node("Camp"))
	first.free()
	await _settle_at(0)
	equal(second.get_node("Camp").get_live_count(), 3)


func test_a_summon_comes_back_with_the_properties_of_its_source():
	var adds = add(Make.source(_wolf("add"), {name = "Adds", max_alive = 1, properties = {tag = "called"}}))
	var wave = add(_wave([Make.entry(_wolf())], 1))
	adds.spawned.connect(wave.adopt_instance)
	await _settle_at(0)
	adds.enabled = false
	equal(SpawnBudget.load_world(SpawnBudget.save_world()), OK)
	await _settle_at(0)
	var tags = Array(wave.get_instances()).map(func(it): return it.tag)
	tags.sort()
	equal(tags, ["called", "wolf"])
