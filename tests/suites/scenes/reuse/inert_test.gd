extends TestCase
## Each test runs with the full reset and with RESET_NONE.

const LISTENER = """extends Node
func _ready():
	Bus.ping.connect(func(): Bus.event.emit(self, "heard"))
func _process(_delta):
	Bus.event.emit(self, "processed")
func _input(_event):
	Bus.event.emit(self, "input")
"""


func setups():
	return BOTH_ENGINES + RELEASE


func _both_resets(build):
	var scenes = []
	for reset in [SpawnBudgetPoolOptions.RESET_FULL, SpawnBudgetPoolOptions.RESET_NONE]:
		scenes.append(
			Make.scene(Make.node(build.call(), {}, [Make.node(SpawnBudgetPoolOptions.new(), {reset = reset})]))
		)
	return scenes


func _parked(scene, frames_lived = 3):
	var node = SpawnBudget.spawn_now(scene, Transform3D())
	await frames(frames_lived)
	var parked = SpawnBudget.get_stats().parked
	SpawnBudget.release(node)
	await frames(4)
	equal(SpawnBudget.get_stats().parked, parked + 1, SpawnBudget.run_command("pools"))
	return node


func test_only_the_living_are_listed_process_or_hear():
	var build = func():
		var root = Make.node(
			Node3D.new(), {}, [Make.node(Make.script(LISTENER).new(), {process_mode = PROCESS_MODE_ALWAYS})]
		)
		root.add_to_group("enemies", true)
		return root
	var events = record(Bus.event)
	for scene in _both_resets(build):
		var nodes = range(25).map(func(_index): return SpawnBudget.spawn_now(scene, Transform3D()))
		nodes.slice(5).map(SpawnBudget.release)
		for living in [5, 25]:
			await frames(2)
			events.clear()
			Bus.ping.emit()
			get_tree().root.push_input(InputEventAction.new())
			await frames()
			var kinds = events.map(func(it): return it[1])
			equal(["heard", "input", "processed"].map(kinds.count), [living, living, living])
			equal(get_tree().get_node_count_in_group("enemies"), living)
			range(20).map(func(_index): SpawnBudget.spawn_now(scene, Transform3D()))
		SpawnBudget.clear_all()
		await frames()


func test_nothing_parked_is_solid_or_detects():
	set_setting("pool/move_parked", false)
	var build = func():
		var library = MeshLibrary.new()
		library.create_item(0)
		library.set_item_shapes(0, [BoxShape3D.new(), Transform3D()])
		var grid = Make.node(GridMap.new(), {mesh_library = library, position = Vector3(9, -1, -1)})
		grid.set_cell_item(Vector3i.ZERO, 0)
		var stubborn = {disable_mode = CollisionObject3D.DISABLE_MODE_KEEP_ACTIVE, process_mode = PROCESS_MODE_ALWAYS}
		var csg = Make.node(CSGBox3D.new(), {use_collision = true, position = Vector3(5, 0, 0)})
		return Make.node(Node3D.new(), {}, [Make.solid(StaticBody3D.new(), Vector3.ONE, stubborn), csg, grid])
	var solids = func():
		var found = []
		for x in [0, 5, 10]:
			found.append(not (await cast_ray(Vector3(x, 3, 0), Vector3(x, 0, 0))).is_empty())
		return found
	for scene in _both_resets(build):
		await _parked(scene)
		equal(await solids.call(), [false, false, false])
		SpawnBudget.spawn_now(scene, Transform3D())
		equal(await solids.call(), [true, true, true])
		SpawnBudget.clear_all()
		await frames()


