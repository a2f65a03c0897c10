extends TestCase
## A far client comes out as a near one does, at full rate if it must.

const HOVER = "apply_central_force(Vector3.UP * (9.8 - position.y * 4.0 - linear_velocity.y * 2.0))"


func setups():
	return BOTH_ENGINES


func open_level():
	super()
	add(Make.viewer())


func _pair(base, lines, parts = func(): return []):
	var script = Make.script("extends %s\nfunc _physics_process(delta):\n\t%s\n" % [base, "\n\t".join(lines)])
	var make = func(z):
		return add(Make.throttled(Make.node(Make.solid(script.new()), {}, parts.call())), Vector3.BACK * z)
	return [3, 90].map(make)


func _expect_alike(pair, cause, tolerance = 0.1):
	near(pair[1].position - Vector3.BACK * 87, pair[0].position, tolerance)
	var report = SpawnBudget.run_command("ticks on")
	check(cause in report if cause else not "full rate" in report, report)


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
	_expect_alike(pair, "multiply its velocity by delta")


func test_delta_may_have_any_name():
	var source = "extends CharacterBody3D\nfunc _physics_process(d):\n\tvelocity.x = 99 * d\n\tmove_and_slide()"
	add(Make.throttled(Make.script(source).new()), Vector3.BACK * 90)
	await frames(10)
	contains(SpawnBudget.run_command("ticks on"), "multiply its velocity by delta")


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
