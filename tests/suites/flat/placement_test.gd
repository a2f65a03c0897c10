extends TestCase
## What a 2D source does that a 3D one does not.

const MANY = {max_alive = 120, random_seed = 1}


func setups():
	return HEADLESS + ["threaded-godot"]


func new_level():
	return Node2D.new()


func _points(properties, parent = level):
	lift_budget()
	var source = MakeFlat.source(properties.merged(MANY))
	parent.add_child(source)
	await until(func(): return source.get_live_count() == source.max_alive, 120)
	var points = source.get_instances().map(func(it): return it.global_position)
	source.free()
	return points


func _blocker_of(properties):
	var source = add(MakeFlat.source(properties))
	await frames(20)
	equal(source.get_live_count(), 0)
	return source.get_blocker()


func _distance_from(point, parent = level):
	var source = MakeFlat.source({position = point, max_alive = 0})
	parent.add_child(source)
	await frames(3)
	return source.get_viewer_distance()


func test_the_viewer_is_the_centre_of_the_view_with_or_without_a_camera():
	var view = get_viewport().get_visible_rect()
	near(await _distance_from(view.get_center() + Vector2(100, 0)), 100, 0.01)
	var camera = add(Make.node(Camera2D.new(), {limit_left = 5000}))
	near(await _distance_from(Vector2(5000, 0)), view.size.x / 2, 0.01, "held by its limit")
	contains(await _blocker_of({position = Vector2(-9000, 0)}), "fills within 1280.0 px")
	camera.add_to_group("spawn_viewers")
	near(await _distance_from(Vector2(30, 40)), 50, 0.01, "the group goes first")


func test_a_canvas_layer_has_its_own_view_and_keeps_its_instances():
	add(Camera2D.new(), Vector2(90000, 0))
	var layer = add(Make.node(CanvasLayer.new(), {offset = Vector2(100, 0)}))
	near(await _distance_from(get_viewport().get_visible_rect().get_center(), layer), 100, 0.01)
	var spawned = record(SpawnBudget.spawned_2d)
	await _points({max_alive = 1}, layer)
	equal(spawned[0][0].get_canvas_layer_node(), layer)


func test_split_screens_count_and_a_minimap_does_not():
	var view = func(size, at):
		var viewport = Make.node(SubViewport.new(), {size = size, world_2d = level.get_world_2d()})
		add(Make.node(viewport, {}, [Make.node(Camera2D.new(), {position = at})]))
	view.call(get_viewport().get_visible_rect().size / 8, Vector2(9000, 0))
	for x in [-3000, 3000]:
		view.call(get_viewport().get_visible_rect().size / 2, Vector2(x, 0))
	var distances = []
	for x in [-3000, 0, 3000, 9000]:
		distances.append(await _distance_from(Vector2(x, 0)))
	equal(distances, [0.0, 3000.0, 0.0, 6000.0])


func test_the_screen_edge_is_just_out_of_view_at_any_zoom_and_turn():
	var camera = add(Make.node(Camera2D.new(), {ignore_rotation = false}))
	var view = get_viewport().get_visible_rect()
	for zoom in [0.01, 1.0, 4.0]:
		Make.node(camera, {zoom = Vector2.ONE * zoom, rotation = zoom})
		await frames(2)
		var sides = {}
		for point in await _points({scatter = SpawnSource2D.SCATTER_SCREEN_EDGE}):
			var seen = get_viewport().canvas_transform * point
			check(not view.grow(63 * zoom).has_point(seen) and view.grow(129 * zoom).has_point(seen), str(zoom, seen))
			sides[(seen - view.get_center()).sign()] = true
		equal(sides.size(), 4)


func test_no_point_is_in_a_wall_or_a_solid_tile_in_any_mode():
	add(MakeFlat.tiles({Rect2i(-8, -8, 8, 16): MakeFlat.WALL}))
	add(MakeFlat.block(Vector2(300, 100), Vector2(150, 150)))
	add(MakeFlat.navmesh(Rect2(-300, -300, 600, 600)))
	for mode in [SpawnSource2D.GROUND_NONE, SpawnSource2D.GROUND_NAVMESH]:
		var points = await _points({ground_mode = mode, position = Vector2(-5, 0), scatter_radius = 240})
		check(points.all(func(it): return it.x >= 0 and not (it.y > 100 and it.y < 200)))
	contains(await _blocker_of({position = Vector2(-100, 0), scatter_radius = 20}), "inside a solid")


