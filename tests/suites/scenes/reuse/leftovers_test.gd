extends TestCase
## What a life leaves in a node, a resource or a server, and what outside it still holds that life.

const LISTENER = """extends Node3D
func _notification(what):
	if what in [10, 11, 13, 18, 20, 27, 41, 42]:
		Bus.event.emit(self, what)
"""


func setups():
	return BOTH_ENGINES


func _spawn(scene, position = Vector3.ZERO):
	return SpawnBudget.spawn_now(scene, Make.at(position))


func _next_life(scene, instance, position = Vector3.ZERO):
	SpawnBudget.release(instance)
	await frames(5)
	return _spawn(scene, position)


func _holding(child):
	return Make.scene(Make.node(Node3D.new(), {}, [child]))


func test_a_pinned_bone_is_let_go():
	var skeleton = Skeleton3D.new()
	skeleton.add_bone("Head")
	var scene = _holding(skeleton)
	var first = _spawn(scene)
	first.get_child(0).set_bone_global_pose_override(0, Make.at(Vector3.ONE), 1.0, true)
	await frames(2)
	equal(await _next_life(scene, first), first)
	await frames(2)
	equal(first.get_child(0).get_bone_global_pose(0), Transform3D())


func test_a_trail_drawn_into_a_local_mesh_retires_the_instance_and_pools_says_so():
	var mesh = Make.node(ImmediateMesh.new(), {resource_local_to_scene = true})
	var scene = Make.scene(Make.node(MeshInstance3D.new(), {mesh = mesh}))
	var sword = _spawn(scene)
	sword.mesh.surface_begin(Mesh.PRIMITIVE_POINTS)
	sword.mesh.surface_add_vertex(Vector3.ONE)
	sword.mesh.surface_end()
	sword = await _next_life(scene, sword)
	equal(sword.mesh.get_surface_count(), 0)
	contains(SpawnBudget.run_command("pools"), "get_surface_count() of a local ImmediateMesh")


func test_pools_names_an_authored_child_that_was_freed():
	var scene = _holding(Make.node(Node3D.new(), {name = "Shield"}))
	var knight = _spawn(scene)
	knight.get_child(0).free()
	await _next_life(scene, knight)
	contains(SpawnBudget.run_command("pools"), '"Shield" had been freed')


func test_an_outsiders_exception_ends_with_the_life():
	var scene = Make.scene(Make.block(Vector3.ONE))
	var player = add(Make.solid(CharacterBody3D.new()), Vector3.LEFT * 5)
	range(2000).map(func(_index): add(Node3D.new()))
	await seconds(2)
	var crate = _spawn(scene)
	player.add_collision_exception_with(crate)
	equal(await _next_life(scene, crate), crate)
	await frames(3)
	check(player.move_and_collide(Vector3.RIGHT * 10) != null)


func test_an_exception_with_a_body_that_was_freed_does_not_pile_up():
	var scene = Make.scene(Make.solid(RigidBody3D.new()))
	var bullet = _spawn(scene)
	var shooter = add(Make.block(Vector3.ONE))
	bullet.add_collision_exception_with(shooter)
	shooter.free()
	equal((await _next_life(scene, bullet)).get_collision_exceptions(), [])


func test_a_childs_timer_ends_with_the_life_unless_the_child_has_left():
	var scene = _holding(Node3D.new())
	var knight = _spawn(scene)
	var dropped = Make.node(knight, {}, [Node3D.new()]).get_child(1)
	knight.get_children().map(SpawnBudget.release_after.bind(0.5))
	dropped.reparent(level)
	equal(await _next_life(scene, knight), knight)
	await seconds(1)
	equal([knight.get_child_count(), is_instance_valid(dropped)], [1, false])


func test_a_body_that_was_saved_asleep_falls_in_every_life():
	var scene = Make.scene(Make.solid(RigidBody3D.new(), Vector3.ONE, {sleeping = true}))
	var crate = _spawn(scene)
	await frames(30)
	var height = crate.position.y
	check(height < -0.5, "a new one falls")
	equal(await _next_life(scene, crate), crate)
	await frames(30)
	near(crate.position.y, height, 0.1)


