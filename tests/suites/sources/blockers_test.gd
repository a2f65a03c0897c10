extends TestCase


func _expect(properties, cause, fix):
	var source = add(Make.source(Make.plain_scene(), properties.merged({name = "Camp"})))
	await frames(3)
	for text in [source.get_blocker(), SpawnBudget.run_command("sources")]:
		contains(text, cause)
		contains(text, fix)
	equal(source.get_live_count(), 0)
	source.free()


func test_each_property_that_stops_a_source_is_named_with_its_fix():
	add(Camera3D.new())
	var outside = Node.new()
	await _expect({entries = []}, "No usable entries", "Add an entry")
	await _expect({enabled = false}, "switched off", "Set enabled")
	await _expect({max_alive = 0}, "max_alive is 0", "Raise")
	await _expect({max_requests_per_evaluation = 0}, "max_requests_per_evaluation is 0", "Raise")
	await _expect({process_mode = PROCESS_MODE_DISABLED}, "cannot process", "process_mode")
	await _expect({position = Vector3(50, 0, 0)}, "50.0 m away", "ring_spawn_in")
	await _expect({ground_mode = SpawnSource.GROUND_RAYCAST}, "No ground", "ground_collision_mask")
	await _expect({scatter = SpawnSource.SCATTER_PATH}, "No path", "scatter_path")
	await _expect({scatter_radius = INF}, "not a finite number", "Correct")
	await _expect({random_scale_range = Vector2(1e30, 1e30)}, "past 10^18", "Correct")
	await _expect({min_viewer_distance = 9.0}, "too near a viewer", "min_viewer_distance")
	await _expect({avoid_view = true, position = Vector3(0, 0, -20)}, "in view", "avoid_view")
	await _expect({scatter_inner_radius = 70.0}, "beyond the despawn ring", "ring_despawn")
	await _expect({spawn_parent = outside}, "No parent", "spawn_parent")
	add(Make.block(Vector3.ONE * 20))
	await _expect({clearance_radius = 1.0}, "No clear space", "clearance_radius")
	outside.free()


func test_each_state_of_the_game_that_stops_a_source_is_named_with_its_fix():
	await _expect({}, "No viewer", "spawn_viewers")
	add(Make.viewer())
	var region = add(NavigationRegion3D.new())
	await _expect({ground_mode = SpawnSource.GROUND_NAVMESH}, "map is not ready", "bake")
	region.free()
	region = add(Make.navmesh_region(2, 1.0, Vector3(90, 0, 0)))
	while NavigationServer3D.region_get_bounds(region.get_rid()).size == Vector3.ZERO:
		await frames()
	await _expect({ground_mode = SpawnSource.GROUND_NAVMESH}, "No navmesh near", "navmesh_max_distance")
	SpawnBudget.set_budget(0)
	await _expect({}, "budget is 0", "max_spawns_per_frame")
	SpawnBudget.enabled = false
	await _expect({}, "SpawnBudget is switched off", "SpawnBudget.enabled")
	SpawnBudget.max_population = 0
	await _expect({}, "max_population reached", "essential")


func test_a_source_that_spawns_or_is_full_has_no_blocker():
	add(Make.viewer())
	var source = Make.source(Make.plain_scene(), {respawn_delay = 5.0})
	contains(source.get_blocker(), "not in the scene tree")
	add(source)
	for frame in 10:
		await frames()
		equal(source.get_blocker(), "")
	SpawnBudget.release(source.get_instances()[0])
	contains(source.get_blocker(), "respawn_delay")
	source.set_multiplayer_authority(2)
	contains(source.get_blocker(), "authority_only")
