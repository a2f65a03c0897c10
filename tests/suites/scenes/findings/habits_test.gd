extends TestCase


func _scene(body, base = "Node3D"):
	return Make.scene(Make.script("extends %s\n%s\n" % [base, body]).new())


func _findings(scene):
	return "\n".join(SpawnBudget.check_scene(scene))


func test_a_script_that_reaches_for_its_parent_is_named_with_its_line():
	for reach in ["get_parent()", '$"../Gun"', "get_node('../Gun')", "get_parent_node_3d().position"]:
		var findings = _findings(_scene("# get_parent()\nfunc aim():\n\treturn " + reach))
		contains(findings, "line 4 of its script")
		contains(findings, "direct_child")
	equal(_findings(_scene("func drop():\n\tget_parent().add_child(Node.new())")), "")
	equal(_findings(_scene("func own():\n\treturn $Gun.get_parent()")), "")
	var part = Make.script('extends Node\nfunc aim():\n\treturn [get_parent(), $"../Gun"]').new()
	equal(_findings(Make.scene(Make.node(Node3D.new(), {}, [part]))), "")


func test_a_deletion_guard_is_named_only_beside_a_release():
	var guarded = "func hit():\n\tif not is_queued_for_deletion():\n\t\t"
	contains(_findings(_scene(guarded + "SpawnBudget.release_or_free(self)")), "line 3 of its script tests is_queued")
	equal(_findings(_scene(guarded + "queue_free()")), "")


func test_a_tween_of_the_parent_and_two_notification_handlers_keep_a_scene_out_of_the_pool():
	contains(_findings(_scene("func fly():\n\tget_parent().create_tween()")), "not pooled")
	var hears = "func _notification(_what):\n\tpass"
	contains(_findings(_scene(hears, '"res://fixtures/listener.gd"')), "both have _notification")
	equal(_findings(_scene("", '"res://fixtures/listener.gd"')), "")


func test_the_contacts_of_a_physics_state_are_no_finding():
	equal(_findings(_scene("func _integrate_forces(state):\n\tprint(state.get_contact_count())", "RigidBody3D")), "")


func test_a_direct_child_is_right_under_its_parent_and_ends_like_any_other():
	var scene = _scene("@onready var shooter = get_parent()")
	var shooter = add(Node3D.new(), Vector3.UP)
	add(Make.viewer())
	var source = add(Make.source(scene, {direct_child = true, spawn_parent = shooter, max_alive = 2}))
	equal(source.get_warnings(), PackedStringArray())
	var shell = SpawnBudget.submit_now(Make.request(scene, {direct_child = true, parent = shooter}))
	await frames(3)
	equal([shell.global_position, shooter.get_child_count()], [Vector3.ZERO, 3])
	check_all(shooter.get_children(), func(it): return it.shooter == shooter)
	var ends = record(SpawnBudget.despawned)
	source.enabled = false
	SpawnBudget.release(shell)
	shooter.get_child(1).queue_free()
	await frames(2)
	equal(shooter.get_child_count(), 1)
	shooter.free()
	var reasons = [SpawnBudget.REASON_RELEASED, SpawnBudget.REASON_FREED, SpawnBudget.REASON_UNLOADED]
	equal(ends.map(func(it): return it[2]), reasons)


func test_paths_in_properties_reach_their_nodes_from_the_source():
	var post = add(Make.node(Marker3D.new(), {name = "Post"}))
	var scene = _scene("@export var stops: Array[Node3D]\n@export var route: NodePath\n@export var own: NodePath")
	add(Make.viewer())
	var source = add(Make.source(scene, {properties = {stops = [^"../Post"], route = ^"../Post", own = ^"."}}))
	var guard = await source.spawned
	equal([guard.stops, guard.get_node(guard.route), guard.own], [[post], post, ^"."])


func test_releasing_and_asking_work_from_a_thread_group():
	if lacks("threads"):
		return
	var hit = "func _process(_delta):\n\tif SpawnBudget.is_alive(self):\n\t\tSpawnBudget.release_or_free(self)"
	var root = Make.script("extends Node3D\n" + hit).new()
	root.process_thread_group = PROCESS_THREAD_GROUP_SUB_THREAD
	var instance = SpawnBudget.spawn_now(Make.scene(root), Transform3D())
	await frames(3)
	var thread = Thread.new()
	thread.start(SpawnBudget.is_alive.bind(instance))
	equal([SpawnBudget.get_population(), thread.wait_to_finish()], [0, false])
