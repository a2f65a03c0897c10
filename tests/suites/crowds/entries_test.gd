extends "res://fixtures/world_case.gd"
## Runs in 2D too.

const ENEMY = "extends Node3D\nsignal died\nvar health = 0.0\nvar armor = 5\nvar team = 0"


func _scene(kind):
	var root = Make.node(Make.script(ENEMY).new(), {name = kind})
	root.set_meta("kind", kind)
	return Make.scene(root)


func _horde(name, properties = {}, children = []):
	var defaults = {name = name, behavior = SpawnBudgetCrowd.BEHAVIOR_MANUAL, max_health = 10, max_promoted = 0}
	return add(Make.node(SpawnBudgetCrowd.new(), properties.merged(defaults), children))


func _pen(entries, properties = {}, children = []):
	var defaults = {entries = entries, max_alive = 12, respawn_delay = -1, scatter_radius = 9 * metre, random_seed = 1}
	return Make.node(Make.source(null, properties.merged(defaults)), {}, children)


func _instances(crowd):
	return Array(crowd.get_member_ids()).map(crowd.get_member_instance)


func test_entries_go_to_the_crowds_that_they_name_and_the_others_stay_nodes():
	add(Make.viewer())
	var grunts = _horde("Grunts", {scene = _scene("g")})
	var rats = _horde("Rats")
	var entries = [
		Make.entry(grunts.scene),
		Make.entry(null, {crowd = ^"../Rats", exact_count = 4}),
		Make.entry(_scene("b"), {exact_count = 1}),
	]
	var source = add(_pen(entries, {target_crowd = grunts}))
	await frames(30)
	equal([grunts.get_count(), rats.get_count(), Make.kinds(source.get_instances())], [7, 4, "b"])
	equal([entries[1].is_usable(), SpawnBudget.get_population(), source.get_live_count()], [true, 1, 12])


func test_the_nodes_of_a_source_with_a_crowd_are_bound_by_the_ceiling_and_its_members_are_not():
	add(Make.viewer())
	SpawnBudget.max_population = 2
	var grunts = _horde("Grunts", {scene = _scene("g")})
	var boss = Make.entry(_scene("b"), {exact_count = 2})
	var source = add(_pen([Make.entry(grunts.scene), boss], {target_crowd = grunts}))
	await frames(60)
	boss.exact_count = 4
	source.max_alive += 2
	await frames(60)
	equal([grunts.get_count(), SpawnBudget.get_population()], [10, 2])
	contains(source.get_blocker(), "too many instances")


func test_a_path_that_leads_to_no_crowd_gets_one_message_and_loses_nothing():
	add(Make.viewer())
	var source = add(_pen([Make.entry(null, {crowd = ^"../Rats"})]))
	await frames(30)
	expect_message('entry 0 names the crowd "../Rats"')
	contains(source.get_blocker(), "an entry's crowd")
	var rats = _horde("Rats")
	await until(func(): return rats.get_count() == 12)


func test_a_target_crowd_that_no_entry_goes_to_is_warned_of():
	var source = add(_pen([Make.entry(_scene("b"))], {target_crowd = _horde("Rats")}))
	contains("".join(source.get_warnings()), "gets no members")


func test_a_promoted_member_is_what_its_entry_would_have_made():
	add(Make.viewer())
	var crowd = _horde("Grunts", {scene = _scene("g"), max_promoted = 12})
	var entry = Make.entry(
		_scene("a"), {crowd = ^"../Grunts", properties = {health = 30.0}, death_signal_name = &"died"}
	)
	var source = add(_pen([entry], {properties = {team = 2}, random_scale_range = Vector2(2, 2), max_alive = 3}))
	await until(func(): return crowd.get_promoted_count() == 3)
	for enemy in _instances(crowd):
		equal([enemy.get_meta("kind"), enemy.team, enemy.health], ["a", 2, 30.0])
		near(enemy.scale.x, 2, 0.03)
	_instances(crowd)[0].died.emit()
	await frames(2)
	equal([crowd.get_count(), source.get_live_count()], [2, 2])


func test_what_a_memory_lists_is_kept_through_a_demotion_and_a_load():
	add(Make.viewer())
	for has_a_source in [true, false]:
		var memory = Make.node(SpawnBudgetMemory.new(), {remembered_properties = ["health", "armor"]})
		memory.key = str(has_a_source)
		var crowd = _horde("Grunts", {scene = _scene("g"), max_promoted = 1}, [] if has_a_source else [memory])
		await frames(2)
		if has_a_source:
			crowd.add_child(_pen([], {target_crowd = crowd, max_alive = 1}, [memory]))
		else:
			crowd.add_member(Vector3.ZERO)
		await until(func(): return crowd.get_promoted_count() == 1)
		Make.node(_instances(crowd)[0], {armor = 0, health = 4.0})
		crowd.max_promoted = 0
		await until(func(): return crowd.get_promoted_count() == 0)
		crowd.damage(crowd.get_member_ids()[0], 1)
		for armor in [0, 1]:
			equal(SpawnBudget.load_world(SpawnBudget.save_world()), OK)
			crowd.max_promoted = 1
			await frames(20)
			equal(_instances(crowd).map(func(it): return [it.health, it.armor]), [[3.0, armor]])
			_instances(crowd)[0].armor = 1
		crowd.free()


func test_one_entry_that_fills_two_crowds_gives_each_its_own_back():
	add(Make.viewer())
	var scene = _scene("g")
	var crowds = [_horde("Rats", {scene = scene, max_health = 5}), _horde("Ogres", {scene = scene, max_health = 500})]
	var sources = crowds.map(func(crowd): return _pen([], {target_crowd = crowd}))
	var rules = {entries = [Make.entry(scene)], initial_batch = 20, random_seed = 1}
	add(Make.node(SpawnBudgetDirector.new(), rules, sources + [_memory()]))
	await until(func(): return crowds[0].get_count() + crowds[1].get_count() == 20)
	for id in crowds[0].get_member_ids().slice(0, 7):
		crowds[0].remove_member(id)
	var census = func(): return crowds.map(func(it): return Array(it.get_member_ids()).map(it.get_member_health))
	var before = census.call()
	equal(SpawnBudget.load_world(SpawnBudget.save_world()), OK)
	await frames(40)
	equal(census.call(), before)
