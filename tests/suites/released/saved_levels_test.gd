extends TestCase
## One level as each format has it. One of each part's three was killed, and another hurt and moved.

const KINDS = ["camp", "wave", "herd", "prop", "house", "prop"]

var _files = WorldFiles.new(false, true)


func _enter():
	lift_budget()
	add(Make.viewer())
	var parts = []
	for index in KINDS.size():
		parts.append({id = index + 1, kind = KINDS[index], zone = 0, in_group = index == 3})
	var world = add(_files.level({parts = parts, as_placeholders = true}, 0).instantiate())
	for depth in 3:
		await frames(4)
		await SpawnBudget.settle()
	return world


func _state_of(spawner):
	var all = Array(spawner.get_instances()).map(func(it): return [it.health, it.kind])
	all.sort()
	return all


func _check_whole(file):
	equal(SpawnBudget.load_world(FileAccess.get_file_as_string("res://released/saves/" + file)), OK)
	var world = await _enter()
	for path in ["Part1_0", "Part2_0", "Streamer0/Part5_0/Camp"]:
		var spawner = world.get_node(path)
		equal(_state_of(spawner), [[7, "grunt"], [100, "grunt"]], path)
		var hurt = spawner.get_instances().filter(func(it): return it.health == 7)
		check_all(hurt, func(it): return it.global_position.is_equal_approx(Vector3(9, 0, -9)), path)
	var herd = world.get_node("Part3_0Crowd")
	var healths = Array(herd.get_members_in_radius(Vector3.ZERO, INF)).map(herd.get_member_health)
	equal([healths.size(), healths.min(), world.get_node("Part2_0").get_total_spawned()], [2, 7.0, 3])
	var prop = world.get_node("Streamer0/Group/Part4_0")
	equal([prop.health, prop.global_position, world.has_node("Streamer0/Part6_0")], [7, Vector3(9, 0, -9), false])
	equal(SpawnBudget.get_unclaimed_memories().size(), 0)


func test_format_1_opens_whole():
	await _check_whole("level_format_1.json")


func test_format_2_opens_whole():
	await _check_whole("level_format_2.json")


func test_a_fight_of_each_format_goes_on_where_it_was():
	for format in [1, 2, 3]:
		var director = add(preload("res://released/fight.gd").director())
		equal(
			director.load_state(FileAccess.get_file_as_string("res://released/saves/fight_format_%d.json" % format)), OK
		)
		await seconds(1)
		equal([director.get_instances().size(), director.get_total_spawned()], [8, 14], "format %d" % format)
		director.free()


## The core's fuzzing stops at reading. This gives what is accepted to a level.
func test_a_save_with_odd_values_is_refused_whole_or_does_no_harm():
	var odd = [
		null, true, -1, 0, 0.5, 2, 1e7, 1e30, "", "#", ":", "@", "i:1", "Object:AAAA", "uid://a", "res://", [], {}
	]
	var text = FileAccess.get_file_as_string("res://released/saves/level_format_2.json")
	var world = await _enter()
	var random = RandomNumberGenerator.new()
	var results = {}
	for attempt in Arguments.by_effort(20, 60, 3000):
		random.seed = attempt
		var save = JSON.parse_string(text)
		for change in random.randi_range(1, 3):
			_damage(save, odd[random.randi() % odd.size()], random)
		var before = SpawnBudget.save_world()
		var result = SpawnBudget.load_world(JSON.stringify(save))
		results[result == OK] = true
		if result != OK:
			equal(SpawnBudget.save_world(), before, "attempt %d" % attempt)
			# The very same message is not printed twice.
			check(errors.take("load_world").size() <= 1, "attempt %d" % attempt)
		await frames(3)
		errors.take("Spawn")
		equal(SpawnBudget.load_world(SpawnBudget.save_world()), OK, "attempt %d" % attempt)
	equal([results.size(), SpawnBudget.load_world(text)], [2, OK])
	await frames(30)
	equal(_state_of(world.get_node("Part1_0")), [[7, "grunt"], [100, "grunt"]])


func _damage(holder, value, random):
	var keys = holder.keys() if holder is Dictionary else range(holder.size())
	var inner = keys.filter(func(key): return (holder[key] is Array or holder[key] is Dictionary) and holder[key])
	if inner and random.randf() < 0.75:
		_damage(holder[inner[random.randi() % inner.size()]], value, random)
	elif keys:
		holder[keys[random.randi() % keys.size()]] = value
