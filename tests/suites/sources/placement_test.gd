extends TestCase

const ON_RAY = {ground_mode = SpawnSource.GROUND_RAYCAST}
const ON_NAVMESH = {ground_mode = SpawnSource.GROUND_NAVMESH}


func setups():
	return BOTH_ENGINES + THREADED


## The positions of a full source.
func _fill(properties, position = Vector3.ZERO, scene = Make.plain_scene()):
	lift_budget()
	var source = add(Make.source(scene, properties.merged({max_alive = 100})), position)
	await until(func(): return source.get_live_count() == source.max_alive)
	equal(source.get_instances().size(), source.max_alive)
	return source.get_instances().map(func(it): return it.global_position)


func _terrain_height(x, z):
	return 0.3 * x + 0.1 * absf(z)


func _is_hole(x, z):
	return x >= 4 and x < 10 and z >= -4 and z < 4


func _terrain():
	var faces = PackedVector3Array()
	for x in range(-20, 20):
		for z in range(-20, 20):
			if not _is_hole(x, z):
				for corner in [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]]:
					faces.append(Vector3(x + corner[0], _terrain_height(x + corner[0], z + corner[1]), z + corner[1]))
	var shape = ConcavePolygonShape3D.new()
	shape.set_faces(faces)
	return Make.node(StaticBody3D.new(), {}, [Make.node(CollisionShape3D.new(), {shape = shape})])


func test_on_slopes_with_holes_and_a_building_every_instance_stands_on_ground():
	add(Make.viewer())
	add(_terrain())
	add(Make.block(Vector3(12, 0.5, 12), Vector3(-8, 9, 0)))
	var positions = await _fill(ON_RAY.merged({scatter_radius = 15.0, max_alive = 300}))
	for at in positions:
		near(at.y, _terrain_height(at.x, at.z), 0.01)
		check(not _is_hole(at.x, at.z))
	check(positions.any(func(at): return absf(at.x + 8) < 6 and absf(at.z) < 6), "some are under the roof")


func test_each_storey_gets_the_source_that_is_on_it():
	add(Make.viewer())
	for height in [0, 4, 8]:
		add(Make.block(Vector3(20, 0.4, 20), Vector3(0, height - 0.2, 0)))
	for case in [[0.5, 0], [3.0, 4], [5.5, 4], [12.0, 8]]:
		for at in await _fill(ON_RAY.merged({max_alive = 5}), Vector3(0, case[0], 0)):
			near(at.y, case[1], 0.01)


func test_nothing_is_put_inside_a_crate_or_a_csg_pillar():
	add(Make.viewer())
	add(Make.ground())
	add(Make.block(Vector3(4, 3, 4), Vector3(-3, 1.5, 0)))
	add(Make.node(CSGBox3D.new(), {size = Vector3(4, 4, 4), use_collision = true}), Vector3(3, 1, 0))
	for at in await _fill(ON_RAY.merged({scatter_radius = 6.0})):
		var is_covered = absf(absf(at.x) - 3) < 1.9 and absf(at.z) < 1.9
		check(not is_covered or at.y > 2.9, "%s is inside" % at)


func test_the_ray_never_lands_on_an_instance_or_a_viewer():
	add(Make.ground())
	add(Make.block(Vector3.ONE, Vector3(0, 6, 0))).add_to_group("spawn_viewers")
	var crate = Make.scene(Make.solid(StaticBody3D.new(), Vector3(2, 2, 2)))
	var one_by_one = {scatter = SpawnSource.SCATTER_POINT, max_alive = 25, max_requests_per_evaluation = 1}
	for at in await _fill(ON_RAY.merged(one_by_one), Vector3(0, 5, 0), crate):
		near(at.y, 0, 0.01)


func test_only_the_ground_mask_counts_as_ground():
	add(Make.viewer())
	add(Make.ground())
	add(Make.node(Make.ground(-5), {collision_layer = 2}))
	set_setting("placement/ground_collision_mask", 2)
	await frames(2)
	near((await _fill(ON_RAY.merged({max_alive = 1})))[0].y, -5, 0.01)


func test_ring_and_box_scatter_keep_to_their_shapes():
	add(Make.viewer())
	for at in await _fill({scatter_inner_radius = 8.0, scatter_radius = 10.0}):
		near(at.length(), 9, 1.001)
	var box = {scatter = SpawnSource.SCATTER_BOX, scatter_extents = Vector3(10, 0, 1), rotation = Vector3(0, PI / 2, 0)}
	var positions = await _fill(box)
	check_all(positions, func(at): return absf(at.x) <= 1.001 and absf(at.z) <= 10.001)
	check(positions.any(func(at): return absf(at.z) > 5), "the box turns with the source")


