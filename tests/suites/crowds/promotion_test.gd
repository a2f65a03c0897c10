extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0


func _at(x, z):
	return Vector2(x, z) * metre if level is Node2D else Vector3(x, 0, z)


func _crowd(properties = {}):
	var plain = {speed_variation = 0, random_seed = 1, use_navigation = false, radius = 0.4 * metre}
	return add(Make.node(SpawnBudgetCrowd.new(), properties.merged(plain)))


func _scene():
	return Make.scene(preload("res://fixtures/soldier.gd").new())


func _standing(properties = {}):
	return _crowd(properties.merged({behavior = 3, scene = _scene(), max_health = 10, promote_distance = 10 * metre}))


func test_the_nearest_are_promoted_with_their_health_and_demoted_further_out():
	var viewer = add(Make.viewer())
	var crowd = _standing({max_promoted = 2})
	var ids = crowd.add_members([9, 3, 5, 30].map(func(x): return _at(x, 0)))
	var news = [record(crowd.promoted), record(crowd.demoted), record(SpawnBudget.despawned), record(crowd.died)]
	crowd.damage(ids[1], 4)
	await frames(8)
	equal([news[0].map(func(it): return it[0]), crowd.get_promoted_count()], [[ids[1], ids[2]], 2])
	var node = crowd.get_member_instance(ids[1])
	equal(
		[node.health_when_ready, node.health, typeof(node.health), crowd.get_member_of(node)], [6, 6, TYPE_INT, ids[1]]
	)
	crowd.damage_in_radius(_at(3, 0), metre, 1)
	equal(node.health, 5)
	Make.node(node, {health = 2, global_position = _at(-11, 0)})
	crowd.remove_member(ids[0])
	await frames(8)
	equal([news[1], crowd.get_nearest_member(_at(-11, 0), 1)], [[], ids[1]])
	viewer.position = _at(2, 0)
	await frames(8)
	equal([news[1], news[2][0][2], news[3]], [[[ids[1]]], SpawnBudget.REASON_DEMOTED, []])
	equal([crowd.get_member_health(ids[1]), crowd.get_member_position(ids[1])], [2.0, _at(-11, 0)])


func test_a_health_property_that_the_scene_lacks_gets_one_message():
	add(Make.viewer())
	var crowd = _standing({health_property = &"hp"})
	crowd.add_members([_at(2, 0), _at(4, 0)])
	await until(func(): return crowd.get_promoted_count() == 2)
	expect_message("has no number called hp")


func test_killing_the_instance_or_damaging_the_member_kills_both_once():
	add(Make.viewer())
	var crowd = _standing()
	var ids = crowd.add_members([1, 2, 3, 4, 5].map(func(x): return _at(x, 0)))
	var deaths = record(crowd.died)
	await until(func(): return crowd.get_promoted_count() == 5)
	var nodes = Array(ids).map(crowd.get_member_instance)
	nodes[0].free()
	SpawnBudget.release(nodes[1])
	SpawnBudget.mark_dead(nodes[2])
	for blow in 20:
		crowd.damage(ids[3], 0.5)
	crowd.remove_member(ids[4])
	await frames(5)
	equal(
		[deaths.map(func(it): return it[0]), crowd.get_count(), SpawnBudget.get_population()], [[ids.slice(0, 4)], 0, 0]
	)


func test_a_walking_member_is_drawn_until_its_instance_stands_in_its_place():
	add(Make.viewer())
	var look = {mesh = BoxMesh.new(), sprite_frames = MakeOnly2D.sprite_frames(2, 8)}
	var crowd = _standing(look.merged({behavior = 0}))
	var id = crowd.add_member(_at(0, -11))
	await frames(2)
	equal(crowd.get_member_instance(id), null, "it starts too far away")
	while not crowd.get_member_instance(id):
		equal(crowd.get_drawn_count(), 1)
		await frames()
	equal(crowd.get_drawn_count(), 0)
	near(crowd.get_member_instance(id).global_position, _at(0, -9.9), 0.3)
	if level is not Node2D:
		near(-crowd.get_member_instance(id).global_basis.z, _at(0, 1), 0.05)


func test_clearing_the_pool_or_leaving_the_tree_only_demotes():
	add(Make.viewer())
	var crowd = _standing()
	var id = crowd.add_member(_at(1, 0))
	for upset in [SpawnBudget.clear_all, level.remove_child.bind(crowd)]:
		await until(func(): return crowd.get_promoted_count() == 1)
		upset.call()
		equal([crowd.has_member(id), crowd.get_promoted_count(), SpawnBudget.get_population()], [true, 0, 0])
	crowd.free()


func test_a_handler_may_free_the_crowd():
	add(Make.viewer())
	for heard in ["promoted", "attacked", "died"]:
		var crowd = _standing({behavior = 0, scene = _scene() if heard == "promoted" else null})
		crowd.connect(heard, (func(_a, _b, id): instance_from_id(id).queue_free()).bind(crowd.get_instance_id()))
		crowd.damage(crowd.add_members([_at(0.5, 0), _at(3, 0), _at(5, 0)])[2], 99)
		await seconds(1.5)
		equal([is_instance_valid(crowd), SpawnBudget.get_population()], [false, 0])


func test_one_that_is_demoted_with_no_health_left_dies():
	add(Make.viewer())
	var crowd = _standing()
	var id = crowd.add_member(_at(1, 0))
	await until(func(): return crowd.get_promoted_count() == 1)
	Make.node(crowd.get_member_instance(id), {health = -5, position = _at(50, 0)})
	await until(func(): return not crowd.has_member(id), 10)


func test_a_whole_health_is_rounded_up_so_that_only_the_dead_have_none():
	add(Make.viewer())
	var crowd = _standing()
	var id = crowd.add_member(_at(3, 0))
	await frames(8)
	crowd.damage(id, 9.5)
	equal([crowd.get_member_instance(id).health, crowd.get_member_health(id)], [1, 0.5])


func test_one_that_is_demoted_before_promoted_was_emitted_gets_neither_signal():
	add(Make.viewer())
	var crowd = _standing()
	var news = [record(crowd.promoted), record(crowd.demoted)]
	var ends = record(SpawnBudget.despawned)
	SpawnBudget.spawned.connect(func(_node, _source): SpawnBudget.clear_all())
	crowd.add_member(_at(3, 0))
	await until(func(): return not ends.is_empty())
	await frames()
	equal(news, [[], []])
