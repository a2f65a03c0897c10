extends TestCase
## A far client comes out as a near one does, at full rate if it must.

const HOVER = "apply_central_force(Vector3.UP * (9.8 - position.y * 4.0 - linear_velocity.y * 2.0))"
const SLIDE = "move_and_slide()"
const HEAD = "extends %s\nvar calls = 0\nvar speed = 3.1\nvar is_ordered\nfunc _physics_process(delta):\n\t"
const EYE = """extends Node
func _physics_process(_delta):
	if absf(get_parent().position.x) > 1:
		get_parent().speed = -3.1 * signf(get_parent().position.x)
"""


func setups():
	return BOTH_ENGINES


func open_level():
	super()
	add(Make.viewer())


func _pair(base, lines, parts = func(): return []):
	var script = Make.script(HEAD % base + "\n\t".join(lines))
	var make = func(z):
		return add(Make.throttled(Make.node(Make.solid(script.new()), {}, parts.call())), Vector3.BACK * z)
	return [3, 90].map(make)


func _expect_alike(pair, cause, tolerance = 0.1):
	near(pair[1].position - Vector3.BACK * 87, pair[0].position, tolerance)
	var report = SpawnBudget.run_command("ticks on")
	check(cause in report if cause else not "full rate" in report, report)


func _tops(pair, count):
	var tops = [0.0, 0.0]
	for frame in count:
		await frames()
		tops = [maxf(tops[0], pair[0].position.y), maxf(tops[1], pair[1].position.y)]
	return tops


func _player(animation, properties = {}):
	var library = AnimationLibrary.new()
	library.add_animation("loop", Make.node(animation, {loop_mode = Animation.LOOP_LINEAR}))
	var player = AnimationPlayer.new()
	player.add_animation_library("", library)
	return Make.node(player, properties.merged({name = "Player", autoplay = "loop"}))


func test_a_force_holds_a_drone_up():
	var pair = _pair("RigidBody3D", [HOVER])
	await seconds(3)
	_expect_alike(pair, "applies a force")


func test_a_velocity_that_is_multiplied_by_delta():
	var pair = _pair("CharacterBody3D", ["velocity = Vector3.RIGHT * 120.0 * delta", "move_and_slide()"])
	await seconds(3)
	check(pair[0].position.x > 5)
	_expect_alike(pair, "", 0.15)


func test_a_far_hopper_jumps_as_high_as_a_near_one():
	add(Make.ground(-0.51))
	var pair = _pair("CharacterBody3D", ["velocity.y = 4.5 if is_on_floor() else velocity.y - 9.8 * delta", SLIDE])
	var tops = await _tops(pair, 120)
	check(tops[0] > 1)
	near(tops[1], tops[0], 0.01)


func test_a_jump_that_is_ordered_between_two_calls_is_as_high():
	add(Make.ground(-0.51))
	var jump = ["if is_ordered:", "\tis_ordered = false", "\tvelocity.y = 4.5", "velocity.y -= 9.8 * delta"]
	var pair = _pair("CharacterBody3D", jump + [SLIDE])
	for wait in 5:
		await frames(20 + wait)
		pair.map(func(it): it.is_ordered = true)
		var tops = await _tops(pair, 70)
		check(tops[0] > 0.9)
		near(tops[1], tops[0], 0.01)


func test_a_plain_walker_skips_ticks_whatever_its_variables_are_called():
	add(Make.ground(-0.51))
	for variable in ["pace", "gravel_speed", "accel", "apply_force"]:
		for slide in [SLIDE, "$Client." + SLIDE]:
			var walk = ["var %s = 3" % variable, "velocity.x = " + variable, "velocity.y -= 9.8 * delta"]
			var pair = _pair("CharacterBody3D", walk + ["calls += 1", slide])
			await seconds(2)
			_expect_alike(pair, "", 0.21)
			check(pair[1].calls < 45, "%d calls with %s" % [pair[1].calls, slide])
			pair.map(func(it): it.free())


