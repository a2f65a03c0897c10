extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0
## The layers of bodies that are this much thinner and wider than the members. The engine's answers for the two
## enclose the exact one.
const THINNER = 2
const WIDER = 4
const MARGIN = 0.03

var _make: MakeLevel
var _random = RandomNumberGenerator.new()


func setups():
	return BOTH_ENGINES


func open_level():
	super()
	_make = MakeLevel.new(level)


func _standing(points, properties = {}):
	var crowd = _make.crowd(properties.merged({behavior = 3, max_health = 100}))
	return [crowd, Array(crowd.add_members(points))]


func _any_point(height = 3.0):
	return _make.at(_random.randf_range(-9, 9), _random.randf_range(-9, 9), _random.randf_range(-1, height))


## Two crowds that cannot process, and for each member its two bodies, which know its id.
func _crowds_with_twins():
	var crowds = []
	for size in [[0.3, 1.0], [0.8, 2.5]]:
		var rules = {radius = size[0] * metre, height = size[1], process_mode = PROCESS_MODE_DISABLED}
		var made = _standing(range(40).map(func(_index): return _any_point(1)), rules)
		crowds.append(made[0])
		for layer in [THINNER, WIDER]:
			var margin = MARGIN if layer == WIDER else -MARGIN
			var shape = _make.column(size[0] + margin, size[1] + 2 * margin)
			for id in made[1]:
				var centre = made[0].get_member_position(id) + _make.at(0, 0, size[1] / 2)
				add(_make.solid("StaticBody", shape, {collision_layer = layer}), centre).set_meta("id", id)
	await frames(2)
	return crowds


func _any_shape():
	var length = func(): return _random.randf_range(0.2, 3)
	match _random.randi() % 4:
		0:
			return _make.ball(length.call())
		1:
			return _make.box(Vector2(length.call(), length.call()) * 2, length.call())
		2:
			return _make.create("CapsuleShape", {radius = length.call() * 0.3 * metre, height = 6 * metre})
	var shape = _make.create("ConvexPolygonShape", {margin = 0.001})
	var cloud = range(9).map(func(_index): return _any_point() * 0.3)
	shape.call("set_point_cloud" if level is Node2D else "set_points", cloud)
	return shape


func _any_place():
	var place = _make.placed(_any_point())
	var angle = _random.randf() * TAU
	if level is Node2D:
		return place.rotated_local(angle)
	return place.rotated_local(_make.at(0, 0, 1) if _random.randf() < 0.5 else _any_point().normalized(), angle)


func _check_against_the_bodies(found, shape, place, what):
	var ids_on = func(layer): return _make.overlaps(shape, place, layer).map(func(body): return body.get_meta("id"))
	var wider = ids_on.call(WIDER)
	check(ids_on.call(THINNER).all(found.has) and found.all(wider.has), "%s: %s at %s" % [what, shape, place])


func test_shapes_blasts_and_hitboxes_touch_the_members_whose_bodies_the_engine_would_find():
	var total = 0
	for seed_number in Arguments.seeds(1, 3, 100):
		_random.seed = seed_number
		var crowds = await _crowds_with_twins()
		var area = add(_make.solid("Area", null, {collision_mask = 1}))
		var hitbox = _make.hitbox({damage = 0, hit_interval = 0.001})
		area.add_child(hitbox)
		var hits = record(hitbox.members_hit)
		for turn in 60:
			var shape = _any_shape()
			var place = _any_place()
			var found = Array(
				crowds[0].get_members_in_shape(shape, place) + crowds[1].get_members_in_shape(shape, place)
			)
			_check_against_the_bodies(found, shape, place, "seed %d" % seed_number)
			area.get_child(0).shape = shape
			area.transform = place
			hits.clear()
			await frames()
			equal(hits.reduce(func(all, hit): return all + Array(hit[1]), []), found)
			if shape.get_class() == _make.ball(1).get_class():
				equal(
					crowds.reduce(func(sum, it): return sum + it.damage_in_radius(place.origin, shape.radius, 0), 0),
					found.size()
				)
			total += found.size()
		level.get_children().map(func(child): child.free())
	check(total > 100, "%d were touched" % total)


