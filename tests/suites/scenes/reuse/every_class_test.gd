extends TestCase
## Each of the engine's node classes is either reused without a complaint, or named by `check_scene`.

## Without a parent, a resource or a device of their own, these complain or leak in any scene.
const NEED_MORE = ["OpenXR", "XR", "MissingNode", "StatusIndicator", "Editor", "ShapeCast", "Bone2D", "GraphEdit"]


func setups():
	return HEADLESS + ["release-godot"]


func _is_fit(kind):
	var is_core = ClassDB.class_get_api_type(kind) == ClassDB.API_CORE
	return is_core and ClassDB.can_instantiate(kind) and not NEED_MORE.any(func(it): return kind.begins_with(it))


func test_every_node_class_is_reused_cleanly_or_named():
	await _try_each(
		func(kind): return Make.scene(Make.node(Node3D.new(), {}, [ClassDB.instantiate(kind)])), "Node", 150
	)


func test_every_2d_and_control_class_is_so_as_a_root_too():
	await _try_each(func(kind): return Make.scene(ClassDB.instantiate(kind)), "CanvasItem", 70)


func _try_each(scene_of, base, least):
	var reused = 0
	for kind in Array(ClassDB.get_inheriters_from_class(base)).filter(_is_fit):
		var scene = scene_of.call(kind)
		var fresh = add(scene.instantiate())
		await frames(2)
		fresh.free()
		var usual = errors.take()
		var hits = gained("pool_hits")
		for life in 2:
			var node = spawn_any(scene)
			await frames(2)
			SpawnBudget.release(node)
			await frames(3)
		reused += gained("pool_hits") - hits
		equal(gained("pool_hits") > hits, SpawnBudget.check_scene(scene).is_empty(), kind)
		SpawnBudget.clear_all()
		await frames()
		equal(errors.take().filter(func(it): return not it in usual), [], kind)
	check(reused > least, "%d classes were reused" % reused)
