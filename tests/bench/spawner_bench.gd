extends Benchmark


func _typical_tick(share, each_frame):
	var ticks = []
	for frame in 200:
		each_frame.call(frame)
		await frames()
		ticks.append(SpawnBudget.get_stats().tick_milliseconds)
	return percentile(ticks, share)


func _add_full_sources(first, count, scene):
	for index in range(first, first + count):
		add(Make.source(scene, {max_alive = 2, ring_spawn_in = 900}), spot(index, 100))
	while SpawnBudget.get_population() < 2 * (first + count):
		await frames()


func _check_distances(nodes: Array[Node3D], viewer: Vector3) -> int:
	var near_count: int = 0
	for node: Node3D in nodes:
		if node.global_position.distance_squared_to(viewer) < 3600.0:
			near_count += 1
	return near_count


func bench_idle():
	var viewer = add(Make.viewer())
	var walk = func(_frame): viewer.position.x += 0.1
	var scene = meshes(2)
	await _add_full_sources(0, 1000, scene)
	var nodes: Array[Node3D] = []
	for source in SpawnBudget.get_sources():
		nodes.append(source)
		nodes.append_array(source.get_instances())
	var loop = await typical_frame(200, func(_frame): _check_distances(nodes, Vector3.ZERO)) - await typical_frame(200)
	var small = await _typical_tick(0.5, walk)
	report_gain("Idle tick, 1,000 sources and 2,000 live, against a GDScript loop", loop * 1000, small * 1000, "µs", 4)
	await _add_full_sources(1000, 9000, scene)
	var large = await _typical_tick(0.5, walk)
	report_figure(
		"10,000 sources and 20,000 live, against that tick", large / small, "×", 2, "%.0f µs" % (large * 1000)
	)


func bench_rescoring():
	var camera = add(Camera3D.new())
	var scene = meshes(2)
	SpawnBudget.set_budget(0)
	for index in 8192:
		SpawnBudget.request_spawn(scene, Make.at(spot(index * 37 % 8192, 90, 2.0)))
	var worst = await _typical_tick(0.98, func(_frame): camera.position.x += 0.3)
	report_figure("8,192 waiting and a moving viewer: a tick that re-scores", worst, " ms", 0.25)


func bench_overlay():
	var off = await frame_times(600)
	SpawnBudget.overlay_visible = true
	await frames(20)
	var on = await frame_times(600)
	report_figure("Overlay on against off, per frame, without drawing", (sum(on) - sum(off)) / 600, " ms", 0.1)
