extends TestCase


func setups():
	return BOTH_ENGINES


func _shape(shape, position = Vector3.ZERO):
	return Make.node(CollisionShape3D.new(), {shape = shape, position = position})


func _walls_in_one_mesh():
	var faces = PackedVector3Array()
	for x in [10, 20, 30]:
		faces.append_array(Make.at(Vector3.RIGHT * x) * BoxMesh.new().get_faces())
	return [_shape(Make.node(ConcavePolygonShape3D.new(), {data = faces}))]


func _walls():
	return [10, 20, 30].map(func(x): return _shape(BoxShape3D.new(), Vector3.RIGHT * x))


func _hits_on(target, properties, speed):
	var gun = add(Make.node(SweptProjectiles.new(), properties))
	var hits = record(gun.hit)
	add(target)
	await frames(3)
	gun.fire(Vector3(0, 0.1, 0.2), Vector3.RIGHT * speed)
	await frames(60)
	target.free()
	gun.free()
	return hits.map(func(it): return floori(it[0].position.x + 0.75))


func test_piercing_counts_the_surfaces_of_a_level_and_an_enemy_once():
	for speed in [40, 4000]:
		for radius in [0, 0.2]:
			var gun = {pierce_count = 1, radius = radius}
			for shapes in [_walls(), _walls_in_one_mesh()]:
				equal(await _hits_on(Make.node(StaticBody3D.new(), {}, shapes), gun, speed), [10, 20], str(gun, speed))
			equal(await _hits_on(Make.node(CharacterBody3D.new(), {}, _walls()), gun, speed), [10])


func test_nothing_bounces_out_of_a_room_through_an_edge_or_a_corner():
	var room = Make.node(BoxMesh.new(), {size = Vector3.ONE * 10, flip_faces = true})
	add(Make.node(StaticBody3D.new(), {}, [_shape(room.create_trimesh_shape())]))
	var gun = add(Make.node(SweptProjectiles.new(), {bounce_count = 100, bounciness = 1}))
	await frames(3)
	var ids = range(27).map(
		func(it): return gun.fire(Vector3.ZERO, Vector3(it % 3 - 1, it / 3 % 3 - 1, it / 9 - 1) * 23)
	)
	await seconds(2)
	# One that has ended reads as being at the origin, which is inside the room.
	check_all(ids, gun.is_flying)
	check_all(ids.map(gun.get_projectile_position), room.get_aabb().grow(0.1).has_point)


func test_a_fast_target_meets_the_shots_that_it_closes_on_or_crosses():
	for way in [[Vector3.LEFT, 300], [Vector3.BACK, 0.01]]:
		var free = {gravity_scale = 0, linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE, linear_velocity = way[0] * 150}
		var craft = add(Make.solid(RigidBody3D.new(), Vector3.ONE, free), way[0] * -100)
		var gun = add(SweptProjectiles.new())
		var hits = record(gun.hit)
		await frames(2)
		for index in 30:
			gun.fire(way[0] * 0.15 * index, Vector3.RIGHT * way[1])
		await seconds(1)
		equal(hits.size(), 30, str(way))
		craft.free()


func test_a_trail_outlives_its_hit_and_the_next_shot_has_all_its_parts():
	add(Make.block(Vector3.ONE, Vector3.RIGHT * 5))
	var rocket = Make.scene(Make.node(MeshInstance3D.new(), {}, [CPUParticles3D.new()]))
	var gun = add(Make.node(SweptProjectiles.new(), {visual_scene = rocket, capacity = 1}))
	var shown = func():
		var trails = gun.find_children("*", "CPUParticles3D", true, false).filter(func(it): return it.can_process())
		return trails.map(func(it): return [it.is_visible_in_tree(), it.emitting, it.get_parent().layers])
	for shot in 2:
		await frames(3)
		gun.fire(Vector3.ZERO, Vector3.RIGHT * 20)
		await frames(5)
		equal(shown.call(), [[true, true, 1]])
		await seconds(0.8)
		equal(shown.call(), [[true, false, 0]])
		await seconds(0.6)
		equal(shown.call(), [])
