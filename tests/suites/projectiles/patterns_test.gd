extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0
const READY = "res://addons/spawn_budget/patterns"

var _gun
var _ahead


func setups():
	return BOTH_ENGINES + ["release-godot"]


func open_level():
	super()
	_gun = add(Make.node(SweptProjectiles.new(), {name = "Gun"}))
	_ahead = Vector3(0, 0, 1 if metre > 1 else -1)


## In metres.
func _pattern(properties = {}):
	return Make.node(SweptProjectilePattern.new(), properties.merged({unit = SweptProjectilePattern.UNIT_METRES}))


func _emitter(pattern, properties = {}):
	var all = properties.merged(
		{name = "Boss", projectiles = _gun, pattern = pattern, autoplay = true, random_seed = 5}
	)
	return Make.node(SweptProjectileEmitter.new(), all)


func _positions(gun = _gun):
	return Array(gun.get_projectile_ids()).map(gun.get_projectile_position)


func _velocities():
	return Array(_gun.get_projectile_ids()).map(_gun.get_projectile_velocity)


## Where all are after a second and a half.
func _played_at(rate, pattern, target):
	Engine.physics_ticks_per_second = rate
	await frames(3)
	await get_tree().physics_frame
	var emitter = add(_emitter(pattern, {target = target}))
	for tick in rate * 3 / 2:
		await get_tree().physics_frame
	var positions = _positions()
	emitter.free()
	_gun.clear()
	return positions


func test_each_ready_pattern_has_the_same_shape_at_30_60_and_144_ticks():
	var files = ResourceLoader.list_directory(READY)
	var target = add(Node3D.new(), Vector3(7, 3, 0))
	equal(files.size(), 12)
	for file in files:
		var pattern = load(READY.path_join(file))
		var usual = await _played_at(60, pattern, target)
		check(usual.size() >= 8, file)
		equal(await _played_at(60, pattern, target), usual, file)
		for rate in [30, 144]:
			var other = await _played_at(rate, pattern, target)
			if equal(other.size(), usual.size(), file):
				var gaps = range(usual.size()).map(func(index): return other[index].distance_to(usual[index]))
				near(gaps.max(), 0, 0.02, file)


func test_a_ring_begins_straight_ahead_in_the_emitters_unit_and_signals_once_it_exists():
	var emitter = add(
		_emitter(Make.node(SweptProjectilePattern.new(), {volleys = 3, interval = 0.005}), {autoplay = false})
	)
	var heard = []
	emitter.volley_fired.connect(func(): heard.append(_gun.get_count()))
	emitter.finished.connect(func(): heard.append(emitter.is_playing()))
	await frames(3)
	equal([emitter.is_playing(), _gun.get_count()], [false, 0])
	emitter.play()
	await frames(3)
	equal(heard, [24, 24, 24, false])
	near(_velocities()[0], _ahead * 10 / metre, 0.001 / metre)
	near(_positions()[0] - _positions()[8], _ahead * 0.05 / metre, 0.001 / metre)


func test_with_next_and_loops_keep_their_times_and_a_pattern_may_name_its_node():
	var other = add(Make.node(SweptProjectiles.new(), {name = "Other"}))
	var beside = _pattern({count = 1, volleys = 2, interval = 0.25, projectiles = ^"../Other", color = Color.RED})
	var emitter = add(
		_emitter(_pattern({count = 2, with = [beside], next = _pattern({count = 5, delay = 0.1}), loops = 2}))
	)
	var counts = []
	for wait in [10, 10, 20, 10, 10, 22]:
		await frames(wait)
		counts.append([_gun.get_count(), other.get_count()])
	equal(counts, [[2, 1], [2, 2], [7, 2], [9, 3], [9, 4], [14, 4]])
	equal([emitter.is_playing(), other.get_projectile_color(other.get_projectile_ids()[0])], [false, Color.RED])


