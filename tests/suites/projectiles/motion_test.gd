extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0

var _gun
var _hits


func setups():
	return BOTH_ENGINES


func _arm(properties = {}):
	_gun = add(Make.node(SweptProjectiles.new(), properties))
	_hits = record(_gun.hit)


func _victims():
	return _hits.map(func(it): return it[0].member if it[0].member else it[0].collider)


func _crowd(properties = {}):
	return add(Make.node(SpawnBudgetCrowd.new(), properties.merged({behavior = SpawnBudgetCrowd.BEHAVIOR_MANUAL})))


func _curve(points):
	var curve = Make.node(Curve.new(), {max_value = 4})
	points.map(func(point): curve.add_point(point, 0, 0, Curve.TANGENT_LINEAR, Curve.TANGENT_LINEAR))
	return curve


func test_one_in_flight_keeps_every_property_that_it_was_fired_with():
	var near_wall = add(Make.block(Vector3.ONE, Vector3(5, 0, 0)))
	var far_wall = add(Make.block(Vector3.ONE, Vector3(9, 0, 0)))
	add(Make.block(Vector3.ONE, Vector3(3, 1.5, 0)))
	var changes = {lifetime = 0.1, radius = 2 * metre, gravity = Vector3.DOWN * 9, drag = 9, acceleration = -99 * metre}
	changes.merge({max_speed = 0.1, min_speed = 99 * metre, turn_rate = 3, homing_rate = 9, graze_radius = 3 * metre})
	changes.merge({damage = 9, pierce_count = 0, bounce_count = 3, collision_mask = 0, collide_with_bodies = false})
	changes.speed_curve = _curve([Vector2.ZERO])
	for property in changes:
		_arm({pierce_count = 1, damage = 2})
		var grazes = record(_gun.grazed)
		_gun.fire(Vector3.ZERO, Vector3.RIGHT * 30)
		_gun.set(property, changes[property])
		await frames(14)
		equal(_victims(), [near_wall], property)
		await frames(5)
		equal([_victims(), _hits[0][0].damage, grazes, _gun.get_count()], [[near_wall, far_wall], 2.0, [], 0], property)


func test_it_accelerates_within_its_limits_and_may_come_back():
	for case in [[8, 0, 6, 2 + 3, 6], [-8, 0, 0, 0.25, 0], [-8, -2, 0, -1, -2], [0, 4, 0, 4, 4]]:
		_arm({acceleration = case[0] * metre, min_speed = case[1] * metre, max_speed = case[2] * metre})
		var id = _gun.fire(Vector3.ZERO, Vector3.RIGHT * 2)
		await seconds(1)
		near(_gun.get_projectile_position(id), Vector3.RIGHT * case[3], 0.001, str(case))
		near(_gun.get_projectile_velocity(id), Vector3.RIGHT * case[4], 0.001, str(case))


func test_it_turns_as_a_node_does_and_follows_its_curve_as_that_was():
	_arm({turn_rate = PI / 2})
	var id = _gun.fire(Vector3.ZERO, Vector3.RIGHT * PI)
	var turned = add(Node3D.new())
	turned.set("rotation", PI / 2 if metre > 1 else Vector3.UP * PI / 2)
	await seconds(1)
	near(_gun.get_projectile_velocity(id), turned.transform * (Vector3.RIGHT * PI), 0.001)
	near(_gun.get_projectile_position(id), Vector3.RIGHT * 2 + turned.transform * (Vector3.RIGHT * 2), 0.001)

	_arm({lifetime = 2, speed_curve = _curve([Vector2(0, 2), Vector2(1, 0)])})
	var early = _gun.fire(Vector3.ZERO, Vector3.RIGHT * 4)
	_gun.speed_curve.set_point_value(1, 2)
	var late = _gun.fire(Vector3.ZERO, Vector3.RIGHT * 4)
	await seconds(1)
	near(_gun.get_projectile_position(early), Vector3.RIGHT * 6, 0.01)
	near(_gun.get_projectile_velocity(early), Vector3.RIGHT * 4, 0.01)
	near(_gun.get_projectile_position(late), Vector3.RIGHT * 8, 0.01)


