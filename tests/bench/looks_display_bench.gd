extends "res://bench/level_benchmark.gd"
## What drawing a crowd costs, with a renderer.


func _sorting_cost(points, is_sorted):
	_make.level.y_sort_enabled = is_sorted
	return await _cost(_crowd.bind(points, {radius = 6}), func(_frame): pass, 20)


func bench_sorting():
	_furnish(true)
	_make.level.get_child(-1).zoom = Vector2.ONE / 2
	var frames = MakeOnly2D.sprite_frames(4, 8, "walk")
	for index in 200:
		_make.add(
			Make.node(AnimatedSprite2D.new(), {sprite_frames = frames, animation = "walk", position = _anywhere(22)})
		)
	var points = range(10000).map(func(_index): return _anywhere(22))
	var costs = await in_turns(3, [_sorting_cost.bind(points, true), _sorting_cost.bind(points, false)])
	_report_pair("10,000 sorted with 200 nodes and drawn, against unsorted", costs, 1.5)


## By time, which in software goes by the triangles. Godot's own count takes a MultiMesh with LODs for one instance.
func bench_lods():
	_furnish(false)
	_make.level.get_child(-1).position.y = 2
	var imported = ImporterMesh.new()
	var body = Make.node(CapsuleMesh.new(), {radial_segments = 48, rings = 16, radius = 0.4})
	imported.add_surface(Mesh.PRIMITIVE_TRIANGLES, body.get_mesh_arrays())
	var with_lods = imported.duplicate()
	with_lods.generate_lods(25, 60, [])
	var points = _spread(20000)
	var costs = []
	for mesh in [with_lods.get_mesh(), imported.get_mesh()]:
		var model = SpawnBudgetCrowdModel.bake(Make.scene(Make.node(MeshInstance3D.new(), {mesh = mesh})), [])
		var crowd = _crowd(points, {model = model})
		await frames(3)
		costs.append(await typical_frame(3))
		crowd.free()
	_report_pair("20,000 of a 5,000-triangle model, drawn from among them, against no LODs", costs, 0.2)