func test_a_body_that_had_come_to_rest_does_not_fall_asleep_at_the_top_of_a_toss():
	add(Make.ground())
	var scene = Make.scene(Make.solid(RigidBody3D.new()))
	var speeds = range(46, 58)
	var place = func(speed): return Vector3(speed * 3, 0.5, 0)
	var bodies = speeds.map(func(speed): return _spawn(scene, place.call(speed)))
	await frames(90)
	bodies.map(SpawnBudget.release)
	await frames(5)
	speeds.map(func(speed): _spawn(scene, place.call(speed) + Vector3.UP).linear_velocity.y = speed / 10.0)
	await seconds(3)
	bodies.map(func(body): near(body.position.y, 0.5, 0.1))


func test_looking_for_a_lifes_tweens_renames_nothing_that_the_game_hears():
	var instance = _spawn(Make.plain_scene())
	var tween = instance.create_tween()
	tween.tween_interval(9)
	var renames = record(get_tree().node_renamed)
	SpawnBudget.release(instance)
	await frames(3)
	equal([renames, tween.is_valid()], [[], false])


func test_children_that_follow_something_are_where_a_new_ones_are_by_the_next_frame():
	get_tree().physics_interpolation = true
	var curve = Curve3D.new()
	[Vector3.ZERO, Vector3.BACK * 10].map(curve.add_point)
	var remote = Make.node(RemoteTransform3D.new(), {remote_path = ^"../../../Target"})
	var follower = Make.node(PathFollow3D.new(), {progress = 4, name = "Follower"}, [remote])
	var parts = [
		Make.node(Path3D.new(), {curve = curve}, [follower]), Make.node(MeshInstance3D.new(), {name = "Target"})
	]
	var scene = Make.scene(Make.node(Node3D.new(), {}, parts))
	var places = func(root):
		return Make.below(root).map(
			func(it): return [it.global_position, it.get_global_transform_interpolated().origin]
		)
	var first = _spawn(scene, Vector3.LEFT * 30)
	first.get_child(0).get_child(0).progress = 9
	for frame in 3:
		places.call(first)
		await frames()
	equal(await _next_life(scene, first, Vector3.RIGHT * 20), first)
	var fresh = add(scene.instantiate(), Vector3.RIGHT * 20)
	equal(Make.below(first)[1].global_position, Make.below(fresh)[1].global_position, "on its path")
	await frames()
	equal(places.call(first), places.call(fresh))


func test_loot_can_be_dropped_at_once_when_the_game_frees_an_instance():
	var enemy = _spawn(Make.plain_scene())
	var drops = []
	SpawnBudget.despawned.connect(func(..._all): drops.append(_spawn(Make.plain_scene(), Vector3.UP)), CONNECT_ONE_SHOT)
	enemy.queue_free()
	await frames(2)
	equal([SpawnBudget.is_alive(drops[0]), drops[0].global_position], [true, Vector3.UP])


func test_a_parked_platform_is_not_baked_into_a_navmesh():
	var parse = func():
		var geometry = NavigationMeshSourceGeometryData3D.new()
		var colliders = {geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS}
		NavigationServer3D.parse_source_geometry_data(Make.node(NavigationMesh.new(), colliders), geometry, level)
		return geometry.has_data()
	var platform = _spawn(Make.scene(Make.block(Vector3.ONE)))
	check(parse.call())
	SpawnBudget.release(platform)
	await frames(2)
	check(not parse.call())


func test_a_reused_script_and_the_tree_are_told_what_a_new_one_is():
	var scene = Make.scene(Make.script(LISTENER).new())
	await analyse(scene)
	var events = record(Bus.event)
	get_tree().node_added.connect(_on_tree_signal.bind("added"))
	get_tree().node_removed.connect(_on_tree_signal.bind("removed"))
	add(scene.instantiate()).free()
	var fresh = events.map(func(it): return it[1])
	SpawnBudget.release(_spawn(scene))
	await frames(3)
	events.clear()
	SpawnBudget.release(_spawn(scene))
	await frames(3)
	equal([gained("pool_hits"), events.map(func(it): return it[1])], [1, fresh])


func _on_tree_signal(node, what):
	if node.get_script():
		Bus.event.emit(node, what)
