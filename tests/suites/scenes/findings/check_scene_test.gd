extends TestCase


func setups():
	return HEADLESS + ["release-godot"]


func _hazard(name):
	return load("res://fixtures/hazards/%s.tscn" % name)


func _is_reused(scene, properties = {}):
	var hits = gained("pool_hits")
	for life in 2:
		SpawnBudget.release(SpawnBudget.submit_now(Make.request(scene, {properties = properties})))
		await frames(4)
	return gained("pool_hits") > hits


func _expect_fallback(scene, node, cause):
	var findings = "\n".join(SpawnBudget.check_scene(scene))
	for part in ['Node "%s"' % node, cause, "The scene is not pooled."]:
		contains(findings, part)
	equal(await _is_reused(scene), false, cause)
	contains(SpawnBudget.run_command("pools"), cause)


func test_scripts_that_a_reset_would_mislead_are_named_and_not_pooled():
	await _expect_fallback(_hazard("tree_tween"), "TreeTween", "tween on the tree")
	await _expect_fallback(_hazard("ready_setter_set"), "ReadySetterSet", "setter of title tests is_node_ready()")
	await _expect_fallback(_hazard("waits_for_owner"), "State", "_ready tests is_node_ready()")
	await _expect_fallback(_hazard("builds_in_init"), "BuildsInInit", "added by an _init")
	await _expect_fallback(_hazard("user_signal"), "UserSignal", "add_user_signal")


func test_nodes_that_cannot_be_reset_are_named_and_not_pooled():
	for kind in ["SoftBody3D", "HTTPRequest", "AudioListener3D", "VideoStreamPlayer", "VehicleWheel3D"]:
		await _expect_fallback(Make.scene(Make.node(Node3D.new(), {}, [ClassDB.instantiate(kind)])), kind, "a " + kind)


func test_why_a_scene_is_not_pooled_is_told_for_as_long_as_the_game_holds_it():
	var scene = _hazard("tree_tween")
	await _is_reused(scene)
	await seconds(5)
	contains(SpawnBudget.run_command("pools"), "tween on the tree")
	scene = null
	await seconds(5)
	contains(SpawnBudget.run_command("pools"), "No pools yet.")


func test_a_setter_that_tests_readiness_costs_only_the_spawns_that_set_it():
	contains(SpawnBudget.check_scene(_hazard("ready_setter"))[0], "gets a new instance")
	equal(await _is_reused(_hazard("ready_setter"), {"title": "Inn"}), false)
	equal(await _is_reused(_hazard("ready_setter")), true)


func test_queue_free_is_no_finding():
	equal(SpawnBudget.check_scene(_hazard("frees_itself")), PackedStringArray())
	equal(await _is_reused(_hazard("frees_itself")), true)


func test_comments_strings_and_bound_tweens_are_no_findings():
	equal(SpawnBudget.check_scene(_hazard("innocent")), PackedStringArray())
	equal(await _is_reused(_hazard("innocent")), true)


func test_a_property_that_does_not_take_its_value_back_ends_pooling_aloud():
	AudioServer.add_bus()
	AudioServer.set_bus_name(1, "Cave")
	var sound = Make.node(AudioStreamPlayer.new(), {name = "Drip", bus = &"Cave"})
	var scene = Make.scene(Make.node(Node3D.new(), {name = "Stubborn"}, [sound]))
	await analyse(scene)
	SpawnBudget.spawned.connect(func(_node, _source): AudioServer.remove_bus(1), CONNECT_ONE_SHOT)
	equal(await _is_reused(scene), false)
	contains(expect_message('Node "Drip": bus does not take its authored value back'), "Stubborn")
	contains("".join(SpawnBudget.check_scene(scene)), "bus")


func test_an_authored_nan_is_restored_like_any_other_number():
	var scene = Make.scene(Make.node(MeshInstance3D.new(), {lod_bias = NAN}))
	SpawnBudget.spawned.connect(func(node, _source): node.lod_bias = 2.0, CONNECT_ONE_SHOT)
	equal(await _is_reused(scene), true)
	check(is_nan(SpawnBudget.spawn_now(scene, Transform3D()).lod_bias))


func test_reading_the_contact_count_is_named_and_not_pooled():
	var script = Make.script("extends RigidBody3D\nfunc touches():\n\treturn get_contact_count() > 0\n")
	await _expect_fallback(Make.scene(script.new()), "RigidBody3D", "get_contact_count()")
