extends TestCase


func setups():
	return HEADLESS + ["threaded-godot"]


func new_level():
	return Node2D.new()


func test_a_horde_from_the_screens_edge_is_left_alone_at_any_zoom_and_follows_the_camera():
	var camera = add(Make.node(Camera2D.new(), {zoom = Vector2.ONE * 0.15}))
	var source = MakeOnly2D.source({scatter = SpawnSource2D.SCATTER_SCREEN_EDGE})
	var rules = {mode = 2, max_alive = 10, initial_batch = 10, recycle_enabled = true, recycle_mode = 1}
	var director = add(Make.node(SpawnBudgetDirector2D.new(), rules, [source]))
	await seconds(1)
	equal(gained("spawned"), 10)
	camera.position.x = 90000
	await seconds(1)
	equal(director.get_instances().filter(func(it): return it.position.x > 80000).size(), 10)
