extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0

var _gun
var _hits


func setups():
	return BOTH_ENGINES + THREADED + ["release-godot"]


func _arm(properties = {}):
	_gun = add(Make.node(SweptProjectiles.new(), properties), Vector3(7, 8, 9))
	_hits = record(_gun.hit)


func _wall(x, thickness = 0.02):
	return add(Make.block(Vector3(thickness, 8, 8), Vector3(x + thickness / 2, 0, 0)))


## 3D only.
## Walls of 2 cm or none, whose top is at height 0.
func _floors():
	var size = Vector3(8, 0.02, 8)
	var below = {position = Vector3(0, -0.01, 0)}
	var shaped = func(shape):
		return Make.node(StaticBody3D.new(), {}, [Make.node(CollisionShape3D.new(), {shape = shape})])
	var library = MeshLibrary.new()
	library.create_item(0)
	library.set_item_shapes(0, [Make.node(BoxShape3D.new(), {size = size}), Transform3D()])
	var grid = Make.node(GridMap.new(), {mesh_library = library, position = Vector3(-1, -1.01, -1)})
	grid.set_cell_item(Vector3i.ZERO, 0)
	return [
		Make.block(size, below.position),
		shaped.call(Make.node(PlaneMesh.new(), {size = Vector2(8, 8)}).create_trimesh_shape()),
		shaped.call(Make.node(HeightMapShape3D.new(), {map_width = 9, map_depth = 9})),
		Make.node(CSGBox3D.new(), below.merged({size = size, use_collision = true})),
		grid,
		Make.solid(Area3D.new(), size, below),
	]


## 3D only.
func test_no_speed_tunnels_through_any_thin_wall():
	_arm({collide_with_areas = true})
	for wall in _floors():
		add(wall)
		await frames(3)
		for radius in [0.0, 0.05, 0.5]:
			_gun.radius = radius
			_hits.clear()
			for speed in [1, 10, 100, 1000, 10000]:
				for lead in [0.013, 0.05, 0.11]:
					_gun.fire(Vector3(0.3, radius + speed * lead, 0.6), Vector3.DOWN * speed)
			await frames(10)
			equal([_hits.size(), _gun.get_count()], [15, 0], "%s, radius %s" % [wall.get_class(), radius])
			for hit in _hits:
				equal(hit[0].collider, wall)
				near(hit[0].position, Vector3(0.3, 0, 0.6), 0.03, "%s, radius %s" % [wall.get_class(), radius])
				near(hit[0].normal, Vector3.UP, 0.06)
		wall.free()


## 3D only.
func test_an_arc_lands_where_the_formula_says():
	_arm({gravity = Vector3(0, -9.8, 0), drag = 0.1})
	add(Make.ground(0, 200))
	var at = Vector3(0, 1, 0)
	var velocity = Vector3(20, 15, 0)
	_gun.fire(at, velocity)
	while at.y > 0:
		velocity = (velocity + _gun.gravity / 60) * exp(-0.1 / 60)
		at += velocity / 60
	await _gun.hit
	near(_hits[0][0].position, at - velocity * at.y / velocity.y, 0.005)
	near(_hits[0][0].velocity, velocity, 0.001)


func test_piercing_hits_each_collider_once_in_order_and_then_bounces():
	var walls = [2, 4, 6, 8].map(_wall.bind(1.0))
	for speed in [10, 6000]:
		_arm({pierce_count = 2, bounce_count = 1, bounciness = 0.5})
		var id = _gun.fire(Vector3.ZERO, Vector3.RIGHT * speed)
		_gun.set_projectile_data(id, {"damage": 3})
		await seconds(2)
		equal(
			_hits.map(func(it): return [it[0].collider, it[0].id, it[0].data.damage]),
			range(3).map(func(it): return [walls[it], id, 3])
		)
		near(_gun.get_projectile_velocity(id), Vector3.LEFT * speed / 2, 0.01)
		near(_gun.get_projectile_position(id).x, (6 - (2 - 6.0 / speed) * speed / 2) * metre, 0.05)


func test_bounces_between_two_walls_are_counted_and_slow_it():
	_arm({bounce_count = 3, bounciness = 0.5})
	_wall(1)
	_wall(-1.02)
	_gun.fire(Vector3.ZERO, Vector3.RIGHT * 800)
	await frames(5)
	equal(
		_hits.map(func(it): return [roundi(it[0].position.x / metre), roundi(it[0].velocity.x / metre)]),
		[[1, 800], [-1, -400], [1, 200], [-1, -100]]
	)
	equal(_gun.get_count(), 0)


## 3D only.
func test_homing_turns_at_its_rate_until_that_life_of_the_target_ends():
	_arm()
	var scene = Make.plain_scene()
	var target = SpawnBudget.spawn_now(scene, Make.at(Vector3(0, 0, 1000)))
	var id = _gun.fire(Vector3.ZERO, Vector3.RIGHT * 10)
	_gun.set_projectile_target(id, target, 1.0)
	await frames(30)
	var turned = Vector3(cos(0.5), 0, sin(0.5)) * 10
	near(_gun.get_projectile_velocity(id), turned, 0.001)
	SpawnBudget.release(target)
	await frames(2)
	equal(SpawnBudget.spawn_now(scene, Make.at(Vector3(0, 0, 1000))), target)
	await frames(10)
	near(_gun.get_projectile_velocity(id), turned, 0.001)


