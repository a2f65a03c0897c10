extends "res://fixtures/picture_case.gd"

const READY = "res://addons/spawn_budget/patterns"
const CELL = Vector2i(560, 560)


func _color_at(point):
	return (await _whole_picture("projectiles-probe")).get_pixelv(point)


func _is_about(color, expected):
	return absf(color.r - expected.r) + absf(color.g - expected.g) + absf(color.b - expected.b) < 0.1


## Two frames of 64 pixels: blue with a red nose, and green with a yellow one.
func _sheet():
	var image = Image.create_empty(128, 64, false, Image.FORMAT_RGBA8)
	for index in 4:
		image.fill_rect(Rect2i(32 * index, 0, 32, 64), [Color.BLUE, Color.RED, Color.GREEN, Color.YELLOW][index])
	return ImageTexture.create_from_image(image)


func test_the_newer_one_stays_on_top_whatever_goes_and_whatever_its_frame():
	var gun = add(Make.node(SweptProjectiles2D.new(), {texture = _sheet(), hframes = 2, frames_per_second = 0}))
	var others = range(200).map(func(_index): return gun.fire(Vector2(600, 400), Vector2.ZERO))
	var older = gun.fire(Vector2(200, 200), Vector2.ZERO)
	var newer = gun.fire(Vector2(232, 200), Vector2.ZERO)
	equal(await _color_at(Vector2(216, 200)), Color.BLUE)
	others.slice(1).map(gun.cancel)
	gun.set_projectile_frame(older, 1)
	equal([await _color_at(Vector2(216, 200)), await _color_at(Vector2(184, 200))], [Color.BLUE, Color.GREEN])
	gun.set_projectile_velocity(newer, Vector2.LEFT)
	gun.set_projectile_velocity(newer, Vector2.ZERO)
	equal(await _color_at(Vector2(216, 200)), Color.RED, "it keeps its facing")


func test_2d_ones_are_tinted_and_scaled_as_a_sprite_is_and_lie_under_their_nodes_children():
	var white = MakeOnly2D.texture(Vector2i(64, 32))
	for hframes in [1, 2]:
		var child = Make.node(Sprite2D.new(), {texture = white, position = Vector2(400, 200)})
		var look = {texture = white, hframes = hframes, self_modulate = Color.YELLOW}
		var gun = add(Make.node(SweptProjectiles2D.new(), look, [child]))
		var ids = [200, 400].map(func(x): return gun.fire(Vector2(x, 200), Vector2.ZERO))
		equal([await _color_at(Vector2(200, 200)), await _color_at(Vector2(400, 200))], [Color.YELLOW, Color.WHITE])
		gun.set_projectile_color(ids[0], Color.CYAN)
		gun.set_projectile_scale(ids[0], 3)
		equal(await _color_at(Vector2(200, 240)), Color.GREEN)
		gun.free()


func test_3d_ones_take_their_colours_with_a_standard_material_and_follow_its_edits():
	add(Camera3D.new(), Vector3(0, 0, 5))
	var middle = get_viewport().size / 2
	for is_on_the_mesh in [false, true]:
		var glow = Make.node(StandardMaterial3D.new(), {shading_mode = 0, albedo_color = Color.YELLOW})
		var gun = add(Make.node(SweptProjectiles.new(), {mesh = BoxMesh.new()}))
		(gun.mesh if is_on_the_mesh else gun).material = glow
		gun.set_projectile_color(gun.fire(Vector3.ZERO, Vector3.ZERO), Color.CYAN)
		check(_is_about(await _color_at(middle), Color.GREEN))
		glow.albedo_color = Color.MAGENTA
		check(_is_about(await _color_at(middle), Color.BLUE))
		check(not glow.vertex_color_use_as_albedo)
		gun.free()


func _dot():
	var gradient = Make.node(Gradient.new(), {offsets = [0.6, 1], colors = [Color.WHITE, Color(1, 1, 1, 0)]})
	var look = {width = 12, height = 12, fill = GradientTexture2D.FILL_RADIAL, gradient = gradient}
	return Make.node(GradientTexture2D.new(), look.merged({fill_from = Vector2.ONE / 2, fill_to = Vector2(1, 0.5)}))


func _stage(file):
	var stage = Make.node(SubViewport.new(), {size = CELL, render_target_update_mode = SubViewport.UPDATE_ALWAYS})
	var pattern = load(READY.path_join(file))
	var title = Make.node(Label.new(), {text = file.get_basename(), position = Vector2(14, 8)})
	title.add_theme_font_size_override("font_size", 30)
	var backdrop = Make.node(ColorRect.new(), {color = Color("141826"), size = CELL - Vector2i(4, 4)})
	var properties = {pattern = pattern, autoplay = true, random_seed = 3}
	if file == "sphere.tres":
		var ball = Make.node(SphereMesh.new(), {radius = 0.12, height = 0.24, radial_segments = 8, rings = 4})
		properties.projectiles = Make.node(SweptProjectiles.new(), {mesh = ball, lifetime = 2.2})
		var sky = Make.node(Environment.new(), {background_mode = 1, background_color = backdrop.color})
		var camera = Make.node(Camera3D.new(), {position = Vector3(0, 0, 11), environment = sky})
		backdrop.hide()
		Make.node(stage, {own_world_3d = true}, [backdrop, camera, DirectionalLight3D.new(), properties.projectiles])
		return Make.node(stage, {}, [Make.node(SweptProjectileEmitter.new(), properties), title])
	var is_all_round = pattern.shape in [pattern.SHAPE_RING, pattern.SHAPE_PATH]
	properties.position = Vector2(CELL.x / 2, CELL.y / 2 if is_all_round else 70)
	properties.rotation = PI / 2
	properties.projectiles = Make.node(SweptProjectiles2D.new(), {texture = _dot()})
	properties.target = Make.node(Node2D.new(), {position = Vector2(380, 520)})
	var emitter = Make.node(SweptProjectileEmitter2D.new(), properties)
	return Make.node(stage, {}, [backdrop, properties.projectiles, properties.target, emitter, title])


## The picture is the manual's gallery.
func test_each_ready_pattern_is_seen():
	var files = Array(ResourceLoader.list_directory(READY))
	var stages = files.map(func(file): return add(_stage(file)))
	await frames(128)
	var gallery = Image.create_empty(4 * CELL.x, 3 * CELL.y, false, Image.FORMAT_RGB8)
	for index in stages.size():
		var picture = stages[index].get_texture().get_image()
		picture.convert(Image.FORMAT_RGB8)
		gallery.blit_rect(picture, Rect2i(Vector2i.ZERO, CELL), Vector2i(index % 4, index / 4) * CELL)
		var below_the_title = picture.get_region(Rect2i(0, 60, CELL.x - 4, CELL.y - 64)).get_data()
		check(Array(below_the_title).filter(func(channel): return channel > 160).size() > 1000, files[index])
	gallery.resize(1280, 960, Image.INTERPOLATE_LANCZOS)
	gallery.save_png(Arguments.value("output", "user://").path_join("patterns.png"))
