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