func test_it_aims_at_the_nearest_of_a_group_and_ahead_of_a_runner():
	var runner = add(Make.solid(CharacterBody3D.new(), Vector3.ONE * 0.3), Vector3(8, 0, 0))
	[runner, add(Node3D.new(), Vector3(-30, 0, 0))].map(func(node): node.add_to_group("heroes"))
	var hits = record(_gun.hit)
	for aim in [SweptProjectilePattern.AIM_AT_TARGET, SweptProjectilePattern.AIM_AHEAD_OF_TARGET]:
		runner.position = Vector3(8, 0, 0)
		add(_emitter(_pattern({count = 1, aim = aim, delay = 0.1}), {target_group = "heroes"}))
		for tick in 80:
			await get_tree().physics_frame
			runner.position += Vector3.UP * 0.05
		equal(hits.size(), int(aim == SweptProjectilePattern.AIM_AHEAD_OF_TARGET))


func test_children_come_on_a_timer_at_expiry_and_at_a_hit_which_they_spare():
	var ring = _pattern({count = 4, speed = 2})
	for case in [[0, false, 5], [0, true, 4], [2, false, 4]]:
		var parent = _pattern({count = 1, child = ring, child_when = case[0], child_after = 0.31})
		Make.node(parent, {child_ends_parent = case[1], lifetime = 0.31 if case[0] == 2 else 0.0})
		add(_emitter(parent)).finished.connect(func(): level.get_child(-1).queue_free())
		await frames(30)
		equal(_gun.get_count(), case[2], str(case))
		near(_positions()[-4], _ahead * (3.1 + 0.19 * 2), 0.002, str(case))
		_gun.clear()
	var hits = record(_gun.hit)
	add(Make.solid(CharacterBody3D.new()), _ahead * 3)
	add(_emitter(_pattern({count = 1, child = ring, child_when = SweptProjectilePattern.WHEN_HIT})))
	await frames(30)
	equal([hits.size(), _gun.get_count()], [1, 4])
	near(_positions()[0], _ahead * 3, 0.002)


func test_time_scale_0_and_a_pause_hold_the_pattern_and_an_edit_takes_effect_as_it_goes():
	var emitter = add(_emitter(_pattern({count = 1, volleys = 0, spin = 10})))
	await frames(10)
	var before = _positions()
	_gun.time_scale = 0
	await frames(20)
	_gun.time_scale = 1
	get_tree().paused = true
	await frames(20)
	get_tree().paused = false
	equal(_positions(), before)
	emitter.pattern.count = 3
	await frames(6)
	equal(_gun.get_count(), 5)
	near(_ahead.angle_to(_velocities()[2]), deg_to_rad(20), 0.001 / metre)
	emitter.pattern = _pattern({count = 7})
	await frames(9)
	equal([_gun.get_count(), emitter.is_playing()], [12, false])


func test_projectiles_spare_the_body_above_their_emitter_and_may_follow_it():
	var hits = record(_gun.hit)
	var emitter = _emitter(_pattern({count = 1, speed = 0, follows_emitter = true}))
	var boss = add(Make.node(Make.solid(CharacterBody3D.new()), {}, [emitter]))
	for tick in 10:
		await get_tree().physics_frame
		boss.position += Vector3.UP * 0.2
	await frames(2)
	equal(hits, [])
	near(_positions()[0], boss.position, 0.001)


func test_bullets_circle_their_emitter_mirrored_or_teleported_and_hit_on_each_lap():
	var victim = add(Make.solid(CharacterBody3D.new()), Vector3.RIGHT * 2 if metre == 1 else Vector3.UP * 2)
	var hits = record(_gun.hit)
	var circling = {count = 1, start_radius = 2, flight_angle = 90, speed = 4 * PI, turn_rate = 360}
	_gun.pierce_count = 99
	for side in [1, -1]:
		var emitter = add(_emitter(_pattern(circling.merged({follows_emitter = true}))))
		emitter.scale.x = side
		hits.clear()
		await seconds(3)
		equal(hits.map(func(it): return it[0].collider), [victim, victim, victim])
		emitter.position = Vector3.LEFT * 40
		await frames(20)
		near(_positions()[0].distance_to(emitter.position), 2 * metre, 0.01)
		_gun.clear()


