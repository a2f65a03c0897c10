extends TestCase

const PLACE = Vector2(1024, -40)
const EARLIER_PLACE = Vector2(0, -30)


func setups():
	return HEADLESS + ["release-godot"]


func new_level():
	return Node2D.new()


func _world():
	var zones = [PLACE, EARLIER_PLACE].map(
		func(at): return Make.node(Area2D.new(), {position = at}, [MakeOnly2D.shape(Vector2(40, 200))])
	)
	var ground = [
		MakeOnly2D.tiles({Rect2i(-10, 0, 60, 1): MakeOnly2D.WALL}), MakeOnly2D.navmesh(Rect2(-300, -300, 2000, 300))
	]
	return add(Make.node(SubViewport.new(), {}, zones + ground))


func _maul(root, stranger):
	root.propagate_call("die")
	for node in [root] + Make.below(root):
		node.set("modulate", Color.RED)
		node.set("z_index", 3)
		if node is PhysicsBody2D:
			node.add_collision_exception_with(stranger)
		if node is RigidBody2D:
			node.apply_torque_impulse(500)
			node.add_constant_force(Vector2.UP * 100)
	root.scale.x = -1


func _differences(scene, worlds):
	var hits = gained("pool_hits")
	var fresh = Make.node(scene.instantiate(), {position = PLACE})
	worlds[0].add_child(fresh)
	var reused = SpawnBudget.spawn_at_2d(scene, PLACE)
	var observers = [Observer.new(fresh), Observer.new(reused)]
	for index in 4:
		observers[index / 2].watch(worlds[index / 2].get_child(index % 2))
	var found = [] if gained("pool_hits") > hits else ["it was not reused: " + SpawnBudget.run_command("pools")]
	for frame in 75:
		if not found:
			found = Observer.differences(observers[0].look(), observers[1].look()).map(
				func(it): return str(frame, ": ", it)
			)
			await frames()
	observers.clear()
	fresh.queue_free()
	SpawnBudget.release(reused)
	await frames(4)
	return found.slice(0, 5)


func test_a_mauled_or_prewarmed_instance_behaves_like_a_fresh_one():
	var worlds = [_world(), _world()]
	var stranger = add(MakeOnly2D.block(Vector2.ONE))
	SpawnBudget.default_parent = worlds[1]
	for wait in 10:
		OS.delay_msec(5)
		await frames()
	for is_prewarmed in [false, true]:
		var scenes = Zoo2D.all()
		for title in scenes:
			equal(SpawnBudget.check_scene(scenes[title]), PackedStringArray(), title)
			if is_prewarmed:
				SpawnBudget.prewarm(scenes[title], 1)
			else:
				var root = SpawnBudget.spawn_now_2d(scenes[title], Transform2D(0.1, EARLIER_PLACE))
				await frames(80)
				_maul(root, stranger)
				await frames(3)
				SpawnBudget.release(root)
			await frames(10)
			for life in 2:
				equal(
					await _differences(scenes[title], worlds),
					[],
					"%s, prewarmed %s, life %d" % [title, is_prewarmed, life]
				)


func test_one_whose_tiles_were_changed_is_retired():
	var scene = Zoo2D.all().room
	for life in 2:
		var room = SpawnBudget.spawn_at_2d(scene, Vector2.ZERO)
		equal(room.get_child(0).get_used_cells().size(), 2)
		room.get_child(0).erase_cell(Vector2i.ZERO)
		SpawnBudget.release(room)
		await frames(4)


func test_nothing_parked_is_solid():
	set_setting("pool/move_parked", false)
	var query = Make.node(PhysicsPointQueryParameters2D.new(), {position = Vector2(3, 3), collide_with_areas = true})
	var solids = func(): return level.get_world_2d().direct_space_state.intersect_point(query).size()
	for title in ["room", "walker", "coin", "platform"]:
		var scene = Zoo2D.all()[title]
		for life in 2:
			var root = SpawnBudget.spawn_at_2d(scene, Vector2.ZERO)
			await frames(2)
			check(await in_physics(solids) > 0, title)
			SpawnBudget.release(root)
			await frames(2)
			equal(await in_physics(solids), 0, title)
	equal(gained("pool_hits"), 4)


func test_the_newest_is_last_and_sorts_and_inherits_as_a_child_of_the_parent():
	var scene = Make.scene(Sprite2D.new())
	var nodes = range(3).map(func(_index): return SpawnBudget.spawn_at_2d(scene, Vector2.ZERO))
	var container = nodes[0].get_parent()
	equal([container.y_sort_enabled, container.use_parent_material], [false, true])
	SpawnBudget.release(nodes[0])
	await frames(3)
	level.y_sort_enabled = true
	equal(
		[SpawnBudget.spawn_at_2d(scene, Vector2.ZERO), nodes[0].get_index(), container.y_sort_enabled],
		[nodes[0], 2, true]
	)


func test_the_transform_is_global_under_a_turned_parent_and_spawn_at_keeps_the_scenes_own():
	level.transform = Transform2D(1.0, Vector2(2, 2), 0, Vector2(30, 40))
	var scene = Make.scene(Make.node(Node2D.new(), {rotation = 0.5, scale = Vector2(3, 3)}))
	for life in 2:
		var nodes = [
			SpawnBudget.spawn_now_2d(scene, Transform2D(2.0, Vector2(7, 8))),
			SpawnBudget.spawn_at_2d(scene, Vector2(7, 8))
		]
		check(nodes[0].global_transform.is_equal_approx(Transform2D(2.0, Vector2(7, 8))))
		check(nodes[1].global_transform.is_equal_approx(Transform2D(0.5, Vector2(3, 3), 0, Vector2(7, 8))))
		nodes.map(SpawnBudget.release)
		await frames(3)