func test_a_ray_meets_the_member_or_the_wall_that_the_engine_would_meet_first():
	var members = 0
	for seed_number in Arguments.seeds(1, 3, 100):
		_random.seed = seed_number
		var crowds = await _crowds_with_twins()
		var wall = _make.wall(Rect2(-0.1, -5, 0.2, 10))
		await frames(2)
		for turn in 400:
			var from = _any_point()
			var to = _any_point()
			if _make.overlaps(_make.ball(0.01), _make.placed(from), 7):
				continue
			var length_to = func(hit): return from.distance_to(hit.get("position", to))
			var bounds = [WIDER, THINNER].map(
				func(it): return _make.world().direct_space_state.intersect_ray(_make.ray(from, to, it | 1))
			)
			var hit = _make.cast_with_members(_make.ray(from, to, 1))
			var length = length_to.call(hit)
			check(
				(
					length >= length_to.call(bounds[0]) - 0.001 * metre
					and length <= length_to.call(bounds[1]) + 0.001 * metre
				),
				str(hit)
			)
			if hit.has("member"):
				check(hit.collider in crowds and hit.collider.has_member(hit.member) and hit.normal.dot(to - from) <= 0)
				check(
					(
						bounds[0].keys().all(hit.keys().has)
						and hit.normal.is_normalized()
						and hit.collider_id == hit.collider.get_instance_id()
					)
				)
				members += 1
			else:
				equal(hit.get("collider", wall), wall)
		level.get_children().map(func(child): child.free())
	check(members > 80, "%d rays met a member" % members)


func test_a_ray_heeds_its_mask_its_flags_and_the_world_that_the_crowd_is_in():
	var viewport = add(Make.node(SubViewport.new(), {own_world_3d = true}))
	var made = _standing([_make.at(0, 0)], {collision_layer = 2})
	made[0].reparent(viewport)
	var member_of = func(from, properties):
		return _make.cast_with_members(Make.node(_make.ray(from, _make.at(5, 0, 1)), properties)).get("member", 0)
	var outside = [{}, {collision_mask = 1}, {collide_with_bodies = false}].map(
		func(it): return member_of.call(_make.at(-5, 0, 1), it)
	)
	var inside = [{}, {hit_from_inside = true}].map(func(it): return member_of.call(_make.at(0, 0, 1), it))
	equal([outside, inside], [[made[1][0], 0, 0], [0, made[1][0]]])
	equal(_make.cast_with_members(null), {})
	expect_message("its query is null")


func _aura(properties = {}):
	var area = add(_make.solid("Area", _make.ball(2)))
	area.add_child(_make.hitbox(properties))
	return area


func test_a_hitbox_hits_each_member_at_its_own_interval_or_once_for_each_entry():
	for interval in [0.5, 0.0]:
		var made = _standing([_make.at(1, 0), _make.at(9, 0)])
		var area = _aura({hit_interval = interval, damage = 2})
		var healths = func(): return made[1].map(made[0].get_member_health)
		await frames(20)
		made[0].set_member_position(made[1][1], _make.at(-1, 0))
		await frames(45)
		equal(healths.call(), [94.0, 96.0] if interval else [98.0, 98.0])
		for x in [9, 1]:
			made[0].set_member_position(made[1][0], _make.at(x, 0))
			await frames(2)
		equal(healths.call()[0], 94.0 if interval else 96.0)
		[area, made[0]].map(func(it): it.free())


func test_a_hitbox_is_off_while_its_area_is():
	var made = _standing([_make.at(1, 0)])
	var area = _aura({hit_interval = 0.001})
	var hits = record(area.get_child(1).members_hit)
	var switches = [[area, "monitoring", false], [area.get_child(0), "disabled", true], [area, "collision_mask", 2]]
	for switch in switches + [[area, "process_mode", PROCESS_MODE_DISABLED]]:
		var before = switch[0].get(switch[1])
		for value in [switch[2], before]:
			switch[0].set(switch[1], value)
			hits.clear()
			await frames(2)
			equal(hits.is_empty(), value != before, str(switch))
	equal(hits[0], [made[0], PackedInt64Array(made[1])])


