extends TestCase
## What a 2D source does that a 3D one does not.

const MANY = {max_alive = 120, random_seed = 1}


func setups():
	return HEADLESS + ["threaded-godot"]


func new_level():
	return Node2D.new()


func _points(properties, parent = level):
	lift_budget()
	var source = MakeOnly2D.source(properties.merged(MANY))
	parent.add_child(source)
	await until(func(): return source.get_live_count() == source.max_alive, 120)
	var points = source.get_instances().map(func(it): return it.global_position)
	equal(points.size(), source.max_alive)
	source.free()
	return points


func _blocker_of(properties):
	var source = add(MakeOnly2D.source(properties))
	await frames(20)
	equal(source.get_live_count(), 0)
	return source.get_blocker()


func _distance_from(point, parent = level):
	var source = MakeOnly2D.source({position = point, max_alive = 0})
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
	add(MakeOnly2D.tiles({Rect2i(-8, -8, 8, 16): MakeOnly2D.WALL}))
	add(MakeOnly2D.block(Vector2(300, 100), Vector2(150, 150)))
	add(MakeOnly2D.navmesh(Rect2(-300, -300, 600, 600)))
	for mode in [SpawnSource2D.GROUND_NONE, SpawnSource2D.GROUND_NAVMESH]:
		var points = await _points({ground_mode = mode, position = Vector2(-5, 0), scatter_radius = 240})
		check_all(points, func(it): return it.x >= 0 and not (it.y > 100 and it.y < 200))
	contains(await _blocker_of({position = Vector2(-100, 0), scatter_radius = 20}), "inside a solid")


func test_a_side_view_drops_to_the_nearest_floor_through_many_tiles():
	var roof = Rect2i(-10, -14, 20, 10)
	add(
		MakeOnly2D.tiles(
			{roof: MakeOnly2D.WALL, Rect2i(-10, 4, 20, 9): MakeOnly2D.WALL, Rect2i(0, 1, 10, 1): MakeOnly2D.LEDGE}
		)
	)
	for point in await _points({ground_mode = SpawnSource2D.GROUND_RAYCAST, height_offset = 10}):
		near(point.y, (32 if point.x >= 0 else 128) - 10, 0.01)
	contains(await _blocker_of({ground_mode = 1, position = Vector2(900, 0)}), "2d/ground_collision_mask")


func test_a_slope_turns_its_instances():
	add(MakeOnly2D.block(Vector2(2000, 20), Vector2(0, 100))).rotation = 0.4
	var source = add(MakeOnly2D.source({ground_mode = 1, align_to_ground = 1, max_alive = 1, scatter_radius = 20}))
	near((await source.spawned).global_rotation, 0.4, 0.001)
	contains(await _blocker_of({ground_mode = 1, max_ground_slope = 20}), "too steep")


func test_allowed_tiles_and_their_custom_data():
	var layer = add(MakeOnly2D.tiles({Rect2i(0, 0, 4, 4): MakeOnly2D.GRASS, Rect2i(-4, 0, 4, 4): MakeOnly2D.LEDGE}))
	var rules = {allowed_tiles = layer, scatter_radius = 128}
	var points = await _points(rules)
	check(points.all(Rect2(-128, 0, 256, 128).has_point) and points.any(func(it): return it.x < 0))
	check_all(await _points(rules.merged({allowed_tile_data = "fertile"})), Rect2(0, 0, 128, 128).has_point)
	contains(await _blocker_of(rules.merged({allowed_tile_data = "fertil"})), "not the name of a custom data layer")
	contains(await _blocker_of(rules.merged({position = Vector2(0, -300)})), "not on allowed_tiles")


func test_navmeshes_paths_and_clearance():
	add(MakeOnly2D.navmesh(Rect2(0, 0, 700, 400)))
	add(MakeOnly2D.navmesh(Rect2(-200, 0, 150, 400)))
	var on_the_mesh = await _points({ground_mode = 2, navmesh_max_distance = 20, reachable_from_viewer = true})
	check_all(on_the_mesh, Rect2(-1, -1, 300, 300).has_point)
	var path = add(Make.node(Path2D.new(), {curve = Curve2D.new()}))
	[Vector2(0, 50), Vector2(900, 50)].map(path.curve.add_point)
	var beside = await _points({scatter = 3, scatter_path = path, scatter_radius = 20, scatter_inner_radius = 10})
	check_all(beside, func(it): return absf(absf(it.y - 50) - 15) <= 5.01)
	add(MakeOnly2D.block(Vector2(10, 900)))
	check_all(await _points({clearance_radius = 30, max_alive = 30}), func(it): return absf(it.x) > 34.5)


func test_a_navmesh_of_hundreds_of_regions():
	for index in 100:
		add(MakeOnly2D.navmesh(Rect2(index % 10 * 20, index / 10 * 20, 20, 20)))
	var map = level.get_world_2d().navigation_map
	# The engine builds the map on a thread, in real time.
	await frames(3)
	while NavigationServer2D.map_get_closest_point(map, Vector2(195, 195)).distance_to(Vector2(195, 195)) > 1:
		await frames()
	check_all(await _points({ground_mode = 2, max_alive = 20}), Rect2(-0.1, -0.1, 201, 201).has_point)
