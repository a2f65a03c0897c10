extends TestCase
## What was released keeps working. Nothing in `res://released` is ever changed or removed, only added to.

const LISTING = "res://released/api.txt"
const SCENES = "res://released/scenes"


func _lines_of(path):
	return Array(FileAccess.get_file_as_string(path).strip_edges().split("\n"))


func _scene_files():
	var files = Array(ResourceLoader.list_directory(SCENES))
	return files.filter(func(it): return it.ends_with(".tscn")).map(SCENES.path_join)


func _text_of(value):
	if value is Array:
		return str(value.map(_text_of))
	if value is Object:
		return str(value.name) if value is Node else value.get_class()
	return var_to_str(value).replace("\n", " ")


## Each stored property of one of our objects and of those that it holds, as `Class.property = value`.
func _stored_in(object):
	var lines = []
	if object and object.get_class() in PublicApi.classes():
		for property in PublicApi.properties(object.get_class()):
			if property.usage & PROPERTY_USAGE_STORAGE:
				var value = object.get(property.name)
				lines.append("%s.%s = %s" % [object.get_class(), property.name, _text_of(value)])
				for held in value if value is Array else [value]:
					lines += _stored_in(held) if held is Resource else []
	return lines


func _stored_in_scene(path):
	var top = load(path).instantiate()
	var lines = Make.below(top).reduce(func(all, node): return all + _stored_in(node), [])
	# For resources that no property of ours holds.
	for name in top.get_meta_list():
		lines += _stored_in(top.get_meta(name))
	top.free()
	return lines


func test_nothing_in_the_listing_has_changed_or_gone():
	var present = PublicApi.lines()
	for line in _lines_of(LISTING):
		# A command may gain arguments at its end, which can be left out. A choice may gain options there.
		var longer = line + (" [" if line.begins_with("command ") else ", ")
		var may_grow = line.begins_with("command ") or "  # 0 " in line
		var has_grown = may_grow and present.any(func(it): return it.begins_with(longer))
		check(line in present or has_grown, "Games depend on this, and it has changed or gone: " + line)


func test_the_listing_holds_all_that_is_public():
	var listed = _lines_of(LISTING)
	for line in PublicApi.lines():
		check(line in listed, "Add to %s: %s" % [LISTING, line])


func test_each_released_scene_opens_with_every_value():
	for path in _scene_files():
		var present = _stored_in_scene(path)
		for line in _lines_of(path.get_basename() + ".txt"):
			check(line in present, "%s no longer gives %s" % [path, line])


func test_every_stored_property_is_set_in_a_released_scene():
	var set_somewhere = _scene_files().reduce(func(all, path): return all + _stored_in_scene(path), [])
	for kind in PublicApi.classes():
		var is_storable = ClassDB.is_parent_class(kind, "Node") or ClassDB.is_parent_class(kind, "Resource")
		var blank = ClassDB.instantiate(kind) if is_storable else null
		for default in _stored_in(blank):
			var differs = func(line): return line != default and line.get_slice(" = ", 0) == default.get_slice(" = ", 0)
			check(set_somewhere.any(differs), "Add a scene to %s that changes %s" % [SCENES, default])
		if blank is Node:
			blank.free()


func test_a_game_with_inferred_types_and_subclasses_still_plays():
	Make.node(level, {}, [Make.ground(), Make.viewer()])
	var game = add(load("res://released/game/game_0_1.gd").new())
	game.spawn_from_code(Make.plain_scene())
	game.build_level(Make.plain_scene())
	await frames(10)
	game.kill_all()
	await frames(2)
	equal([game.seen.now, game.seen.summoned, game.seen.queued], [[Vector3(1, 2, 3), true, true], 6.0, [1.0, 1.0]])
	equal([game.seen.camp, game.seen.wave, game.seen.left, game.seen.hit], [{kills = 2}, [1, 3], 3, [1, 0, 7]])