func test_one_that_stands_still_hits_whatever_comes_onto_it_however_it_was_stopped():
	for way in ["velocity", "time_scale", "acceleration"]:
		for kind in [CharacterBody3D, Area3D, StaticBody3D]:
			_arm({collide_with_areas = true, acceleration = -999 * metre if way == "acceleration" else 0})
			_gun.time_scale = 0 if way == "time_scale" else 1
			var id = _gun.fire(Vector3.ZERO, Vector3.LEFT)
			_gun.set_projectile_velocity(id, Vector3.ZERO if way == "velocity" else Vector3.LEFT)
			var walker = add(Make.solid(kind.new()), Vector3(1.04, 0, 0))
			for tick in 12:
				await get_tree().physics_frame
				walker.position += Vector3.LEFT * 0.1
			await frames(2)
			equal(_victims(), [walker], str(way, walker))
			walker.free()
			_gun.free()


func test_a_dash_of_one_tick_meets_those_on_its_way_and_a_teleport_none():
	for kind in [CharacterBody3D, Area3D, AnimatableBody3D]:
		for length in [3.0, 30.0]:
			_arm({collide_with_areas = true})
			var ship = add(Make.solid(kind.new(), Vector3.ONE * 0.25))
			var ids = [-0.5, 0.3, 0.6, 1.5].map(func(at): return _gun.fire(Vector3.RIGHT * at * length, Vector3.ZERO))
			await frames(3)
			await in_physics(func(): ship.position = Vector3.RIGHT * length)
			await frames(3)
			equal(_hits.map(func(it): return it[0].id), ids.slice(1, 3) if length < 10 else [], str(ship, length))
			ship.free()
			_gun.free()


func test_a_dashing_member_meets_those_on_its_way():
	_arm()
	var crowd = _crowd({radius = 0.2 * metre})
	var member = crowd.add_member(Vector3.ZERO)
	range(30).map(func(index): _gun.fire(Vector3.RIGHT * (3 + index * 0.4), Vector3.ZERO))
	await frames(5)
	crowd.set_member_velocity(member, Vector3.RIGHT * 75)
	await frames(20)
	equal(_victims(), range(30).map(func(_index): return member))


func test_homing_takes_the_nearest_then_another_and_deals_its_damage():
	var crowd = _crowd({max_health = 3})
	var members = [Vector3(0, 0, -4), Vector3(8, 0, 0), Vector3(60, 0, 0)].map(crowd.add_member)
	var body = add(Make.solid(CharacterBody3D.new(), Vector3.ONE * 2), Vector3(14, 0, 0))
	add(Make.block(Vector3(90, 1, 90), Vector3(0, -4, 0)))
	var deaths = record(crowd.died)
	_arm({homing_rate = 40, damage = 2, pierce_count = 9, lifetime = 3})
	await frames(3)
	var id = _gun.fire(Vector3.UP * 0.3, Vector3.UP * 10)
	await frames(3)
	crowd.remove_member(members[0])
	await until(func(): return _hits.size() == 2, 150)
	equal([_victims(), crowd.get_member_health(members[1])], [[members[1], body], 1.0])
	_gun.cancel(id)
	_gun.fire(Vector3.UP * 0.3, Vector3.UP * 10)
	await until(func(): return not deaths.is_empty(), 150)
	equal(deaths[0][0], PackedInt64Array([members[1]]))


func test_a_typed_script_sets_the_damage_by_a_method():
	var crowd = _crowd({max_health = 9})
	var member = crowd.add_member(Vector3(3, 0, 0))
	_arm({damage = 2})
	_gun.set_damage_per_hit(_gun.get_damage_per_hit() + 3)
	await frames(3)
	_gun.fire(Vector3.UP * 0.3, Vector3.RIGHT * 30)
	await until(func(): return not _hits.is_empty(), 60)
	equal([_gun.damage, crowd.get_member_health(member)], [5.0, 4.0])


func test_a_script_gives_it_a_member_as_its_target_and_is_told_of_a_wrong_one():
	var crowd = _crowd()
	var members = [Vector3(3, 0, 0), Vector3(-6, 0, 0)].map(crowd.add_member)
	_arm({name = "Wand"})
	var id = _gun.fire(Vector3.UP * 0.3, Vector3.UP * 10)
	_gun.set_projectile_target(id, members[1], 20)
	for wrong in ["Goblin", Vector3.ONE, add(Node.new())]:
		_gun.set_projectile_target(id, wrong, 20)
	await seconds(1.5)
	equal(_victims(), [members[1]])
	contains(expect_message("a target must be"), '"Wand"')