func test_a_side_view_drops_to_the_nearest_floor_through_many_tiles():
	var roof = Rect2i(-10, -14, 20, 10)
	add(
		MakeFlat.tiles({roof: MakeFlat.WALL, Rect2i(-10, 4, 20, 9): MakeFlat.WALL, Rect2i(0, 1, 10, 1): MakeFlat.LEDGE})
	)
	for point in await _points({ground_mode = SpawnSource2D.GROUND_RAYCAST, height_offset = 10}):
		near(point.y, (32 if point.x >= 0 else 128) - 10, 0.01)
	contains(await _blocker_of({ground_mode = 1, position = Vector2(900, 0)}), "2d/ground_collision_mask")


func test_a_slope_turns_its_instances():
	add(MakeFlat.block(Vector2(2000, 20), Vector2(0, 100))).rotation = 0.4
	var source = add(MakeFlat.source({ground_mode = 1, align_to_ground = 1, max_alive = 1, scatter_radius = 20}))
	near((await source.spawned).global_rotation, 0.4, 0.001)
	contains(await _blocker_of({ground_mode = 1, max_ground_slope = 20}), "too steep")


func test_allowed_tiles_and_their_custom_data():
	var layer = add(MakeFlat.tiles({Rect2i(0, 0, 4, 4): MakeFlat.GRASS, Rect2i(-4, 0, 4, 4): MakeFlat.LEDGE}))
	var rules = {allowed_tiles = layer, scatter_radius = 128}
	var points = await _points(rules)
	check(points.all(Rect2(-128, 0, 256, 128).has_point) and points.any(func(it): return it.x < 0))
	check((await _points(rules.merged({allowed_tile_data = "fertile"}))).all(Rect2(0, 0, 128, 128).has_point))
	contains(await _blocker_of(rules.merged({allowed_tile_data = "fertil"})), "not the name of a custom data layer")
	contains(await _blocker_of(rules.merged({position = Vector2(0, -300)})), "not on allowed_tiles")


func test_navmeshes_paths_and_clearance():
	add(MakeFlat.navmesh(Rect2(0, 0, 700, 400)))
	add(MakeFlat.navmesh(Rect2(-200, 0, 150, 400)))
	var on_the_mesh = await _points({ground_mode = 2, navmesh_max_distance = 20, reachable_from_viewer = true})
	check(on_the_mesh.all(Rect2(-1, -1, 300, 300).has_point))
	var path = add(Make.node(Path2D.new(), {curve = Curve2D.new()}))
	[Vector2(0, 50), Vector2(900, 50)].map(path.curve.add_point)
	var beside = await _points({scatter = 3, scatter_path = path, scatter_radius = 20, scatter_inner_radius = 10})
	check(beside.all(func(it): return absf(absf(it.y - 50) - 15) <= 5.01))
	add(MakeFlat.block(Vector2(10, 900)))
	check((await _points({clearance_radius = 30, max_alive = 30})).all(func(it): return absf(it.x) > 34.5))


func test_a_navmesh_of_hundreds_of_regions():
	for index in 100:
		add(MakeFlat.navmesh(Rect2(index % 10 * 20, index / 10 * 20, 20, 20)))
	var map = level.get_world_2d().navigation_map
	# The engine builds the map on a thread, in real time.
	await frames(3)
	while NavigationServer2D.map_get_closest_point(map, Vector2(195, 195)).distance_to(Vector2(195, 195)) > 1:
		await frames()
	check((await _points({ground_mode = 2, max_alive = 20})).all(Rect2(-0.1, -0.1, 201, 201).has_point))


func test_pixels_per_meter_only_ranks_the_two_dimensions():
	Make.node(level, {}, [Make.viewer(), Make2D.viewer()])
	SpawnBudget.set_budget(1)
	for pixels in [32, 200]:
		set_setting("2d/pixels_per_meter", pixels)
		await frames(3)
		var solid = SpawnBudget.request_spawn(Make.plain_scene(), Make.at(Vector3(0, 0, -10)))
		var flat = SpawnBudget.request_spawn_2d(Make2D.plain_scene(), Make2D.at(Vector2(640, 300)))
		await frames()
		equal([solid.is_pending(), flat.is_pending()], [pixels == 200, pixels == 32])
		await frames()
		equal(flat.get_instance().global_position, Vector2(640, 300))


