extends Benchmark

const BURST = 1000
const BURST_FRAMES = 240


func _plain_scene(node_count):
	var children = range(node_count - 1).map(
		func(_index): return Make.node(MeshInstance3D.new(), {mesh = BoxMesh.new()})
	)
	return Make.scene(Make.node(Node3D.new(), {}, children))


## Enemies stand still once they are there. Walking costs the same however they came, and would hide the hitch.
func _burst_frames(want_all):
	await frames(3)
	var times = await frame_times(BURST_FRAMES, func(frame): range(int(frame == 10)).map(func(_once): want_all.call()))
	return times.map(func(it): return snappedf(it, 0.01))


func _stand(node):
	node.set_physics_process(false)


func _instantiate(parent, index):
	var node = Make.node(ENEMY.instantiate(), {position = spot(index)})
	parent.add_child(node)
	_stand(node)
	return node


func _wake(node, index):
	node.position = spot(index)
	node.force_update_transform()
	PhysicsServer3D.body_set_mode(node.get_rid(), PhysicsServer3D.BODY_MODE_STATIC)
	PhysicsServer3D.body_set_state(node.get_rid(), PhysicsServer3D.BODY_STATE_TRANSFORM, node.global_transform)
	PhysicsServer3D.body_set_mode(node.get_rid(), PhysicsServer3D.BODY_MODE_KINEMATIC)
	node.process_mode = PROCESS_MODE_INHERIT
	node.show()


func bench_burst():
	add(Make.ground())
	var holder = add(Node3D.new())
	var plain = await _burst_frames(func(): range(BURST).map(func(index): _instantiate(holder, index)))
	var nodes = holder.get_children()
	nodes.map(func(node): Make.node(node, {process_mode = PROCESS_MODE_DISABLED, visible = false}))
	var by_hand = await _burst_frames(func(): range(BURST).map(func(index): _wake(nodes[index], BURST - 1 - index)))
	holder.free()

	SpawnBudget.prewarm(ENEMY, BURST)
	await SpawnBudget.prewarm_finished
	SpawnBudget.max_milliseconds_per_frame = 1.0
	var stand = func(node, _source): _stand(node)
	SpawnBudget.spawned.connect(stand)
	var ours = await _burst_frames(
		func(): range(BURST).map(func(index): SpawnBudget.request_spawn(ENEMY, Make.at(spot(index))))
	)
	SpawnBudget.spawned.disconnect(stand)
	var series = {"instantiate": plain, "hand-written pool": by_hand, "SpawnBudget": ours}
	report_gain(
		"1,000 enemies at once: worst frame, against `instantiate`",
		plain.max(),
		ours.max(),
		"ms",
		25,
		{frames = series}
	)
	report_gain("The same, against a hand-written pool", by_hand.max(), ours.max(), "ms", 12)
	report_figure("For scale: a frame with the 1,000 standing there", median(ours.slice(-20)), " ms")


func bench_mixed_scenes():
	var scenes = [_plain_scene(2), ENEMY, _plain_scene(60)]
	scenes.map(SpawnBudget.prewarm.bind(1))
	await SpawnBudget.prewarm_finished
	SpawnBudget.max_milliseconds_per_frame = 1.0
	for index in BURST:
		SpawnBudget.submit(Make.request(scenes[index % 3], {despawn_distance = 0}, spot(index)))
	var spent = []
	while SpawnBudget.get_spawn_queue_length() > 0:
		await frames()
		get_tree().call_group("enemies", "set_physics_process", false)
		spent.append(SpawnBudget.get_stats().service_milliseconds)
	var within = spent.filter(func(it): return it <= 1.1).size() * 100.0 / spent.size()
	var details = "%.0f%% of %d frames within 1.1" % [within, spent.size()]
	report_figure(
		"Scenes of 2, 12 and 60 nodes: 99th percentile, in budgets", percentile(spent, 0.99), "×", 1.1, details
	)


func _typical_tick(share = 0.5, each_frame = func(_frame): pass):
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
	add(Make.viewer())
	var scene = _plain_scene(2)
	await _add_full_sources(0, 1000, scene)
	var nodes: Array[Node3D] = []
	for source in SpawnBudget.get_sources():
		nodes.append(source)
		nodes.append_array(source.get_instances())
	var loop = await typical_frame(200, func(_frame): _check_distances(nodes, Vector3.ZERO)) - await typical_frame(200)
	var small = await _typical_tick()
	report_gain("Idle tick, 1,000 sources and 2,000 live, against a GDScript loop", loop * 1000, small * 1000, "µs", 4)
	await _add_full_sources(1000, 9000, scene)
	var large = await _typical_tick()
	report_figure(
		"10,000 sources and 20,000 live, against that tick", large / small, "×", 2, "%.0f µs" % (large * 1000)
	)


func bench_rescoring():
	var camera = add(Camera3D.new())
	var scene = _plain_scene(2)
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
