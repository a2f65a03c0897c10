extends TestCase
## Runs in 2D too.
## What a node outside an instance still holds of its last life, and what the physics server does.


func setups():
	return BOTH_ENGINES


func _spawn(scene, x = 0.0):
	return SpawnBudget.spawn_now(scene, Make.at(Vector3(x, 0, 0)))


func _without_reset(root):
	return Make.node(root, {}, [Make.node(SpawnBudgetPoolOptions.new(), {reset = SpawnBudgetPoolOptions.RESET_NONE})])


func _floating(properties = {}):
	return Make.solid(RigidBody3D.new(), Vector3.ONE, properties.merged({gravity_scale = 0.0}))


## The hand is made only when the pool is in use already, and stands still while the item is parked.
func _check_that_the_next_item_is_not_dragged(scene, path, make_hand):
	SpawnBudget.release(_spawn(scene))
	await frames(5)
	var first = _spawn(scene, 5)
	var first_id = first.get_instance_id()
	var hand = make_hand.call()
	hand.remote_path = hand.get_path_to(first.get_node(path))
	await frames(2)
	SpawnBudget.release(first)
	await frames(6)
	var second = _spawn(scene, 20).get_node(path)
	var start = second.global_position
	hand.position = Vector3(3, 0, 0)
	await frames(2)
	equal(second.global_position, start)
	await until(func(): return not is_instance_id_valid(first_id))
	contains(SpawnBudget.run_command("pools"), "RemoteTransform")


func test_a_remote_transform_lets_go_of_the_root_and_of_a_child_with_and_without_the_reset():
	for path in [".", "Grip"]:
		for has_reset in [true, false]:
			var root = Make.node(Node3D.new(), {}, [Make.node(Node3D.new(), {name = "Grip"})])
			var scene = Make.scene(root if has_reset else _without_reset(root))
			await _check_that_the_next_item_is_not_dragged(scene, path, func(): return add(RemoteTransform3D.new()))


func test_so_does_one_in_another_instance_among_a_thousand():
	var carrier = Make.scene(Make.node(Node3D.new(), {}, [RemoteTransform3D.new()]))
	var carriers = range(1000).map(func(_index): return _spawn(carrier))
	await _check_that_the_next_item_is_not_dragged(Make.plain_scene(), ".", func(): return carriers[-1].get_child(0))


func test_an_instance_that_was_put_down_first_is_reused():
	var scene = Make.plain_scene()
	var first = _spawn(scene)
	var hand = add(RemoteTransform3D.new())
	hand.remote_path = hand.get_path_to(first)
	hand.remote_path = ^""
	SpawnBudget.release(first)
	await frames(3)
	equal(_spawn(scene), first)


func test_a_tween_of_the_level_does_not_reach_the_next_life_even_after_a_delay():
	for root in [Make.node(Node3D.new(), {name = "Level"}), _without_reset(Node3D.new())]:
		var scene = Make.scene(root)
		var first = _spawn(scene)
		level.create_tween().tween_property(first, "position", Vector3(9, 0, 0), 0.5).set_delay(0.2)
		SpawnBudget.release(first)
		await frames(5)
		var second = _spawn(scene, 20)
		await seconds(1)
		equal(second.position, Vector3(20, 0, 0))
		equal(_spawn(scene, 30), first)
		equal(first.position, Vector3(30, 0, 0))
		[first, second].map(func(it): it.free())


func test_one_that_a_tween_may_animate_for_ever_is_freed():
	var first = _spawn(Make.plain_scene())
	var tween = level.create_tween().set_loops()
	tween.tween_property(first, "scale:x", 2, 1).from(1)
	tween.tween_interval(1)
	SpawnBudget.release(first)
	await seconds(6)
	check(not is_instance_valid(first))


func test_an_older_tween_and_another_instances_own_delay_no_reuse():
	var scene = Make.plain_scene()
	level.create_tween().tween_interval(9)
	await frames()
	var both = [_spawn(scene), _spawn(scene)]
	both[1].create_tween().tween_interval(9)
	SpawnBudget.release(both[0])
	await frames(3)
	equal(_spawn(scene), both[0])


func test_the_exceptions_that_a_floor_and_300_other_instances_have_with_it_end_with_its_life():
	var scene = Make.scene(Make.solid(CharacterBody3D.new()))
	var shooter = _spawn(scene)
	var shot = Make.scene(_floating())
	var shots = range(300).map(func(index): return _spawn(shot, -50 + index / 3.0)) + [add(StaticBody3D.new())]
	shots.map(func(it): it.add_collision_exception_with(shooter))
	SpawnBudget.release(shooter)
	await frames(6)
	equal(_spawn(scene), shooter)
	check_all(shots, func(it): return it.get_collision_exceptions().is_empty())


