extends TestCase
## Runs in 2D too. Curving projectiles among balls that move, against the plain arithmetic of who came how near.

const PIXELS_PER_METRE = 32.0
const TICKS = 45
## An outcome that hangs on less than this, in metres, may go either way.
const DOUBT = 0.012

var _random = RandomNumberGenerator.new()


func setups():
	return BOTH_ENGINES


func _flat(reach):
	var point = Vector2(_random.randf_range(-1, 1), _random.randf_range(-1, 1)) * reach
	return Vector3.RIGHT * point.x + (Vector3.UP if metre > 1 else Vector3(0, 0, 1)) * point.y


func _ball(kind, radius):
	var shape = Make.node(ClassDB.instantiate("CircleShape2D" if metre > 1 else "SphereShape3D"), {radius = radius})
	var properties = {collision_layer = 2, collision_mask = 0, position = _flat(9)}
	return add(Make.node(kind.new(), properties, [Make.node(CollisionShape3D.new(), {shape = shape})]))


## Where a query finds it.
func _place_of(victim, crowd):
	if victim is int:
		return crowd.get_member_position(victim)
	if victim is Area3D:
		return PhysicsServer3D.area_get_transform(victim.get_rid()).origin
	return PhysicsServer3D.body_get_state(victim.get_rid(), PhysicsServer3D.BODY_STATE_TRANSFORM).origin


func _least_gap(path, other):
	var least = INF
	for tick in range(1, path.size()):
		var from = path[tick - 1] - other[tick - 1]
		var way = path[tick] - other[tick] - from
		least = minf(least, (from + way * clampf(-from.dot(way) / maxf(way.length_squared(), 1e-9), 0, 1)).length())
	return least


func _play(seed_number):
	_random.seed = seed_number
	var size = 0.35 * metre
	var rules = {turn_rate = _random.randf_range(-2, 2), acceleration = _random.randf_range(-9, 9) * metre}
	var combat = {radius = [0, 0.1, 0.25][seed_number % 3] * metre, graze_radius = 0.4 * metre, pierce_count = 99}
	var gun = add(
		Make.node(SweptProjectiles.new(), rules.merged(combat).merged({collide_with_areas = true, collision_mask = 3}))
	)
	var ghost = add(Make.node(SweptProjectiles.new(), rules.merged({collision_mask = 0})))
	var crowd = add(Make.node(SpawnBudgetCrowd.new(), {behavior = 3, radius = size, wall_mask = 0}))
	var victims = [CharacterBody3D, Area3D, CharacterBody3D, Area3D, StaticBody3D].map(_ball.bind(size))
	victims += [crowd.add_member(_flat(9)), crowd.add_member(_flat(9))]
	var hits = record(gun.hit)
	var grazes = record(gun.grazed)
	var paths = {}
	for shot in 150:
		var velocity = _flat([0, 3, 40][shot % 3])
		paths[gun.fire(Vector3.RIGHT * 999, velocity)] = []
		ghost.fire(Vector3.RIGHT * 999, velocity)
	await frames(4)
	# Brought in only now, because one that has just been fired meets the others where they stand.
	for id in paths:
		paths[id].append(_flat(10))
		[gun, ghost].map(func(it): it.set_projectile_position(id, paths[id][0]))
	var ways = await _move_all(victims, crowd, ghost, paths)
	for id in paths:
		var gaps = ways.map(func(way): return _least_gap(paths[id], way) - size - gun.radius)
		var struck = hits.filter(func(it): return it[0].id == id)
		struck = struck.map(func(it): return it[0].member if it[0].member else it[0].collider)
		for index in victims.size():
			var count = struck.filter(func(it): return is_same(it, victims[index])).size()
			_compare(count, gaps[index], "seed %d: hits of %d on %s" % [seed_number, id, victims[index]])
		var graze_count = grazes.filter(func(it): return it[0] == id).size()
		_compare(graze_count, gaps.min() - gun.graze_radius, "seed %d: grazes of %d" % [seed_number, id])
	check(hits.size() > 3 and grazes.size() > 3, "seed %d: %d hits" % [seed_number, hits.size()])
	([gun, ghost, crowd] + victims.slice(0, 5)).map(func(node): node.free())


## Each changes its way now and then, from a crawl to a dash. Returns where each was after each tick.
func _move_all(victims, crowd, ghost, paths):
	var ways = victims.map(func(victim): return [_place_of(victim, crowd)])
	var steps = victims.map(func(_victim): return Vector3.ZERO)
	for tick in TICKS:
		for index in victims.size():
			if _random.randf() < 0.2:
				steps[index] = _flat([0.02, 0.2, 1.5][_random.randi() % 3])
			if victims[index] is int:
				crowd.set_member_velocity(victims[index], steps[index] * 60)
			elif not victims[index] is StaticBody3D:
				victims[index].position += steps[index]
		await get_tree().physics_frame
		var places = victims.map(_place_of.bind(crowd))
		await get_tree().process_frame
		for index in victims.size():
			ways[index].append(_place_of(victims[index], crowd) if victims[index] is int else places[index])
		for id in paths:
			paths[id].append(ghost.get_projectile_position(id))
	return ways


func _compare(count, gap, what):
	if absf(gap) > DOUBT * metre:
		equal(count, int(gap < 0), "%s, at a gap of %.3f" % [what, gap])


func test_hits_and_grazes_are_those_of_a_brute_force_sweep():
	for seed_number in Arguments.seeds(3, 12, 600):
		await _play(seed_number)