func test_a_script_that_counts_ticks_is_named_and_its_animation_is_still_slowed():
	var pair = _pair("Node3D", ["position.x += 0.1"], func(): return [_player(Animation.new())])
	var advances = record(pair[1].get_node("Player").mixer_applied)
	await seconds(1)
	_expect_alike(pair, "changes position by the tick", 0.001)
	equal([pair[1].get_node("Player").is_processing_internal(), advances.size() < 20], [false, true])


func test_a_small_mover_touches_every_thin_trigger():
	var bullet = Make.script("extends Area3D\nfunc _physics_process(delta):\n\tposition.x += 5 * delta\n").new()
	var entries = record(bullet.area_entered)
	for index in 10:
		add(Make.solid(Area3D.new(), Vector3(0.01, 1, 1)), Vector3(1 + index * 0.37, 0, 90))
	add(Make.throttled(Make.solid(bullet, Vector3.ONE * 0.2)), Vector3.BACK * 90)
	await seconds(1.5)
	equal(entries.size(), 10)


func test_a_walker_that_something_else_moves_too_goes_as_far():
	var pair = _pair("CharacterBody3D", ["velocity.x = speed", SLIDE])
	for frame in 120:
		pair.map(func(it): it.position.y += 0.01)
		await frames()
	_expect_alike(pair, "", 0.21)


func test_a_child_that_watches_where_its_parent_is_turns_it_in_time():
	var eye = Make.script(EYE)
	var pair = _pair("Node3D", ["position.x += speed * delta"], func(): return [eye.new()])
	await seconds(5)
	_expect_alike(pair, "", 0.001)


func test_hit_stops_shorten_no_walk_and_gravity_is_no_hazard():
	var pair = _pair("CharacterBody3D", ["velocity.x = 1", "velocity += get_gravity() * delta * 0", "move_and_slide()"])
	for stop in 20:
		await frames(17)
		Engine.time_scale = 0
		await frames(6)
		Engine.time_scale = 1
	await frames(10)
	check(pair[0].position.x > 5)
	_expect_alike(pair, "", 0.2)


func test_root_motion():
	var walk = Animation.new()
	walk.track_set_path(walk.add_track(Animation.TYPE_POSITION_3D), ".")
	walk.position_track_insert_key(0, 0, Vector3.ZERO)
	walk.position_track_insert_key(0, 1, Vector3.RIGHT * 2)
	var lines = ["velocity = $Player.get_root_motion_position() / get_process_delta_time()", "move_and_slide()"]
	var pair = _pair("CharacterBody3D", lines, func(): return [_player(walk, {root_motion_track = ^"."})])
	await seconds(3)
	check(pair[0].position.x > 5)
	_expect_alike(pair, "root motion")


func test_a_short_attack_window_opens_every_time():
	var attack = Make.node(Animation.new(), {length = 0.5})
	attack.track_set_path(attack.add_track(Animation.TYPE_VALUE), "CollisionShape3D:disabled")
	attack.value_track_set_update_mode(0, Animation.UPDATE_DISCRETE)
	for key in [[0.0, true], [0.21, false], [0.26, true]]:
		attack.track_insert_key(0, key[0], key[1])
	var pair = _pair("Area3D", ["pass"], func(): return [_player(attack)])
	var open_frames = Vector2i.ZERO
	for frame in 300:
		await frames()
		open_frames += Vector2i(int(not pair[0].get_child(0).disabled), int(not pair[1].get_child(0).disabled))
	check(open_frames.x in range(10, 60), "open in %d frames" % open_frames.x)
	equal(open_frames.y, open_frames.x)
	_expect_alike(pair, "keys that one step would pass")


func test_a_runner_is_at_full_rate_only_while_it_would_overshoot_its_waypoints():
	var agent = func(): return [Make.node(NavigationAgent3D.new(), {path_desired_distance = 0.2})]
	var pair = _pair("CharacterBody3D", ["move_and_slide()"], agent)
	pair.map(func(it): it.velocity.x = 8)
	await frames(20)
	contains(SpawnBudget.run_command("ticks on"), "overshoot")
	pair.map(func(it): it.velocity.x = 0.5)
	await frames(20)
	_expect_alike(pair, "", 0.3)