func test_path_scatter_follows_the_path():
	add(Make.viewer())
	var path = add(Make.node(Path3D.new(), {curve = Curve3D.new()}), Vector3(0, 3, 10))
	path.curve.add_point(Vector3(-20, 0, 0))
	path.curve.add_point(Vector3(20, 0, 0))
	var positions = await _fill({scatter = SpawnSource.SCATTER_PATH, scatter_path = path, scatter_inner_radius = 1.0})
	for at in positions:
		check(absf(at.x) <= 20.001 and is_equal_approx(at.y, 3) and absf(absf(at.z - 10) - 1.5) <= 0.501, str(at))
	check(
		(
			positions.any(func(at): return at.x < -10 and at.z < 10)
			and positions.any(func(at): return at.x > 10 and at.z > 10)
		)
	)


func test_clearance_keeps_spawns_from_bodies_and_from_each_other():
	add(Make.viewer())
	add(Make.ground())
	add(Make.block(Vector3(1, 6, 40), Vector3(0, 3, 0)))
	var pebble = Make.scene(Make.solid(CharacterBody3D.new(), Vector3.ONE * 0.02))
	var positions = await _fill(
		ON_RAY.merged({scatter_radius = 12.0, clearance_radius = 2.0, max_alive = 30}), Vector3.ZERO, pebble
	)
	for index in positions.size():
		check(absf(positions[index].x) > 2.4 or positions[index].y > 5.9, "beside the wall or on it")
		for other in positions.slice(0, index):
			check(other.distance_to(positions[index]) > 1.9)


func test_spawns_keep_away_from_viewers_and_out_of_view():
	var camera = add(Camera3D.new())
	for at in await _fill({scatter_radius = 20.0, min_viewer_distance = 10.0, avoid_view = true}):
		check(at.length() >= 10 and not camera.is_position_in_frustum(at))


func test_the_view_is_checked_again_at_the_moment_of_spawning():
	var camera = add(Camera3D.new())
	SpawnBudget.set_budget(0)
	var source = add(Make.source(Make.plain_scene(), {scatter_radius = 20.0, avoid_view = true}))
	await frames(5)
	camera.rotate_y(PI)
	SpawnBudget.set_budget(4)
	await until(func(): return source.get_live_count() == 24)
	check_all(source.get_instances(), func(it): return not camera.is_position_in_frustum(it.position))


func test_points_beyond_the_despawn_ring_are_drawn_again():
	add(Make.viewer())
	var positions = await _fill({scatter_radius = 80.0})
	await frames(5)
	check_all(positions, func(at): return at.length() <= 60)
	equal(gained("spawned"), 100)


func test_a_source_waits_for_a_navmesh_far_from_the_origin():
	var centre = Vector3(500, 20, -300)
	add(Make.viewer(centre))
	add(Make.ground(17, 2000))
	add(Make.navmesh_region(4, 2.0, centre))
	for at in await _fill(ON_NAVMESH.merged({scatter_radius = 9.0, navmesh_max_distance = 4.0}), centre):
		check(absf(at.x - centre.x) <= 4.001 and absf(at.z - centre.z) <= 4.001 and is_equal_approx(at.y, 20), str(at))


func test_a_swapped_navmesh_is_never_answered_from_the_old_one():
	add(Make.viewer())
	var old = add(Make.navmesh_region(10, 2.0))
	await _fill(ON_NAVMESH.merged({max_alive = 1}))
	old.free()
	add(Make.navmesh_region(10, 2.0, Vector3(0, 2, 0)))
	for at in await _fill(ON_NAVMESH):
		near(at.y, 2, 0.001)


func test_the_navmesh_mode_falls_back_to_the_ray():
	add(Make.viewer())
	add(Make.ground(-4))
	for at in await _fill(ON_NAVMESH):
		near(at.y, -4, 0.01)


## One query on this mesh costs far more than the 0.05 ms allowed, on any machine.
func test_fifty_sources_on_a_large_navmesh_get_one_query_a_frame():
	add(Make.viewer())
	var region = add(Make.navmesh_region(142, 1.0))
	while NavigationServer3D.region_get_bounds(region.get_rid()).size == Vector3.ZERO:
		await frames()
	SpawnBudget.set_budget(100, -1, 0.05)
	var scene = Make.plain_scene()
	for index in 50:
		add(Make.source(scene, ON_NAVMESH.merged({max_alive = 2})), Vector3(index * 0.5, 0, 0))
	await frames(20)
	check(SpawnBudget.get_stats().time_slice_hit)
	var placed = SpawnBudget.get_population()
	check(placed in range(1, 21), "%d placed in 20 frames" % placed)
	await until(func(): return SpawnBudget.get_population() == 100)


func test_a_source_that_cannot_place_backs_off_and_recovers():
	add(Make.viewer())
	var source = add(Make.source(Make.plain_scene(), ON_RAY))
	await seconds(3)
	var asked = gained("accepted")
	await seconds(10)
	check(gained("accepted") - asked <= 10, "at most one try a second")
	add(Make.ground())
	await until(func(): return source.get_live_count() == 24, 90)