func test_nothing_parked_shows_and_a_hidden_part_stays_hidden():
	var build = func():
		var under_a_plain_node = Make.node(Node.new(), {}, [MeshInstance3D.new()])
		var hud = Make.node(CanvasLayer.new(), {}, [ProgressBar.new()])
		return Make.node(
			Node3D.new(), {}, [under_a_plain_node, hud, Label.new(), Make.node(Sprite3D.new(), {visible = false})]
		)
	var shown = func(root):
		var visuals = root.find_children("*", "", true, false).filter(
			func(it): return it.has_method("is_visible_in_tree")
		)
		return visuals.filter(func(it): return it.is_visible_in_tree()).map(func(it): return it.get_class())
	for scene in _both_resets(build):
		var node = await _parked(scene)
		equal([shown.call(node), node.position], [[], Vector3(0, -1000, 0)])
		SpawnBudget.spawn_now(scene, Transform3D())
		equal(shown.call(node), ["MeshInstance3D", "ProgressBar", "Label"])


func test_a_parked_agent_gets_no_callbacks_and_others_walk_straight_through():
	set_setting("pool/move_parked", false)
	add(Make.navmesh_region(2, 10.0))
	var avoiding = func():
		return Make.node(NavigationAgent3D.new(), {name = "Agent", avoidance_enabled = true, radius = 1.0})
	var build = func():
		return Make.node(Node3D.new(), {}, [avoiding.call(), Make.navmesh_region(1, 1.0, Vector3.UP * 9)])
	var other = add(Make.node(Node3D.new(), {}, [avoiding.call()]), Vector3(-2.2, 0, 0.1)).get_node("Agent")
	var velocities = record(other.velocity_computed)
	other.target_position = Vector3(9, 0, 0)
	var safe_velocity = func():
		for frame in 5:
			other.velocity = Vector3(2, 0, 0)
			await frames()
		return velocities[-1][0]
	for scene in _both_resets(build):
		var node = await _parked(scene)
		var callbacks = record(node.get_node("Agent").velocity_computed)
		near(await safe_velocity.call(), Vector3(2, 0, 0), 0.001)
		equal(callbacks, [])
		check(not NavigationServer3D.region_get_enabled(node.get_child(1).get_rid()))
		SpawnBudget.spawn_now(scene, Transform3D())
		check((await safe_velocity.call()).distance_to(Vector3(2, 0, 0)) > 0.1, "a live one is avoided")
		SpawnBudget.clear_all()
		await frames(2)


func test_a_parked_camera_never_becomes_current():
	for scene in _both_resets(
		func(): return Make.node(Node3D.new(), {}, [Make.node(Camera3D.new(), {current = true})])
	):
		var main = add(Camera3D.new())
		var node = await _parked(scene)
		equal(get_viewport().get_camera_3d(), main)
		main.free()
		equal(get_viewport().get_camera_3d(), null)
		SpawnBudget.spawn_now(scene, Transform3D())
		equal(get_viewport().get_camera_3d(), node.get_child(0))
		SpawnBudget.clear_all()
		await frames()


func test_a_parked_instance_is_silent_and_sends_no_signals():
	var build = func():
		var sound = Make.node(AudioStreamPlayer.new(), {stream = load("res://zoo/beep.tres"), autoplay = true})
		var timer = Make.node(Timer.new(), {autostart = true, wait_time = 0.1, process_mode = PROCESS_MODE_ALWAYS})
		return Make.node(Node3D.new(), {}, [sound, timer, CPUParticles3D.new()])
	for scene in _both_resets(build):
		var node = await _parked(scene)
		var timeouts = record(node.get_child(1).timeout)
		await seconds(0.3)
		equal([node.get_child(0).playing, node.get_child(2).emitting, timeouts], [false, false, []])


func test_a_source_inside_a_pooled_scene_rests_while_parked():
	add(Make.viewer())
	var minion = Make.plain_scene()
	for scene in _both_resets(func(): return Make.node(Node3D.new(), {}, [Make.source(minion, {max_alive = 0})])):
		var node = await _parked(scene)
		equal(SpawnBudget.get_sources(), [])
		SpawnBudget.spawn_now(scene, Transform3D())
		node.get_child(0).max_alive = 2
		await frames(4)
		equal(SpawnBudget.get_population(), 3)
		SpawnBudget.release(node)
		await frames(2)
		equal(SpawnBudget.get_population(), 0)
