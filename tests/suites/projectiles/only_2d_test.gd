extends TestCase

var _random = RandomNumberGenerator.new()


func setups():
	return HEADLESS + ["threaded-godot", "release-godot"]


func new_level():
	return Node2D.new()


func _hits_of(origin, velocity, properties = {}):
	var gun = add(Make.node(SweptProjectiles2D.new(), properties.merged({lifetime = 1.0})))
	var hits = record(gun.hit)
	gun.fire(origin, velocity)
	await seconds(1.1)
	return hits.map(func(it): return it[0])


func _vector(reach):
	return Vector2(_random.randf_range(-1, 1), _random.randf_range(-1, 1)) * reach


func test_no_speed_tunnels_through_tiles_or_a_thin_wall():
	var segment = Make.node(CollisionShape2D.new(), {shape = Make.node(SegmentShape2D.new(), {b = Vector2(0, 99)})})
	for wall in [MakeOnly2D.tiles({Rect2i(0, 0, 1, 3): MakeOnly2D.WALL}), Make.node(StaticBody2D.new(), {}, [segment])]:
		add(wall)
		await frames(2)
		for radius in [0, 6]:
			for speed in [150, 5000, 300000]:
				var hits = await _hits_of(Vector2(-100, 40), Vector2(speed, 0), {radius = radius})
				equal(hits.map(func(it): return it.collider), [wall])
				near(hits[0].position, Vector2(0, 40), 0.5)
				near(hits[0].normal, Vector2.LEFT, 0.01)
		wall.free()


func test_a_one_way_platform_stops_only_what_comes_from_above():
	add(MakeOnly2D.tiles({Rect2i(-2, -4, 4, 1): MakeOnly2D.WALL}))
	var moving = Make.node(
		AnimatableBody2D.new(),
		{position = Vector2(0, 16)},
		[MakeOnly2D.shape(Vector2(128, 32), {one_way_collision = true})]
	)
	var ledges = [
		MakeOnly2D.tiles({Rect2i(-2, 0, 4, 1): MakeOnly2D.LEDGE, Rect2i(-2, -2, 4, 1): MakeOnly2D.WALL}), moving
	]
	for ledge in ledges:
		add(ledge)
		await frames(2)
		var ceiling = -96 if ledge == moving else -32
		for radius in [0, 4]:
			for speed in [300, 30000]:
				var ys = []
				for shot in [
					[Vector2(9, 90), Vector2.UP], [Vector2(9, -20), Vector2.DOWN], [Vector2(-99, 16), Vector2.RIGHT]
				]:
					ys.append(
						(await _hits_of(shot[0], shot[1] * speed, {radius = radius})).map(
							func(it): return roundi(it.position.y)
						)
					)
				equal(ys, [[ceiling], [0], []], str(ledge, radius, speed))
		ledge.free()


func test_homing_stays_in_the_plane_and_scenes_face_their_way():
	var gun = add(
		Make.node(
			SweptProjectiles2D.new(), {visual_scene = Make.scene(Sprite2D.new()), impact_scene = Make2D.plain_scene()}
		)
	)
	var id = gun.fire(Vector2.ZERO, Vector2(200, 0))
	gun.set_projectile_target(id, add(MakeOnly2D.block(Vector2(10, 900), Vector2(-200, 0))), 6.0)
	await frames(20)
	near(gun.get_projectile_velocity(id).length(), 200, 0.01)
	var shown = gun.find_children("*", "Sprite2D", true, false).filter(func(it): return it.visible)
	near(shown[0].global_rotation, gun.get_projectile_velocity(id).angle(), 0.11)
	near(-(await SpawnBudget.spawned_2d)[0].global_transform.y, Vector2.RIGHT, 0.001)


func test_nothing_bounces_out_of_a_tiled_room():
	add(
		MakeOnly2D.tiles(
			{Rect2i(-4, -4, 8, 1): 1, Rect2i(-4, 3, 8, 1): 1, Rect2i(-4, -4, 1, 8): 1, Rect2i(3, -4, 1, 8): 1}
		)
	)
	await frames(2)
	for radius in [0, 3]:
		var gun = add(Make.node(SweptProjectiles2D.new(), {bounce_count = 9999, bounciness = 1, radius = radius}))
		var ids = range(40).map(func(index): return gun.fire(Vector2.ZERO, Vector2.from_angle(index * TAU / 40) * 3000))
		await seconds(1)
		var room = Rect2(-96, -96, 192, 192).grow(0.01)
		check_all(ids, func(id): return gun.is_flying(id) and room.has_point(gun.get_projectile_position(id)))


func test_the_shortcut_gives_exactly_the_hits_of_sweeping_each_projectile():
	if is_too_slow():
		return
	_random.seed = 5
	var tiles = add(MakeOnly2D.tiles({Rect2i(-20, -20, 40, 1): 1, Rect2i(-20, -20, 1, 40): 1, Rect2i(-5, 9, 9, 1): 2}))
	var shapes = [CircleShape2D.new(), CapsuleShape2D.new(), RectangleShape2D.new(), SegmentShape2D.new()]
	var bodies = []
	for index in 40:
		var body = ClassDB.instantiate(["StaticBody2D", "CharacterBody2D", "Area2D"][index % 3])
		var shape = Make.node(CollisionShape2D.new(), {shape = shapes[index % 4], position = _vector(20)})
		bodies.append(add(Make.node(body, {rotation = index}, [shape]), _vector(600)))
	for radius in [0, 5]:
		var rules = {lifetime = 0.5, bounce_count = 1, collide_with_areas = true, radius = radius}
		var guns = [true, false].map(
			func(it): return add(Make.node(SweptProjectiles2D.new(), rules.merged({skip_empty_space = it})))
		)
		var hits = guns.map(func(gun): return record(gun.hit))
		var shortcut_ticks = 0
		for frame in 60:
			bodies[_random.randi() % 40].position = _vector(600)
			tiles.set_cell(Vector2i(_vector(15)), 0, Vector2i(MakeOnly2D.WALL, 0))
			var shots = [600, 1500].map(func(reach): return range(80).map(func(_index): return _vector(reach)))
			guns.map(func(gun): gun.fire_many(shots[0], shots[1]))
			await frames()
			shortcut_ticks += int(guns[0].get_swept_count() < guns[1].get_swept_count())
		var plain = hits.map(func(all): return all.map(func(it): return [it[0].id, it[0].position, it[0].normal]))
		check(plain[0] == plain[1] and plain[0].size() > 200, "%d against %d" % [plain[0].size(), plain[1].size()])
		check(shortcut_ticks >= 8, "%d ticks with the shortcut" % shortcut_ticks)
		guns.map(func(gun): gun.free())