func test_it_aims_at_the_middle_of_a_body_or_a_crowds_nearest_member_and_spares_its_own_scene():
	var shape = Make.node(Make.box_shape(), {position = Vector3.UP * 2})
	var body = add(Make.node(CharacterBody3D.new(), {}, [shape]), Vector3.RIGHT * 6)
	var crowd = add(Make.node(SpawnBudgetCrowd.new(), {behavior = SpawnBudgetCrowd.BEHAVIOR_MANUAL}))
	var members = [Vector3.LEFT * 20, Vector3.LEFT * 5].map(crowd.add_member)
	var hits = record(_gun.hit)
	_gun.collide_with_areas = true
	for target in [body, crowd]:
		var emitter = _emitter(_pattern({count = 1, aim = 1}), {target = target})
		var enemy = Make.node(Node3D.new(), {}, [Make.solid(Area3D.new()), emitter])
		emitter.owner = enemy
		add(enemy)
		await seconds(1)
		enemy.free()
	equal(hits.map(func(it): return [it[0].collider, it[0].member]), [[body, 0], [crowd, members[1]]])


func test_a_child_that_is_due_with_the_last_breath_comes_and_a_bomb_or_the_bounds_end_one():
	add(_emitter(_pattern({count = 1, lifetime = 0.5, child_after = 0.5, child = _pattern()})))
	await frames(35)
	equal(_gun.get_count(), 8)
	_gun.clear()
	var fountain = {count = 1, lifetime = 0.1, child_when = 2, child = _pattern({volleys = 0})}
	add(_emitter(_pattern(fountain)))
	await frames(20)
	check(_gun.cancel_in_radius(Vector3.ZERO, 99 * metre).size() > 8)
	_gun.bounds = _gun.bounds.expand(Vector3.ONE).expand(-Vector3.ONE)
	add(_emitter(_pattern(fountain.merged({lifetime = 0.3}, true))))
	var expired = record(_gun.expired)
	await frames(30)
	equal([_gun.get_count(), expired.size()], [0, 1])


func test_a_pooled_emitter_plays_anew_in_each_life_and_not_while_parked():
	_gun.add_to_group("bullets")
	var properties = {projectiles = null, projectiles_group = "bullets"}
	var scene = Make.scene(
		Make.node(Node3D.new(), {}, [_emitter(_pattern({count = 1, volleys = 0, spin = 30}), properties)])
	)
	await analyse(scene)
	var lives = []
	for life in 3:
		var enemy = SpawnBudget.spawn_now(scene, Make.at(Vector3.UP * 3 * life))
		await frames(15)
		SpawnBudget.release(enemy)
		await frames(15)
		lives.append(_velocities())
		_gun.clear()
	equal([lives[0].size(), lives[1], lives[2], gained("pool_hits")], [3, lives[0], lives[0], 2])


func test_a_freed_target_and_a_missing_node_each_get_one_message():
	var target = add(Node3D.new(), Vector3.UP)
	var emitter = add(_emitter(_pattern({count = 1, volleys = 0, aim = 1}), {target = target}))
	await frames(3)
	target.free()
	await frames(30)
	contains(expect_message("its target has been freed"), '"Boss"')
	near(_velocities()[-1], _ahead * 10, 0.001)
	emitter.pattern = _pattern({volleys = 0, with = [_pattern({projectiles = ^"Nowhere"})]})
	await frames(30)
	expect_message('at "Nowhere"')
	_gun.free()
	await frames(30)
	expect_message("it has no projectile node")
	emitter.projectiles = add(SweptProjectiles.new())
	await frames(10)
	check(emitter.projectiles.get_count() > 0)


