extends "res://fixtures/picture_case.gd"


## Through Godot's own glTF exporter and importer.
func _imported_puppet():
	var puppet = Make.scene(MakeCrowd.puppet()).instantiate()
	var states = [GLTFState.new(), GLTFState.new()]
	var document = GLTFDocument.new()
	document.append_from_scene(puppet, states[0])
	document.append_from_buffer(document.generate_buffer(states[0]), "", states[1])
	puppet.free()
	return Make.scene(document.generate_scene(states[1]))


func test_a_baked_model_looks_like_its_scene_at_each_moment():
	add(Make.node(Camera3D.new(), {}, [DirectionalLight3D.new()]), Vector3(0, 1.2, 3))
	var empty = await _picture("empty")
	var scene = _imported_puppet()
	var model = SpawnBudgetCrowdModel.bake(scene, ["Walk", "death"])
	var copies = Make.node(MultiMesh.new(), {transform_format = 1, use_colors = true, use_custom_data = true})
	Make.node(copies, {mesh = model.mesh, instance_count = 1})
	copies.set_instance_transform(0, Transform3D())
	copies.set_instance_color(0, Color.WHITE)
	var pair = [add(scene.instantiate()), add(Make.node(MultiMeshInstance3D.new(), {multimesh = copies}))]
	var player = pair[0].find_children("*", "AnimationPlayer")[0]
	for animation in model.animations:
		for share in [0.0, 0.35, 0.9]:
			var clip = model.animations[animation]
			player.play(animation, -1, 0)
			player.seek(clip.z * share, true)
			copies.set_instance_custom_data(0, Color(clip.x + floor(clip.y * share), fmod(clip.y * share, 1), 0, 0))
			var pictures = []
			for shown in pair:
				pair.map(func(it): it.visible = it == shown)
				pictures.append(await _picture("%s-%s-%s" % [animation, share, pair.find(shown)]))
			check(_difference(pictures[0], empty) > 2000)
			near(_difference(pictures[0], pictures[1]), 0, 80, "%s at %s" % [animation, share])


func _promote_and_compare(crowd, name):
	var empty = await _picture("empty")
	var id = crowd.add_member(Vector2(500, 300) if crowd is Node2D else Vector3.ZERO)
	crowd.set_member_velocity(id, Vector2.LEFT if crowd is Node2D else Vector3(1, 0, 1))
	await frames(30)
	crowd.set_member_velocity(id, Vector2.ZERO if crowd is Node2D else Vector3.ZERO)
	var before = await _picture(name + "-member")
	crowd.max_promoted = 1
	check(_difference(before, empty) > 500)
	for frame in 8:
		await frames()
		var picture = get_viewport().get_texture().get_image()
		picture.resize(288, 162)
		near(_difference(picture, before), 0, 80, "frame %d" % frame)
	await _picture(name + "-promoted")
	equal(crowd.get_promoted_count(), 1)
	crowd.scene = null
	await frames(8)
	crowd.set_member_color(id, Color.RED)
	check(_difference(await _picture(name + "-red"), before) > 200)


func test_a_promotion_changes_no_frame():
	add(Make.node(Camera3D.new(), {}, [DirectionalLight3D.new()]), Vector3(0, 1.2, 3))
	var scene = Make.scene(MakeCrowd.puppet())
	var rules = {scene = scene, model = SpawnBudgetCrowdModel.bake(scene, []), behavior = 3, max_promoted = 0}
	await _promote_and_compare(add(Make.node(SpawnBudgetCrowd.new(), rules)), "crowd")


func test_nor_does_one_in_2d():
	var image = Image.create_empty(200, 100, false, Image.FORMAT_RGBA8)
	image.fill(Color.YELLOW)
	image.fill_rect(Rect2i(0, 0, 60, 40), Color.BLUE)
	var sheet = SpriteFrames.new()
	sheet.add_frame("default", ImageTexture.create_from_image(image))
	var scene = Make.scene(Make.node(AnimatedSprite2D.new(), {sprite_frames = sheet}))
	var rules = {scene = scene, sprite_frames = sheet, behavior = 3, max_promoted = 0}
	await _promote_and_compare(add(Make.node(SpawnBudgetCrowd2D.new(), rules)), "crowd-2d")
