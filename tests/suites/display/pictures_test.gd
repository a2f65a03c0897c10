extends "res://fixtures/picture_case.gd"
## What needs a real renderer. The pictures are left in the output folder, to be looked at.


func _count(picture, color):
	var count = 0
	for y in range(0, picture.get_height(), 2):
		for x in range(0, picture.get_width(), 2):
			var pixel = picture.get_pixel(x, y)
			count += int(absf(pixel.r - color.r) + absf(pixel.g - color.g) + absf(pixel.b - color.b) < 0.06)
	return count


func test_ten_thousand_projectiles_show_while_their_node_is_out_of_view():
	add(Camera3D.new(), Vector3(1000, 0, 30))
	var glow = Make.node(StandardMaterial3D.new(), {shading_mode = 0, albedo_color = Color.YELLOW})
	var mesh = Make.node(BoxMesh.new(), {size = Vector3(0.08, 0.08, 0.5)})
	var gun = add(Make.node(SweptProjectiles.new(), {capacity = 10000, mesh = mesh, material = glow}))
	for index in 10000:
		var heading = Vector3.RIGHT.rotated(Vector3.BACK, index * 2.39996)
		gun.fire(Vector3(1000, 0, 0) + heading * sqrt(index) * 0.2, heading)
	check(_count(await _whole_picture("projectiles"), Color.YELLOW) > 10000)
	gun.hide()
	equal(_count(await _whole_picture("projectiles-hidden"), Color.YELLOW), 0)


func test_a_bullet_that_releases_itself_off_screen_ends_once_a_life():
	add(Camera3D.new(), Vector3(0, 0, 5))
	var source = "extends Node3D\nfunc _ready():\n\tget_child(0).screen_exited.connect(SpawnBudget.release.bind(self))\n"
	var scene = Make.scene(Make.node(Make.script(source).new(), {}, [VisibleOnScreenNotifier3D.new()]))
	var despawned = record(SpawnBudget.despawned)
	for life in 3:
		var bullet = SpawnBudget.spawn_now(scene, Transform3D())
		await frames(4)
		equal(despawned.size(), life)
		bullet.position.x = 100
		await until(func(): return despawned.size() == life + 1, 6)
		await frames()
	equal(gained("pool_hits"), 2)


func test_2d_projectiles_play_their_sheet_in_world_space_and_rings_are_drawn():
	var sheet = Image.create_empty(16, 8, false, Image.FORMAT_RGBA8)
	sheet.fill(Color.YELLOW)
	sheet.fill_rect(Rect2i(8, 0, 8, 8), Color.BLUE)
	var look = {texture = ImageTexture.create_from_image(sheet), hframes = 2, frames_per_second = 2, texture_filter = 1}
	add(Camera2D.new(), Vector2(9000, 0))
	var gun = add(Make.node(SweptProjectiles2D.new(), look.merged({rotation = 1, scale = Vector2(3, 3)})))
	range(100).map(func(index): gun.fire(Vector2(8500 + index * 10, 0), Vector2.DOWN))
	for colors in [[Color.YELLOW, Color.BLUE], [Color.BLUE, Color.YELLOW]]:
		var picture = await _whole_picture("projectiles-2d")
		near(_count(picture, colors[0]), 1600, 200)
		equal(_count(picture, colors[1]), 0)
		await frames(30)
	gun.free()
	add(MakeOnly2D.source({position = Vector2(9000, 0), ring_spawn_in = 200}))
	SpawnBudget.debug_draw = true
	check(_count(await _whole_picture("rings-2d"), Color(0.38, 0.87, 0.56)) > 100)


func test_2d_instances_sort_with_their_parents_children():
	var square = func(color):
		return Make.node(Sprite2D.new(), {texture = MakeOnly2D.texture(Vector2i(100, 100), color)})
	var world = add(Make.node(Node2D.new(), {y_sort_enabled = true}, [square.call(Color.BLUE)]), Vector2(300, 300))
	var scene = Make.scene(square.call(Color.YELLOW))
	SpawnBudget.default_parent = world
	for y in [290, 310]:
		var instance = SpawnBudget.spawn_at_2d(scene, Vector2(300, y))
		equal(_count(await _whole_picture("y-sort"), Color.YELLOW), 250 if y < 300 else 2500)
		SpawnBudget.release(instance)
		await frames(2)


func test_the_overlay_scales_from_720p_to_4k():
	SpawnBudget.overlay_visible = true
	var shares = []
	for size in [Vector2i(3840, 2160), Vector2i(1280, 720)]:
		get_window().size = size
		var picture = await _whole_picture("overlay-%d" % size.y)
		shares.append(
			(
				_count(picture.get_region(Rect2i(Vector2i.ZERO, size / 8)), Color(0.38, 0.87, 0.56))
				/ float(size.x * size.y)
			)
		)
	check(shares[1] > 0 and shares[0] >= shares[1] * 0.8, str(shares))