func test_a_ray_that_ignored_it_sees_its_next_life():
	var scene = Make.scene(Make.solid(StaticBody3D.new()))
	var ray = add(Make.node(RayCast3D.new(), {target_position = Vector3(9, 0, 0)}))
	var first = _spawn(scene, 5)
	ray.add_exception(first)
	await frames(3)
	equal(ray.get_collider(), null)
	SpawnBudget.release(first)
	await frames(5)
	equal(_spawn(scene, 5), first)
	await frames(3)
	equal(ray.get_collider(), first)


func test_a_piercing_shot_hits_the_next_life_of_its_victim():
	var scene = Make.scene(Make.solid(CharacterBody3D.new()))
	var gun = add(Make.node(SweptProjectiles.new(), {pierce_count = 3}))
	var hits = record(gun.hit)
	var first = _spawn(scene, 5)
	gun.fire(Vector3.ZERO, Vector3(10, 0, 0))
	await until(func(): return hits.size() == 1)
	SpawnBudget.release(first)
	await frames(5)
	equal(_spawn(scene, 20), first)
	await seconds(2)
	equal(hits.size(), 2)


func test_none_of_many_bound_releases_ends_a_later_life():
	var scene = Make.plain_scene()
	var with_a_timer = func(_index):
		var node = _spawn(scene)
		var timer = get_tree().create_timer(1)
		timer.timeout.connect(SpawnBudget.release_or_free.bind(node))
		return node
	var nodes = range(300).map(with_a_timer)
	for batch in [1, 1, 98, 200]:
		range(batch).map(func(_index): SpawnBudget.release(nodes.pop_back()))
		await frames(4)
		range(batch).map(func(_index): _spawn(scene))
	await seconds(1)
	equal(SpawnBudget.get_population(), 300)
	check(gained("pool_hits") > 200, "%d reused" % gained("pool_hits"))


func test_a_force_and_a_torque_of_the_last_tick_do_not_move_the_next_life():
	for root in [_floating(), _without_reset(_floating())]:
		var scene = Make.scene(root)
		var first = _spawn(scene)
		await frames(2)
		await get_tree().physics_frame
		first.apply_force(Vector3(600, 0, 0), Vector3(0, 0.5, 0))
		SpawnBudget.release(first)
		await frames(5)
		equal(_spawn(scene, 20), first)
		await frames(10)
		equal(first.global_transform, Make.at(Vector3(20, 0, 0)))
		first.free()


func _sleep_of(body):
	var states = [body.sleeping]
	for tick in 5:
		await get_tree().physics_frame
		states.append(body.sleeping)
	return states


func test_a_body_that_was_saved_asleep_sleeps_as_a_new_one_does():
	var scene = Make.scene(Make.solid(RigidBody3D.new(), Vector3.ONE, {sleeping = true}))
	var expected = await _sleep_of(add(scene.instantiate(), Vector3(-9, 0, 0)))
	for life in 3:
		await frames(5)
		var body = _spawn(scene)
		equal(await _sleep_of(body), expected, "life %d" % life)
		SpawnBudget.release(body)
	equal(gained("pool_hits"), 2)


func _kicked(body):
	body.apply_impulse(Vector3(10, 0, 0), Vector3(0, 0.5, 0))
	await frames(3)
	return [body.linear_velocity, body.angular_velocity]


func test_an_impulse_in_the_frame_of_the_spawn_goes_by_no_mass_of_the_last_life():
	for properties in [{mass = 0.4}, {mass = 5, lock_rotation = true}]:
		var scene = Make.scene(_floating(properties))
		var expected = await _kicked(add(scene.instantiate(), Vector3(-90, 0, 0)))
		var first = _spawn(scene)
		first.mass = 50
		await frames(3)
		SpawnBudget.release(first)
		await frames(4)
		equal(_spawn(scene), first)
		equal(str(await _kicked(first)), str(expected))
		for body in level.find_children("*", "RigidBody3D", true, false):
			body.free()


func test_a_scene_whose_script_changes_its_body_in_the_server_is_not_pooled():
	var source = "extends RigidBody3D\nfunc _ready():\n\tPhysicsServer3D.%s(get_rid(), 0, null)"
	contains(str(SpawnBudget.check_scene(Make.scene(Make.script(source % "body_set_param").new()))), "body_set_param")
	equal(SpawnBudget.check_scene(Make.scene(Make.script(source % "body_set_state").new())).size(), 0)