func test_an_empty_crowd_as_the_target_gets_no_message():
	add(_emitter(_pattern({count = 1, volleys = 0, aim = 1}), {target = add(SpawnBudgetCrowd.new())}))
	await frames(30)
	near(_velocities()[-1], _ahead * 10, 0.001)


func test_a_pattern_that_contains_itself_ends_with_one_message():
	_gun.lifetime = 0.3
	for property in ["child", "next", "with"]:
		var pattern = _pattern({child_after = 0, interval = 0.02})
		pattern.set(property, [pattern, pattern] if property == "with" else pattern)
		var emitter = add(_emitter(pattern, {name = property}))
		await frames(3)
		check(_gun.get_count() > 8 and _gun.get_count() <= _gun.capacity, property)
		await frames(40)
		equal([emitter.is_playing(), _gun.get_count()], [false, 0], property)
		contains(expect_message("contains itself"), property)
		pattern.set(property, [] if property == "with" else null)


func test_what_is_past_a_limit_is_refused_at_once():
	var pattern = _pattern({resource_name = "Refuser%d" % metre})
	var refused = {count = 1 << 40, layers = 0, volleys = -1, interval = -1, delay = INF, speed = NAN, shape = 7}
	for property in refused:
		var before = pattern.get(property)
		pattern.set(property, refused[property])
		equal(pattern.get(property), before)
		expect_message(property + " must be")
	var deep = range(9).reduce(func(child, _index): return _pattern({child = child}), _pattern())
	var patterns = {"deep": deep, "volleys in a second": _pattern({volleys = 0, interval = 0})}
	patterns["count times layers"] = _pattern({count = 60000, layers = 2})
	for text in patterns:
		var emitter = add(_emitter(patterns[text], {autoplay = false}))
		emitter.play()
		check(not emitter.is_playing())
		expect_message(text)
		contains("".join(emitter.get_warnings()), text)


func test_any_call_is_safe_from_the_handlers():
	var actions = [
		func(emitter): emitter.stop(),
		func(emitter): emitter.play(),
		func(emitter): emitter.pattern = null,
		func(emitter): emitter.pattern = _pattern(),
		func(emitter): [emitter].filter(level.is_ancestor_of).map(level.remove_child),
		func(_it): _gun.clear(),
		func(_it): _gun.cancel_in_radius(Vector3.ZERO, 999),
		func(_it): _gun.capacity = 1,
	]
	add(Make.solid(CharacterBody3D.new()), _ahead * 2)
	_gun.free()
	for action in actions:
		for heard in ["volley_fired", "finished", "hit", "grazed", "expired"]:
			_gun = add(Make.node(SweptProjectiles.new(), {graze_radius = metre, lifetime = 0.1}))
			var emitter = add(
				_emitter(_pattern({speed = 40, volleys = 2, interval = 0.005, child = _pattern(), child_when = 1}))
			)
			var calls = []
			var handler = func(..._arguments):
				calls.append(true)
				action.call(emitter)
			(emitter if emitter.has_signal(heard) else _gun).connect(heard, handler)
			await frames(8)
			check(not calls.is_empty(), heard)
			emitter.free()
			_gun.free()


func test_the_inspector_hides_what_a_shape_ignores():
	var shown = func(properties):
		var listed = _pattern(properties).get_property_list().filter(func(it): return it.usage & PROPERTY_USAGE_EDITOR)
		var names = listed.map(func(it): return it.name)
		return ["spread", "path", "spin", "layer_speed_step", "child_after"].filter(names.has)
	equal(shown.call({}), [])
	equal(shown.call({shape = SweptProjectilePattern.SHAPE_FAN, volleys = 0}), ["spread", "spin"])
	equal(shown.call({shape = 4, layers = 2, child = _pattern()}), ["path", "layer_speed_step", "child_after"])
