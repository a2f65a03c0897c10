extends "res://fixtures/picture_case.gd"

const SIZE = 48


func _frames_of(color):
	var frames = SpriteFrames.new()
	frames.add_frame("default", MakeOnly2D.texture(Vector2i(SIZE, SIZE), color))
	return frames


func _crowd(parent, color, properties = {}):
	var rules = {sprite_frames = _frames_of(color), behavior = 3, radius = 0.5, capacity = 1000}
	parent.add_child(Make.node(SpawnBudgetCrowd2D.new(), properties.merged(rules)))
	return parent.get_child(-1)


func _sprite(parent, color, properties):
	parent.add_child(Make.node(AnimatedSprite2D.new(), properties.merged({sprite_frames = _frames_of(color)})))
	return parent.get_child(-1)


func test_members_sort_with_other_crowds_and_with_nodes_as_sprites_do():
	var colors = [Color.RED, Color.GREEN, Color.BLUE]
	for rows in [6, 60]:
		var pictures = []
		for has_crowds in [false, true]:
			var field = add(Make.node(Node2D.new(), {y_sort_enabled = true}))
			var crowds = [_crowd(field, colors[0], {position = Vector2(7, 900)}), _crowd(field, colors[1])]
			for index in rows * 9:
				var row = index / 9
				var at = Vector2(100 + index % 9 * 100 + row % 3 * 12, 40 + row * 9)
				if has_crowds and row % 3 < 2:
					crowds[row % 3].add_member(at)
				else:
					_sprite(field, colors[row % 3], {position = at})
			pictures.append(await _picture("sorted-%d-%s" % [rows, has_crowds]))
			field.y_sort_enabled = false
			if has_crowds:
				check(_difference(await _picture("unsorted"), pictures[0]) > 200)
			field.free()
		near(_difference(pictures[0], pictures[1]), 0, 20, "%d rows" % rows)


func test_the_material_the_self_modulate_and_the_offset_apply_as_to_a_sprite():
	var code = "shader_type canvas_item; uniform float gain; void fragment() { COLOR.g += gain; }"
	var own = Make.node(ShaderMaterial.new(), {shader = Make.node(Shader.new(), {code = code})})
	var adding = Make.node(CanvasItemMaterial.new(), {blend_mode = CanvasItemMaterial.BLEND_MODE_ADD})
	var empty = await _picture("empty")
	for material in [own, adding]:
		own.set_shader_parameter("gain", 0.0)
		var look = {material = material, self_modulate = Color(0.5, 1, 1)}
		var pair = [
			_sprite(level, Color.RED, look.merged({position = Vector2(300, 300), offset = Vector2(0, -40)})),
			_crowd(level, Color.RED, look.merged({sprite_offset = Vector2(0, -40)})),
		]
		pair[1].add_member(Vector2(300, 300))
		await frames(2)
		own.set_shader_parameter("gain", 0.8)
		var pictures = []
		for shown in pair:
			pair.map(func(it): it.visible = it == shown)
			pictures.append(await _picture("material-%s-%d" % [material.get_class(), pair.find(shown)]))
		check(_difference(pictures[0], empty) > 100)
		near(_difference(pictures[0], pictures[1]), 0, 30, material.get_class())
		pair.map(func(it): it.free())


func test_colours_vary_and_a_member_plays_any_animation_of_the_frames_once():
	var shades = Make.node(Gradient.new(), {colors = [Color.RED, Color.BLUE]})
	var crowd = _crowd(level, Color.WHITE, {color_variation = shades, random_seed = 1})
	var places = range(9).map(func(index): return Vector2(100 + index * 100, 300))
	var ids = crowd.add_members(places)
	var colors_in = func(picture):
		return places.map(func(at): return picture.get_pixelv(at * 288 / get_viewport().get_visible_rect().size.x))
	var before = colors_in.call(await _picture("varied"))
	check(before.any(func(it): return it.r > 0.6) and before.any(func(it): return it.b > 0.6), str(before))
	crowd.sprite_frames.add_animation("Vanish")
	crowd.sprite_frames.add_frame("Vanish", MakeOnly2D.texture(Vector2i(SIZE, SIZE), Color.BLACK))
	crowd.play_member_animation(ids[0], &"vanish")
	equal(colors_in.call(await _picture("gesture-2d")), [Color.BLACK] + before.slice(1))
	await frames(15)
	equal(colors_in.call(await _picture("varied")), before)