## Saved at the peak of a paced wave of 30, with 9 killed.
func test_a_director_state_saved_by_0_1_goes_on_where_it_was():
	var saved = FileAccess.get_file_as_string("res://released/saves/director_0_1.json")
	var pacing = Make.node(SpawnBudgetPacing.new(), {min_build_up = 1, relax_duration = Vector2.ONE})
	var director = add(Make.director({mode = SpawnBudgetDirector.MODE_FINITE, total_limit = 30, pacing = pacing}))
	equal(director.load_state(saved), OK)
	equal([director.is_running(), director.get_phase(), director.get_total_spawned()], [true, director.PHASE_PEAK, 9])
	near(director.get_elapsed(), 2, 0.02)
	near(director.get_intensity(), 0.95, 0.01)
	var kills = record(director.despawned)
	director.spawned.connect(SpawnBudget.release)
	await until(director.is_cleared, 3000)
	equal(kills.size(), 21)


func test_a_world_saved_by_0_2_opens_whole():
	equal(SpawnBudget.load_world(FileAccess.get_file_as_string("res://released/saves/world_0_2.json")), OK)
	var path = "res://fixtures/probe.tscn"
	var parents = {camp = Make.source(load(path), {max_alive = 2, respawn_delay = 60}), fight = Make.director()}
	parents.town = Make.node(SpawnBudgetStreamer.new(), {addable_scenes = [path]})
	for key in parents:
		var rules = {key = key, remembered_properties = ["editor_description", "process_priority"]}
		add(Make.node(parents[key], {}, [Make.node(SpawnBudgetMemory.new(), rules)]))
	var arrivals = record(SpawnBudget.spawned)
	add(Make.viewer())
	await frames(20)
	var seen = arrivals.map(func(it): return [it[0].editor_description, it[0].process_priority, it[0].position])
	equal(seen, [["wounded", 3, Vector3(2.5, 0, -3)], ["dropped", 0, Vector3(7, 0, 0)]])
	equal([parents.camp.get_killed_slot_count(), parents.fight.is_cleared()], [1, true])


## One member is red, large, hurt, burning and has data. One was sent to x = 5, and one lies dead.
func test_a_horde_saved_by_0_2_opens_whole():
	Make.node(level, {}, [Make.ground(), Make.viewer()])
	equal(SpawnBudget.load_world(FileAccess.get_file_as_string("res://released/saves/horde_0_2.json")), OK)
	var rules = {behavior = 3, max_health = 100, corpse_seconds = 60, mesh = BoxMesh.new()}
	var crowd = add(Make.node(SpawnBudgetCrowd.new(), rules, [Make.node(SpawnBudgetMemory.new(), {key = "horde"})]))
	await seconds(6)
	var members = Array(crowd.get_member_ids())
	members.sort_custom(func(one, other): return crowd.get_member_health(one) < crowd.get_member_health(other))
	equal([members.size(), crowd.get_drawn_count()], [2, 3])
	var look = [crowd.get_member_color(members[0]), crowd.get_member_scale(members[0])]
	equal([look, crowd.get_member_data(members[0])], [[Color.RED, 2.0], {gold = 5}])
	near(crowd.get_member_health(members[0]), 50, 1.5)
	near(crowd.get_member_position(members[1]), Vector3(5, 0, -10), 1)


func test_the_damage_of_projectiles_opens_too():
	var top = load(SCENES.path_join("patterns_0_2.tscn")).instantiate()
	var guns = Make.below(top).filter(func(it): return it.has_method("get_damage_per_hit"))
	equal(guns.map(func(it): return it.damage), [2.0, 2.0])
	top.free()


func test_no_method_hides_one_of_the_engine():
	for kind in PublicApi.classes():
		for method in ClassDB.class_get_method_list(kind, true):
			check(not ClassDB.class_has_method(ClassDB.get_parent_class(kind), method.name), kind + "." + method.name)