func test_the_default_ring_is_4000_pixels_and_the_released_signals_carry_no_2d_node():
	add(Make2D.viewer())
	var heard = [record(SpawnBudget.spawned), record(SpawnBudget.despawned), record(SpawnBudget.despawned_2d)]
	var nodes = [3990, 4010].map(func(x): return SpawnBudget.spawn_at_2d(Make2D.plain_scene(), Vector2(x, 0)))
	await frames(3)
	equal([nodes.map(SpawnBudget.is_alive), heard.map(func(it): return it.size())], [[true, false], [0, 0, 1]])


func test_a_scene_of_the_wrong_kind_gets_one_message_that_names_the_right_way():
	var scenes = [
		Make.plain_scene("Solid"), Make2D.plain_scene("Card"), Make.scene(Make.node(Label.new(), {name = "Text"}))
	]
	for repeat in 2:
		equal(
			[SpawnBudget.spawn_at_2d(scenes[0], Vector2.ZERO), SpawnBudget.spawn_node_now(scenes[1], level)],
			[null, null]
		)
		equal(SpawnBudget.spawn_now_2d(scenes[2], Transform2D()), null)
	contains(expect_message('"Solid" has a Node3D root'), "Use spawn_now,")
	contains(expect_message('"Card" has a Node2D root'), "spawn_now_2d")
	contains(expect_message('"Text" has a Label root'), "spawn_node_now")
	add(MakeFlat.source({name = "Bats"}, scenes[0]))
	var director = add(Make.node(SpawnBudgetDirector2D.new(), {entries = [Make.entry(scenes[0])]}, [MakeFlat.source()]))
	add(Make.throttled(Node2D.new()))
	await frames(20)
	director.adopt_instance(SpawnBudget.spawn_at(scenes[0], Vector3.ZERO))
	expect_message("Use a SpawnSource for it")
	expect_message("is skipped. Use a SpawnBudgetDirector for it")
	expect_message("cannot adopt")
	expect_message("Use a TickGroupClient2D for it")


func test_a_horde_from_the_screens_edge_is_left_alone_at_any_zoom_and_follows_the_camera():
	var camera = add(Make.node(Camera2D.new(), {zoom = Vector2.ONE * 0.15}))
	var source = MakeFlat.source({scatter = SpawnSource2D.SCATTER_SCREEN_EDGE})
	var rules = {mode = 2, max_alive = 10, initial_batch = 10, recycle_enabled = true, recycle_mode = 1}
	var director = add(Make.node(SpawnBudgetDirector2D.new(), rules, [source]))
	await seconds(1)
	equal(gained("spawned"), 10)
	camera.position.x = 90000
	await seconds(1)
	equal(director.get_instances().filter(func(it): return it.position.x > 80000).size(), 10)


func test_a_new_request_is_not_scaled_to_nothing():
	equal(SpawnBudgetRequest2D.new().transform, Transform2D.IDENTITY)


func test_a_crowd_walks_on_the_navigation_of_tiles():
	var tiles = MakeFlat.tiles({Rect2i(0, 0, 9, 1): 0, Rect2i(8, 0, 1, 5): 0, Rect2i(0, 4, 9, 1): 0})
	tiles.tile_set.add_navigation_layer()
	var region = MakeFlat.navmesh(Rect2(-16, -16, 32, 32))
	tiles.get_cell_tile_data(Vector2i.ZERO).set_navigation_polygon(0, region.navigation_polygon)
	region.free()
	add(tiles)
	var crowd = add(Make.node(SpawnBudgetCrowd2D.new(), {targets = [add(Node2D.new(), Vector2(16, 144))], speed = 300}))
	var id = crowd.add_member(Vector2(16, 16))
	var furthest = 0
	for frame in 180:
		await frames()
		furthest = max(furthest, crowd.get_member_position(id).x)
	check(furthest > 255 and crowd.get_member_position(id).distance_to(Vector2(16, 144)) < 33, str(furthest))
