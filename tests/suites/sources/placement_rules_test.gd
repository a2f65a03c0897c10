extends TestCase

const WIDE = {ground_mode = SpawnSource.GROUND_RAYCAST, scatter_radius = 10, max_alive = 40, random_seed = 3}


func setups():
	return BOTH_ENGINES + THREADED


func _filled(properties):
	lift_budget()
	add(Make.viewer())
	var source = add(Make.source(Make.plain_scene(), properties.merged(WIDE)))
	await until(func(): return source.get_live_count() == source.max_alive)
	equal(source.get_instances().size(), source.max_alive)
	return source.get_instances()


func _blocker_of(properties):
	add(Make.viewer())
	var source = add(Make.source(Make.plain_scene(), properties.merged(WIDE)))
	await seconds(1)
	equal(source.get_live_count(), 0)
	return source.get_blocker()


func _add_slope(degrees):
	add(Make.node(Make.block(Vector3(60, 0.2, 60)), {rotation_degrees = Vector3(0, 0, degrees)}))


func test_max_height_difference_keeps_them_off_the_roof():
	Make.node(level, {}, [Make.ground(), Make.block(Vector3(20, 6, 40), Vector3(12, 3, 0))])
	check((await _filled({})).any(func(it): return it.global_position.y > 5))
	check_all(await _filled({max_height_difference = 2}), func(it): return it.global_position.y < 0.1)
	contains(await _blocker_of({max_height_difference = 2, position = Vector3(-15, 5, 0)}), "max_height_difference")


func test_a_slope_is_refused_or_stood_on_at_any_angle_up_to_its_own():
	_add_slope(40)
	contains(await _blocker_of({max_ground_slope = 35}), "max_ground_slope")
	for share in [0.0, 0.5, 1.0]:
		for node in await _filled({align_to_ground = share, max_alive = 5}):
			near(rad_to_deg(node.global_basis.y.angle_to(Vector3.UP)), 40 * share, 0.5)


func test_a_random_scale_multiplies_the_scenes_own_in_every_life():
	add(Make.ground())
	var entries = [Make.entry(Make.scene(Make.node(Node3D.new(), {scale = Vector3(2, 2, 2)})))]
	for turn in 3:
		var nodes = await _filled({entries = entries, random_scale_range = Vector2(0.5, 1.5)})
		var scales = nodes.map(func(it): return it.scale.x)
		check(scales.min() >= 0.999 and scales.min() < 1.4 and scales.max() > 2.6 and scales.max() <= 3.001)
		SpawnBudget.get_sources()[0].free()
		await frames(10)


func test_an_island_is_not_reachable():
	var rules = {reachable_from_viewer = true, ground_mode = SpawnSource.GROUND_NAVMESH, navmesh_max_distance = 0.5}
	add(Make.ground())
	contains(await _blocker_of(rules.merged({name = "Early"})), "needs a navmesh")
	level.get_node("Early").free()
	add(Make.navmesh_region(4, 2))
	await _filled(rules)
	# A region is built a frame or more before its map has it.
	var island = add(Make.navmesh_region(2, 3, Vector3(9, 0, 0)))
	await until(func(): return NavigationServer3D.region_get_bounds(island.get_rid()).size != Vector3.ZERO)
	contains(await _blocker_of(rules.merged({position = Vector3(9, 0, 0), scatter_radius = 1})), "No path leads")
	check_all(await _filled(rules), func(it): return it.global_position.x < 4.1)


func test_a_filter_sees_points_on_the_ground_and_has_the_last_word():
	add(Make.ground(-2))
	var nodes = await _filled({point_filter = func(point): return point.x > 0 and absf(point.y + 2) < 0.01})
	check_all(nodes, func(it): return it.global_position.x > 0)


func test_a_filter_that_refuses_all_or_cannot_answer_is_named_once():
	add(Make.ground())
	var gone = Node.new()
	var filters = [func(_point): return 1, func(): return true, gone.is_in_group]
	gone.free()
	for filter in filters:
		contains(await _blocker_of({point_filter = filter, name = "S%d" % filters.find(filter)}), "point_filter")
		expect_message("point_filter failed")
	contains(await _blocker_of({point_filter = func(_point): return false}), "point_filter refuses")
	await seconds(15)
	expect_message("point_filter refuses")


func test_a_typed_filter_with_a_script_error_is_called_once():
	add(Make.ground())
	var filter = func(point: Vector3) -> bool: return level.get_node_or_null("Nobody").position.x > point.x
	contains(await _blocker_of({point_filter = filter, name = "Typed"}), "point_filter failed")
	expect_message("point_filter failed")
	expect_message("position")


func test_a_filter_may_free_its_source_or_the_level():
	Make.node(level, {}, [Make.ground(), Make.viewer()])
	for victim in ["source", "level"]:
		var source = add(Make.source(Make.plain_scene(), WIDE))
		var id = (source if victim == "source" else level).get_instance_id()
		source.point_filter = func(_point):
			instance_from_id(id).free()
			return true
		await frames(10)
		equal([is_instance_id_valid(id), SpawnBudget.get_population()], [false, 0])


func test_the_preview_is_snapped_and_split_as_the_game_would():
	add(Make.block(Vector3(20, 2, 40), Vector3(10, -4, 0)))
	var source = add(Make.source(Make.plain_scene(), WIDE))
	await frames(2)
	var preview = await in_physics(source.get_placement_preview.bind(30))
	check(preview.taken and Array(preview.taken).all(func(it): return it.x >= 0 and absf(it.y + 3) < 0.01))
	check(preview.refused and Array(preview.refused).all(func(it): return it.x < 0))
