extends TestCase


func setups():
	return HEADLESS + ["release-godot"]


func test_a_model_is_baked_headless_and_survives_saving():
	var model = SpawnBudgetCrowdModel.bake(Make.scene(MakeCrowd.puppet()), ["walk", "death", "fly"])
	contains(expect_message('no animation "fly"'), "Walk")
	equal(ResourceSaver.save(model, "user://model.tres"), OK)
	var loaded = ResourceLoader.load("user://model.tres", "", ResourceLoader.CACHE_MODE_IGNORE)
	equal(loaded.animations, {"walk": Vector3(0, 30, 1), "death": Vector3(31, 15, 0.5)})
	equal(loaded.mesh.get_surface_count(), 4)
	var poses = loaded.mesh.surface_get_material(3).get_shader_parameter("crowd_poses").get_image()
	near(poses.get_pixel(poses.get_width() - 3, 15).a, -0.45, 0.001, "the hat, half way")
	DirAccess.remove_absolute("user://model.tres")


func test_what_cannot_be_baked_says_why():
	var cases = {"is null": null, "is empty": PackedScene.new(), "no MeshInstance3D": Make.plain_scene()}
	for cause in cases:
		equal(SpawnBudgetCrowdModel.bake(cases[cause], []), null)
		expect_message(cause)
	var names = range(9).map(func(_index): return "walk")
	equal(SpawnBudgetCrowdModel.bake(Make.scene(MakeCrowd.puppet()), names, 240), null)
	expect_message("at most 2048")


func test_the_dead_are_drawn_for_their_animation_and_nobody_out_of_view_is():
	add(Camera3D.new(), Vector3(0, 1, 10))
	var model = SpawnBudgetCrowdModel.bake(Make.scene(MakeCrowd.puppet()), ["walk", "death"])
	var crowd = add(Make.node(SpawnBudgetCrowd.new(), {model = model, behavior = 3}))
	var ids = crowd.add_members([Vector3.ZERO, Vector3(0, 0, 90)])
	await frames(5)
	crowd.damage(ids[0], 1)
	await seconds(0.4)
	equal([crowd.get_drawn_count(), crowd.get_count()], [1, 1])
	await seconds(0.2)
	equal(crowd.get_drawn_count(), 0)
