extends TestCase


func setups():
	return ["display"]


func _drawn():
	return RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_TOTAL_OBJECTS_IN_FRAME)


func test_prewarming_draws_a_scene_where_nobody_sees_it_and_runs_no_script():
	add(Camera3D.new())
	var events = record(Bus.event)
	await frames(3)
	var empty = get_viewport().get_texture().get_image().get_data()
	for warms in [false, true]:
		set_setting("pool/warm_shaders", warms)
		await frames(3)
		var parts = [Make.node(MeshInstance3D.new(), {mesh = BoxMesh.new(), visible = false}), OmniLight3D.new()]
		var finished = record(SpawnBudget.prewarm_finished)
		SpawnBudget.prewarm(Make.scene(Make.node(Make.PROBE.new(), {}, parts)), 1)
		var most_drawn = 0
		while not finished:
			await frames()
			most_drawn = maxi(most_drawn, _drawn())
			check(get_viewport().get_texture().get_image().get_data() == empty, "the picture changed")
		equal(most_drawn > 0, warms)
	await frames(2)
	equal(_drawn(), 0)
	check_all(events, func(it): return it[1] == "init")


func test_a_2d_scene_is_drawn_unseen_too():
	await frames(3)
	var empty = get_viewport().get_texture().get_image().get_data()
	var finished = record(SpawnBudget.prewarm_finished)
	SpawnBudget.prewarm(Make.scene(Make.node(Sprite2D.new(), {texture = MakeOnly2D.texture(Vector2i(99, 99))})), 1)
	var most_drawn = 0
	while not finished:
		await frames()
		most_drawn = maxi(most_drawn, _drawn())
		check(get_viewport().get_texture().get_image().get_data() == empty, "the picture changed")
	check(most_drawn > 0)
