extends TestCase


func setups():
	return HEADLESS + ["threaded-godot"]


func new_level():
	return Node2D.new()


func test_pixels_per_meter_only_ranks_the_two_dimensions():
	Make.node(level, {}, [Make.viewer(), Make2D.viewer()])
	SpawnBudget.set_budget(1)
	for pixels in [32, 200]:
		set_setting("2d/pixels_per_meter", pixels)
		await frames(3)
		var in_3d = SpawnBudget.request_spawn(Make.plain_scene(), Make.at(Vector3(0, 0, -10)))
		var in_2d = SpawnBudget.request_spawn_2d(Make2D.plain_scene(), Make2D.at(Vector2(640, 300)))
		await frames()
		equal([in_3d.is_pending(), in_2d.is_pending()], [pixels == 200, pixels == 32])
		await frames()
		equal(in_2d.get_instance().global_position, Vector2(640, 300))


func test_the_default_ring_is_4000_pixels_and_the_released_signals_carry_no_2d_node():
	add(Make2D.viewer())
	var heard = [record(SpawnBudget.spawned), record(SpawnBudget.despawned), record(SpawnBudget.despawned_2d)]
	var nodes = [3990, 4010].map(func(x): return SpawnBudget.spawn_at_2d(Make2D.plain_scene(), Vector2(x, 0)))
	await frames(3)
	equal([nodes.map(SpawnBudget.is_alive), heard.map(func(it): return it.size())], [[true, false], [0, 0, 1]])


func test_a_scene_of_the_wrong_kind_gets_one_message_that_names_the_right_way():
	var scenes = [
		Make.plain_scene("Solid"), Make2D.plain_scene("Card"), Make.scene(Make.node(Label.new(), {name = "Text"}))
	]
	for repeat in 2:
		equal(
			[SpawnBudget.spawn_at_2d(scenes[0], Vector2.ZERO), SpawnBudget.spawn_node_now(scenes[1], level)],
			[null, null]
		)
		equal(SpawnBudget.spawn_now_2d(scenes[2], Transform2D()), null)
	contains(expect_message('"Solid" has a Node3D root'), "Use spawn_now,")
	contains(expect_message('"Card" has a Node2D root'), "spawn_now_2d")
	contains(expect_message('"Text" has a Label root'), "spawn_node_now")
	add(MakeOnly2D.source({name = "Bats"}, scenes[0]))
	var director = add(
		Make.node(SpawnBudgetDirector2D.new(), {entries = [Make.entry(scenes[0])]}, [MakeOnly2D.source()])
	)
	add(Make.throttled(Node2D.new()))
	await frames(20)
	director.adopt_instance(SpawnBudget.spawn_at(scenes[0], Vector3.ZERO))
	expect_message("Use a SpawnSource for it")
	expect_message("is skipped. Use a SpawnBudgetDirector for it")
	expect_message("cannot adopt")
	expect_message("Use a TickGroupClient2D for it")


func test_a_new_request_is_not_scaled_to_nothing():
	equal(SpawnBudgetRequest2D.new().transform, Transform2D.IDENTITY)