func test_a_hitbox_knocks_back_kills_and_may_be_freed_by_its_handler():
	var made = _standing([_make.at(1, 0), _make.at(0, -1)])
	made[0].damage_many([made[1][1], 0, 77], 99.5)
	var deaths = record(made[0].died)
	var area = _aura({knockback = 12 * metre})
	area.get_child(1).members_hit.connect(func(_crowd, _ids): area.queue_free())
	await seconds(1.5)
	near(made[0].get_member_position(made[1][0]), _make.at(3.9, 0), 0.2)
	equal(deaths.map(func(it): return Array(it[0])), [[made[1][1]]])


func test_a_pooled_weapon_hits_in_each_life_and_not_while_it_is_parked():
	var made = _standing([_make.at(1, 0)])
	var area = _aura({hit_interval = 0})
	level.remove_child(area)
	var scene = Make.scene(area)
	await analyse(scene)
	for life in 3:
		var weapon = spawn_any(scene)
		await frames(4)
		SpawnBudget.release(weapon)
		await frames(6)
	equal([made[0].get_member_health(made[1][0]), gained("pool_hits") > 0], [97.0, true])


func test_a_promoted_enemy_is_hurt_once_by_a_weapon_whose_script_hurts_bodies():
	add(Make.viewer())
	var enemy = Make.solid(Make.script("extends CharacterBody3D\nvar health = 0.0").new())
	var made = _standing([_make.at(1, 0)], {scene = Make.scene(enemy)})
	await until(func(): return made[0].get_promoted_count() == 1)
	for has_a_script in [false, true]:
		var area = _aura({hit_interval = 0})
		if has_a_script:
			area.body_entered.connect(func(body): body.health -= 1)
		await frames(5)
		equal(made[0].get_member_health(made[1][0]), 98.0 if has_a_script else 99.0)
		area.free()


func test_a_weapon_whose_script_only_listens_still_hurts_a_promoted_enemy():
	add(Make.viewer())
	var enemy = Make.solid(Make.script("extends CharacterBody3D\nvar health = 0.0").new())
	var made = _standing([_make.at(1, 0)], {scene = Make.scene(enemy)})
	await until(func(): return made[0].get_promoted_count() == 1)
	var sounds = record(_aura({hit_interval = 0}).body_entered)
	await frames(30)
	equal([made[0].get_member_health(made[1][0]), sounds.is_empty()], [99.0, false])


func test_one_swing_does_not_hurt_a_member_again_as_it_is_promoted():
	add(Make.viewer())
	var enemy = Make.solid(Make.script("extends CharacterBody3D\nvar health = 0.0").new())
	var made = _standing([_make.at(1, 0)], {scene = Make.scene(enemy), max_promoted = 0})
	var area = _aura({hit_interval = 0})
	area.body_entered.connect(func(body): body.health -= 1)
	await frames(3)
	made[0].max_promoted = 1
	await frames(20)
	area.free()
	await until(func(): return made[0].get_promoted_count() == 1)
	equal(made[0].get_member_health(made[1][0]), 99.0)


func test_bad_input_gets_one_message_each():
	var made = _standing([_make.at(1, 0)])
	var hitbox = add(_make.hitbox())
	for twice in 2:
		hitbox.damage = NAN
		made[0].get_members_in_shape(null, _make.placed(_make.at(0, 0)))
		made[0].get_members_in_shape(_make.ball(9), _make.placed(_make.at(NAN, 0)))
		made[0].damage_many(made[1], NAN)
		await frames(2)
	["its parent is no Area", "damage must be a number, so it keeps", "a shape must", "an amount of damage"].map(
		expect_message
	)
	equal([made[0].get_member_health(made[1][0]), hitbox.get_warnings().size()], [100.0, 1])