func test_a_promoted_member_is_hurt_once_with_or_without_a_script_and_pierced_once():
	var enemy = Make.solid(Make.script("extends CharacterBody3D\nvar health = 9.0").new())
	add(Make.viewer(Vector3(0, 0, -3)))
	var crowd = _crowd({scene = Make.scene(enemy), max_health = 9, promote_distance = 0.1})
	var member = crowd.add_member(Vector3(3, 0, 0))
	_arm({damage = 2, pierce_count = 5})
	_gun.fire(Vector3(2.7, 0.1, 0), Vector3.RIGHT)
	await frames(5)
	crowd.promote_distance = 50 * metre
	await seconds(1.5)
	var instance = crowd.get_member_instance(member)
	equal([_hits.size(), instance.health], [1, 7.0])
	_gun.fire(Vector3.UP * 0.1, Vector3.RIGHT * 60)
	await frames(6)
	equal(instance.health, 5)
	_gun.hit.connect(func(hit): hit.collider.health -= hit.damage)
	_gun.fire(Vector3.UP * 0.1, Vector3.RIGHT * 60)
	await frames(6)
	equal(instance.health, 3)


func test_each_grazes_once_and_neither_the_level_nor_its_shooter_nor_behind_a_wall():
	_arm({graze_radius = metre, collide_with_areas = true})
	var grazes = record(_gun.grazed)
	add(Make.block(Vector3(90, 1, 90), Vector3(0, -1.2, 0)))
	var shooter = add(Make.solid(CharacterBody3D.new()))
	var ship = add(Make.solid(Area3D.new()), Vector3(6, 1, 0))
	await frames(2)
	var ids = [[0, 10], [0, 900], [3, 10]].map(
		func(it): return _gun.fire_from(shooter, Vector3.UP * it[0], Vector3.RIGHT * it[1])
	)
	await seconds(1)
	equal(grazes, [[ids[1], ship], [ids[0], ship]])
	add(Make.block(Vector3(0.1, 20, 20), Vector3(3, 0, 0)))
	await frames(2)
	_gun.fire_from(shooter, Vector3.ZERO, Vector3.RIGHT * 900)
	await frames(3)
	equal([grazes.size(), _hits.size()], [2, 1])


func test_one_that_leaves_the_bounds_expires_and_one_on_its_way_in_does_not():
	_arm()
	_gun.bounds = _gun.bounds.expand(Vector3.ONE * 4).expand(Vector3.ONE * -4)
	var expired = record(_gun.expired)
	var ids = [0, -8, 8].map(func(x): return _gun.fire(Vector3.RIGHT * x, Vector3.RIGHT * 10))
	await frames(30)
	equal(expired, [[ids[2]], [ids[0]]])
	await seconds(1)
	equal(expired.size(), 3)


func test_each_can_be_moved_scaled_given_time_and_found():
	_arm({radius = 0.2 * metre, lifetime = 0.1, name = "Gun"})
	var wall = add(Make.block(Vector3.ONE, Vector3(5, 1.2, 0)))
	var ids = PackedInt64Array(range(4).map(func(_index): return _gun.fire(Vector3.ZERO, Vector3.RIGHT * 10)))
	Array(ids).slice(0, 3).map(_gun.set_projectile_lifetime.bind(5))
	_gun.set_projectile_scale(ids[0], 5)
	_gun.set_projectile_color(ids[1], Color.RED)
	_gun.set_projectile_position(ids[2], Vector3(9, 1.2, 0))
	equal([_gun.get_projectile_ids(), _gun.get_projectile_scale(ids[0])], [ids, 5.0])
	await seconds(1)
	equal(
		[_victims(), _gun.get_projectile_ids(), _gun.get_projectile_color(ids[1])], [[wall], ids.slice(1, 3), Color.RED]
	)
	equal(_gun.get_projectiles_in_radius(Vector3(9, 0, 0), 2 * metre), ids.slice(1, 2))
	var positions = _gun.cancel_in_radius(Vector3(19, 0, 0), 2 * metre)
	equal([positions.size(), _gun.get_projectile_ids()], [1, ids.slice(1, 2)])
	near(positions[0], Vector3(19, 1.2, 0), 0.001)
	_gun.set_projectile_scale(ids[1], -1)
	_gun.set_projectile_position(ids[1], Vector3.INF)
	_gun.set_projectile_frame(ids[1], -7)
	_gun.set_projectile_lifetime(ids[1], NAN)
	_gun.time_scale = -1
	for text in ["a scale must", "a position must", "a frame must", "a lifetime must", "time_scale must be from 0"]:
		contains(expect_message(text), '"Gun"')
