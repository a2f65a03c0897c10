extends TestCase
## Two nodes fire the same shots into one changing world. One sweeps every projectile, and the other takes the shortcut.

const SHOTS_PER_FRAME = 60

var _random = RandomNumberGenerator.new()
var _colliders = []


func setups():
	return BOTH_ENGINES


func _vector(reach):
	return Vector3(_random.randf_range(-1, 1), _random.randf_range(-1, 1), _random.randf_range(-1, 1)) * reach


func _shape():
	var size = _random.randf_range(0.3, 3.0)
	var shapes = [
		Make.node(BoxShape3D.new(), {size = _vector(4).abs() + Vector3.ONE * 0.05}),
		Make.node(SphereShape3D.new(), {radius = size}),
		Make.node(CapsuleShape3D.new(), {radius = size / 2, height = size * 2}),
		Make.node(CylinderShape3D.new(), {radius = size}),
		Make.node(ConvexPolygonShape3D.new(), {points = range(8).map(func(_index): return _vector(3))}),
	]
	return shapes[_random.randi() % shapes.size()]


func _add_collider():
	var kinds = ["StaticBody3D", "CharacterBody3D", "RigidBody3D", "Area3D"]
	var shape = Make.node(CollisionShape3D.new(), {shape = _shape(), position = _vector(2)})
	var properties = {rotation = _vector(3), collision_layer = 1 + _random.randi() % 3, collision_mask = 0}
	_colliders.append(add(Make.node(ClassDB.instantiate(kinds[_random.randi() % 4]), properties, [shape]), _vector(25)))


func _change_something():
	var collider = _colliders[_random.randi() % _colliders.size()]
	match _random.randi() % 6:
		0:
			_add_collider()
		1:
			_colliders.erase(collider)
			collider.free()
			_add_collider()
		2:
			collider.get_child(0).shape = _shape()
		3:
			collider.get_child(0).shape.set("radius", _random.randf_range(0.3, 5.0))
		4:
			collider.collision_layer ^= 1
		5:
			collider.position = _vector(25)


## One-sided, and facing any way.
func _add_terrain():
	var mesh = Make.node(PlaneMesh.new(), {size = Vector2(40, 40), subdivide_width = 2}).create_trimesh_shape()
	var shape = mesh if _random.randi() % 4 else Make.node(HeightMapShape3D.new(), {map_width = 32, map_depth = 32})
	var body = Make.node(
		StaticBody3D.new(), {rotation = _vector(3)}, [Make.node(CollisionShape3D.new(), {shape = shape})]
	)
	return add(body, _vector(10))


func _play(seed_number):
	_random.seed = seed_number
	range(30).map(func(_index): _add_collider())
	var properties = {
		lifetime = 0.5, pierce_count = seed_number % 2, bounce_count = 1, collide_with_areas = seed_number % 3 > 0
	}
	properties.merge({radius = 0.3 if seed_number % 4 == 3 else 0.0, gravity = Vector3.DOWN * 9})
	var guns = [true, false].map(
		func(skips): return add(Make.node(SweptProjectiles.new(), properties.merged({skip_empty_space = skips})))
	)
	var hits = guns.map(func(gun): return record(gun.hit))
	var shortcut_ticks = 0
	for frame in 60:
		if frame == 52:
			_colliders.append(_add_terrain())
		elif frame < 52:
			range(3).map(func(_index): _change_something())
		var origins = range(SHOTS_PER_FRAME).map(func(_index): return _vector(25))
		var velocities = range(SHOTS_PER_FRAME).map(func(_index): return _vector(60))
		guns.map(func(gun): gun.fire_many(origins, velocities))
		await frames()
		shortcut_ticks += int(guns[0].get_swept_count() < guns[1].get_swept_count())
	var plain = hits.map(
		func(all): return all.map(func(it): return [it[0].id, it[0].position, it[0].normal, it[0].shape])
	)
	check(plain[0] == plain[1], "seed %d: %d hits against %d" % [seed_number, plain[0].size(), plain[1].size()])
	check(
		plain[1].size() > 50 and shortcut_ticks >= 8,
		"%d hits, %d ticks with the shortcut" % [plain[1].size(), shortcut_ticks]
	)
	(guns + _colliders).map(func(node): node.free())
	_colliders.clear()


func test_the_shortcut_gives_exactly_the_hits_of_sweeping_each_projectile():
	for seed_number in Arguments.by_effort(4, 16, 16):
		await _play(seed_number)
