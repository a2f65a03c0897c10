extends TestCase
## Runs a fresh instance beside one that has lived, been mauled and been reused, and compares them in every frame.
## Each has a world of its own, so that both stand at the same coordinates and round alike.

const ZOO = "res://zoo/"
const FRAMES_COMPARED = 75
const PLACE = Vector3(64, 1.5, 0)
const EARLIER_PLACE = Vector3(0, 1.2, 64)

var _fresh_world
var _zones = []


func setups():
	return BOTH_ENGINES + RELEASE


func _scene_files():
	return Array(ResourceLoader.list_directory(ZOO)).filter(func(file): return file.ends_with(".tscn"))


func _build_world():
	var world = add(Make.node(SubViewport.new(), {own_world_3d = true}, [Camera3D.new()]))
	for place in [PLACE, EARLIER_PLACE]:
		var under = place * Vector3(1, 0, 1)
		_zones.append(Make.solid(Area3D.new(), Vector3(1.5, 3, 8), {position = place}))
		Make.node(
			world,
			{},
			[Make.block(Vector3(30, 2, 30), under + Vector3.DOWN), Make.navmesh_region(2, 10.0, under), _zones[-1]]
		)
	var map = world.find_world_3d().navigation_map
	while (
		NavigationServer3D.map_get_iteration_id(map) == 0 or NavigationServer3D.map_get_closest_point(map, PLACE).x < 60
	):
		await frames()
	return world


func _build_level():
	_fresh_world = await _build_world()
	SpawnBudget.default_parent = await _build_world()
	await frames(10)


## What a game may do to an instance during its life, and some that it should not.
func _maul(root):
	root.propagate_call("die")
	await frames(20)
	var stranger = Make.block(Vector3.ONE, Vector3(0, -50, 0))
	SpawnBudget.default_parent.add_child(stranger)
	for node in [root] + Make.below(root):
		node.set_meta("cursed", true)
		node.add_to_group("cursed")
		node.process_priority = 5
		node.set_multiplayer_authority(7, false)
		node.add_child(Node.new())
		node.move_child(node.get_child(0), -1)
		node.renamed.connect(stranger.hide)
		Bus.ping.connect(node.set_meta.bind("pinged", true))
		node.create_tween().tween_property(node, "process_physics_priority", 1000, 2.0)
		_maul_by_kind(node, stranger)
		node.process_mode = PROCESS_MODE_ALWAYS
	root.remove_meta("faction")
	if root.is_in_group("enemies"):
		root.remove_from_group("enemies")
	await frames(3)


func _maul_by_kind(node, stranger):
	if node is Node3D:
		node.visible = not node.visible
		node.rotate_z(0.3)
	if node is MeshInstance3D:
		node.top_level = true
		node.material_override = StandardMaterial3D.new()
	if node is CollisionObject3D:
		node.collision_layer = 3
		node.disable_mode = CollisionObject3D.DISABLE_MODE_KEEP_ACTIVE
	if node is PhysicsBody3D:
		node.add_collision_exception_with(stranger)
	if node is RigidBody3D:
		node.apply_torque_impulse(Vector3(0.1, 0.1, 0))
		node.add_constant_force(Vector3.UP)
	if node is Timer:
		node.start(9.0)
		node.paused = true
	if node is AnimationPlayer:
		node.speed_scale = 3


func _live_a_life(scene):
	var root = SpawnBudget.spawn_now(scene, Transform3D(Basis(Vector3.UP, 1.0), EARLIER_PLACE))
	await frames(35)
	await _maul(root)
	SpawnBudget.release(root)
	await frames(4)


## The first frame's worth of differences between a fresh instance and the pool's next.
func _compare(scene):
	var hits = gained("pool_hits")
	var fresh = Make.node(scene.instantiate(), {transform = Make.at(PLACE)})
	_fresh_world.add_child(fresh)
	var reused = SpawnBudget.spawn_now(scene, Make.at(PLACE))
	var observers = [Observer.new(fresh), Observer.new(reused)]
	for zone in _zones:
		observers.map(func(it): it.watch(zone))
	var found = [] if gained("pool_hits") > hits else ["it was not reused: " + SpawnBudget.run_command("pools")]
	for frame in FRAMES_COMPARED:
		if found:
			break
		found = Observer.differences(observers[0].look(), observers[1].look()).map(
			func(it): return "frame %d, %s" % [frame, it]
		)
		if frame == 10:
			Bus.ping.emit()
		await frames()
	observers.clear()
	fresh.queue_free()
	SpawnBudget.release(reused)
	await frames(4)
	return found


func _expect_same(file, scene, when):
	var found = await _compare(scene)
	check(found.is_empty(), "%s, %s: %s" % [file, when, "\n      ".join(found.slice(0, 6))])
	return found.is_empty()


func test_a_mauled_and_reused_instance_behaves_like_a_fresh_one():
	await _build_level()
	check(_scene_files().size() >= 15)
	for file in _scene_files():
		var scene = load(ZOO + file)
		equal(SpawnBudget.check_scene(scene), PackedStringArray(), file)
		await _live_a_life(scene)
		if await _expect_same(file, scene, "second life"):
			await _expect_same(file, scene, "third life")


## A local resource in a script's variable is lost with the script, so the pool cannot show it to be as new.
func test_one_that_lived_before_the_analysis_is_as_fresh_or_is_retired():
	if is_too_slow():
		return
	await _build_level()
	var retired = []
	for file in _scene_files():
		var scene = ResourceLoader.load(ZOO + file, "", ResourceLoader.CACHE_MODE_IGNORE)
		SpawnBudget.max_milliseconds_per_frame = 1e-9
		await _live_a_life(scene)
		SpawnBudget.max_milliseconds_per_frame = 0
		await frames(2)
		var found = await _compare(scene)
		if found and found[0].begins_with("it was not reused"):
			retired.append(file)
		else:
			equal(found, [], file)
	equal(retired, ["brute.tscn"])


func test_a_prewarmed_instance_behaves_like_a_fresh_one():
	if is_too_slow():
		return
	await _build_level()
	for file in _scene_files():
		SpawnBudget.prewarm(load(ZOO + file), 1)
		await frames(10)
		await _expect_same(file, load(ZOO + file), "prewarmed")


func test_the_harness_fails_when_the_reset_is_switched_off():
	await _build_level()
	for file in _scene_files():
		var root = load(ZOO + file).instantiate()
		root.add_child(Make.node(SpawnBudgetPoolOptions.new(), {reset = SpawnBudgetPoolOptions.RESET_NONE}))
		var scene = Make.scene(root)
		await _live_a_life(scene)
		var found = await _compare(scene)
		check(found and found[0].begins_with("frame 0"), "%s: %s" % [file, found.slice(0, 1)])
		SpawnBudget.clear_all()
