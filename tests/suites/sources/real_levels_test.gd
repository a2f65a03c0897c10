extends TestCase
## Placement, viewers and distance in levels as games build them.


func setups():
	return BOTH_ENGINES


func _trimesh(size, position):
	var shape = Make.node(
		CollisionShape3D.new(), {shape = Make.node(BoxMesh.new(), {size = size}).create_trimesh_shape()}
	)
	return Make.node(StaticBody3D.new(), {position = position}, [shape])


func _filled(properties, position = Vector3.ZERO):
	lift_budget()
	var source = add(Make.source(Make.plain_scene(), properties), position)
	await until(func(): return source.get_live_count() == source.max_alive)
	equal(source.get_instances().size(), source.max_alive)
	return source.get_instances().map(func(it): return it.global_position)


func test_nothing_is_put_inside_a_tall_solid_in_any_mode():
	Make.node(level, {}, [Make.ground(), Make.viewer(), _trimesh(Vector3(10, 300, 40), Vector3(7, 149, 0))])
	add(Make.block(Vector3(10, 300, 40), Vector3(-7, 149, 0)))
	add(Make.navmesh_region(4, 10))
	await frames(5)
	for mode in [SpawnSource.GROUND_NONE, SpawnSource.GROUND_RAYCAST, SpawnSource.GROUND_NAVMESH]:
		var places = await _filled({ground_mode = mode, scatter_radius = 5, max_alive = 60})
		equal(places.filter(func(it): return absf(it.x) > 2.02), [], "mode %d" % mode)


func test_a_source_inside_a_nest_and_one_under_a_far_roof_still_spawn():
	Make.node(level, {}, [Make.ground(), Make.viewer(), Make.block(Vector3.ONE * 8, Vector3.RIGHT * 20)])
	var roof = Make.node(CollisionShape3D.new(), {shape = PlaneMesh.new().create_trimesh_shape()})
	add(Make.node(StaticBody3D.new(), {}, [roof]), Vector3.UP * 80)
	await _filled({}, Vector3.RIGHT * 20)
	await _filled({ground_mode = SpawnSource.GROUND_RAYCAST, scatter = SpawnSource.SCATTER_POINT}, Vector3.DOWN * 0.5)


func test_a_navmesh_point_is_put_on_the_floor_under_the_mesh():
	Make.node(level, {}, [Make.ground(), Make.viewer(), Make.navmesh_region(4, 10, Vector3.UP * 0.5)])
	for place in await _filled({ground_mode = SpawnSource.GROUND_NAVMESH}):
		near(place.y, 0, 0.01)


func test_a_point_moves_with_the_deck_that_it_is_on():
	add(Make.viewer())
	SpawnBudget.max_spawns_per_frame = 1
	for mode in [SpawnSource.GROUND_NONE, SpawnSource.GROUND_RAYCAST]:
		var ship = add(Make.solid(AnimatableBody3D.new(), Vector3(10, 1, 10), {sync_to_physics = false}))
		var source = Make.source(Make.plain_scene(), {ground_mode = mode, spawn_parent = ship, position = Vector3.UP})
		ship.add_child(source)
		for frame in 40:
			ship.position.x += 0.3
			await frames()
		equal(source.get_instances().filter(func(it): return absf(it.position.x) < 2.5).size(), 24)
		ship.free()


func test_a_minimap_an_overlay_and_an_ignored_camera_are_no_viewers():
	add(Camera3D.new(), Vector3.RIGHT * 500)
	var source = add(Make.source(Make.plain_scene()))
	var from_above = {projection = Camera3D.PROJECTION_ORTHOGONAL, rotation_degrees = Vector3.LEFT * 90}
	var cameras = [{cull_mask = 2}, from_above, {}].map(func(it): return Make.node(Camera3D.new(), it))
	cameras[2].add_to_group("spawn_viewers_ignored")
	for camera in cameras:
		add(Make.node(SubViewport.new(), {}, [camera]))
	await frames(5)
	equal(source.get_live_count(), 0)
	cameras[2].remove_from_group("spawn_viewers_ignored")
	await until(func(): return source.get_live_count() > 0)


func test_an_instance_is_where_its_body_is():
	var viewer = add(Make.viewer())
	var scene = Make.scene(Make.node(Node3D.new(), {}, [Make.solid(CharacterBody3D.new())]))
	var instances = range(2).map(func(_index): return SpawnBudget.spawn_now(scene, Transform3D()))
	viewer.position.x = 500
	instances[0].get_child(0).position.x = 500
	await frames(5)
	equal(instances.map(SpawnBudget.is_alive), [true, false])


func test_a_source_that_leaves_and_returns_keeps_its_kills():
	add(Make.viewer())
	var source = add(Make.source(Make.plain_scene(), {max_alive = 5, respawn_delay = -1}))
	await frames(5)
	source.get_instances().slice(0, 3).map(SpawnBudget.release)
	level.remove_child(source)
	await frames(2)
	add(source)
	await frames(5)
	equal(source.get_live_count(), 2)


func test_reaching_jolts_limit_on_bodies_is_said_once():
	var most = ProjectSettings.get_setting("physics/jolt_physics_3d/limits/max_bodies")
	var sensors = range(most / 4 + 1).map(func(index): return Make.node(Area3D.new(), {name = str(index)}))
	var scene = Make.scene(Make.node(Node3D.new(), {process_mode = PROCESS_MODE_DISABLED}, sensors))
	range(5).map(func(_index): SpawnBudget.spawn_now(scene, Transform3D()).free())
	equal(errors.take("Jolt's limit"), [], "one at a time")
	range(5).map(func(_index): SpawnBudget.spawn_now(scene, Transform3D()))
	equal(errors.take("Jolt's limit").size(), int(OS.has_feature("jolt") or Arguments.value("setup") == "jolt"))


func test_a_count_past_the_limit_is_clamped_and_trigger_takes_a_whole_path():
	equal(add(Make.source(Make.plain_scene(), {max_alive = 1 << 62})).max_alive, 1000000)
	var director = add(Make.director({auto_start = false}))
	SpawnBudget.run_command("trigger %s" % director.get_path())
	check(director.is_running())