func test_lifetime_ends_it_and_a_pause_or_time_scale_0_holds_it():
	_arm({lifetime = 0.5})
	var expired = record(_gun.expired)
	var id = _gun.fire(Vector3.ZERO, Vector3.RIGHT * 60)
	await frames(10)
	get_tree().paused = true
	Engine.time_scale = 0
	await frames(10)
	get_tree().paused = false
	await frames(10)
	near(_gun.get_projectile_position(id), Vector3(10, 0, 0), 0.001)
	Engine.time_scale = 1
	await frames(19)
	equal([expired, SpawnBudget.get_stats().projectiles], [[], 1])
	await frames()
	equal([expired, _gun.is_flying(id)], [[[id]], false])


func test_at_capacity_the_oldest_is_recycled_or_the_newest_refused():
	_arm({capacity = 3})
	var ids = range(5).map(func(_index): return _gun.fire(Vector3.ZERO, Vector3.ONE))
	equal(ids.map(_gun.is_flying), [false, false, true, true, true])
	_gun.when_full = SweptProjectiles.FULL_REFUSE
	_gun.cancel(ids[3])
	var more = _gun.fire_many([Vector3.ZERO, Vector3.ZERO], [Vector3.ONE, Vector3.ONE])
	equal(
		[more[0] in ids, more[0] > 0, more[1], _gun.get_recycled_count(), _gun.get_refused_count()],
		[false, true, 0, 2, 1]
	)


func test_two_that_reach_a_one_hit_enemy_in_one_tick_kill_it_once_and_the_shooter_is_spared():
	_arm()
	var shooter = add(Make.node(Node3D.new(), {}, [Make.block(Vector3.ONE)]))
	var enemy = SpawnBudget.spawn_now(Make.scene(Make.solid(StaticBody3D.new())), Make.at(Vector3(3, 0, 0)))
	var wall = _wall(5)
	_gun.hit.connect(func(hit): SpawnBudget.release(hit.collider))
	for index in 2:
		_gun.fire_from(shooter, Vector3.ZERO, Vector3.RIGHT * 600)
	await frames(3)
	equal(_hits.map(func(it): return [it[0].collider, it[0].shooter]), [[enemy, shooter], [wall, shooter]])


## 3D only.
func test_one_fired_inside_a_collider_hits_it_against_its_velocity():
	var block = add(Make.block(Vector3.ONE * 4))
	await frames(2)
	for radius in [0.0, 0.3]:
		_arm({radius = radius})
		_gun.fire(Vector3(0.5, 0, 0), Vector3.BACK * 5)
		await frames(2)
		equal(_hits.map(func(it): return [it[0].collider, it[0].normal]), [[block, Vector3.FORWARD]])


func _call_everything(id):
	_gun.set_projectile_data(id, 1)
	_gun.set_projectile_target(id, level, NAN)
	_gun.set_projectile_velocity(id, Vector3.UP)
	return [
		_gun.get_projectile_position(id),
		_gun.get_projectile_velocity(id),
		_gun.get_projectile_data(id),
		_gun.cancel(id)
	]


func test_every_call_is_safe_from_a_handler_and_with_a_stale_id_or_nan():
	_wall(1)
	var fire = func(_hit): _gun.fire(Vector3(0, 50, 0), Vector3.UP)
	var shrink = func(_hit): _gun.capacity = 0
	for action in [
		fire, func(hit): _call_everything(hit.id), shrink, func(_hit): _gun.clear(), func(_hit): _gun.queue_free()
	]:
		_arm({capacity = 4, pierce_count = 1})
		_gun.hit.connect(action)
		range(4).map(func(_index): _gun.fire(Vector3.ZERO, Vector3.RIGHT * 100))
		await frames(3)
		check(_hits.size() > 0)
	_arm({name = "Gun"})
	for id in [0, -1, 1, 1 << 62, _hits.hash()]:
		equal(_call_everything(id), [Vector3.ZERO, Vector3.ZERO, null, false])
	equal([_gun.fire(Vector3(NAN, 0, 0), Vector3.ONE), _gun.fire_from(null, Vector3.ZERO, Vector3.INF)], [0, 0])
	_gun.set_projectile_velocity(_gun.fire(Vector3.ZERO, Vector3.UP), Vector3(NAN, 0, 0))
	equal(_gun.fire_many([Vector3.ZERO], []), PackedInt64Array())
	_gun.capacity = 1 << 40
	for text in [
		"origin and velocity must be finite", "a velocity must be finite", "as many velocities", "capacity must be"
	]:
		contains(expect_message(text), 'SweptProjectiles "Gun"')


## 3D only.
func test_visuals_follow_from_the_pool_and_impacts_are_spawned_along_the_normal():
	_arm({visual_scene = Make.scene(MeshInstance3D.new()), impact_scene = Make.plain_scene(), impact_lifetime = 0.5})
	_wall(10)
	await frames(70)
	var allocations = gained("new_allocations")
	var impacts = record(SpawnBudget.spawned)
	var shown = func():
		return _gun.find_children("*", "MeshInstance3D", true, false).filter(func(it): return it.visible)
	var id = _gun.fire(Vector3.ZERO, Vector3.RIGHT * 60)
	await frames(5)
	equal([shown.call().size(), SpawnBudget.get_population(), gained("new_allocations")], [1, 0, allocations])
	near(
		shown.call()[0].global_position,
		_gun.get_projectile_position(id),
		2.001,
		"drawn before this tick, and between two"
	)
	await frames(10)
	equal([shown.call(), impacts.size()], [[], 1])
	near(impacts[0][0].global_basis.y, Vector3.LEFT, 0.001)
	await frames(30)
	equal(SpawnBudget.get_population(), 0)
