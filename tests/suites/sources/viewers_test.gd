extends TestCase

var _scene = Make.plain_scene()


func _view(position, properties = {}):
	var defaults = {render_target_update_mode = SubViewport.UPDATE_ALWAYS}
	return add(
		Make.node(SubViewport.new(), properties.merged(defaults), [Make.node(Camera3D.new(), {position = position})])
	)


func _counts_at(places):
	var sources = places.map(func(x): return add(Make.source(_scene, {max_alive = 1}), Vector3(x, 0, 0)))
	await frames(5)
	return sources.map(func(it): return it.get_live_count())


func test_the_group_takes_over_from_the_camera():
	add(Camera3D.new())
	equal(await _counts_at([0, 200]), [1, 0])
	add(Make.viewer(Vector3(200, 0, 0)))
	add(Node.new()).add_to_group("spawn_viewers")
	equal(await _counts_at([0, 200]), [0, 1])


func test_both_halves_of_a_split_screen_count_without_a_root_camera():
	_view(Vector3(-200, 0, 0))
	_view(Vector3(200, 0, 0))
	_view(Vector3.ZERO, {render_target_update_mode = SubViewport.UPDATE_DISABLED})
	equal(await _counts_at([-200, 0, 200]), [1, 0, 1])


func test_a_camera_is_found_among_many_viewports():
	for index in 40:
		add(SubViewport.new())
	await frames()
	_view(Vector3(200, 0, 0))
	await seconds(0.6)
	equal(await _counts_at([200]), [1])


func test_a_world_of_its_own_has_its_own_viewers_and_holds_its_own_instances():
	add(Make.viewer())
	var view = _view(Vector3(200, 0, 0), {own_world_3d = true})
	var inside = [0, 200].map(func(x): return Make.source(_scene, {max_alive = 1, position = Vector3(x, 0, 0)}))
	inside.map(view.add_child)
	equal(await _counts_at([0, 200]), [1, 0])
	equal(inside.map(func(it): return it.get_live_count()), [0, 1])
	equal(inside[1].get_instances()[0].get_parent().get_parent(), view)


func test_an_orthogonal_camera_sees_a_box():
	var looking_down = {projection = Camera3D.PROJECTION_ORTHOGONAL, size = 10, rotation = Vector3(-PI / 2, 0, 0)}
	var camera = add(Make.node(Camera3D.new(), looking_down), Vector3(0, 25, 0))
	var source = add(Make.source(_scene, {avoid_view = true, scatter_radius = 14.0}))
	await until(func(): return source.get_live_count() == 24)
	check_all(source.get_instances(), func(it): return not camera.is_position_in_frustum(it.position))


func test_a_server_without_a_camera_sees_a_cone():
	add(Make.viewer())
	var source = add(Make.source(_scene, {avoid_view = true, scatter_radius = 20.0, max_alive = 60}))
	await until(func(): return source.get_live_count() == 60)
	var angles = source.get_instances().map(func(it): return rad_to_deg(it.position.angle_to(Vector3.FORWARD)))
	check(angles.min() > 45 and angles.min() < 90)


func test_without_a_current_scene_a_source_spawns_in_its_own_level():
	get_tree().current_scene = null
	add(Make.viewer())
	var source = add(Make.source(_scene))
	await frames(3)
	equal(source.get_instances()[0].get_parent().get_parent(), level)
