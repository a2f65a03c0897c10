extends Benchmark
## The worst frame of things that could come as one lump, under the default budget.

const ROUNDS = 5


func open_level():
	super()
	SpawnBudget.set_budget(4, 8, 1)


func _worst_frame(action, frame_count):
	await frames(2)
	return (await frame_times(1, func(_frame): action.call()) + await frame_times(frame_count)).max()


func _tidy_up():
	SpawnBudget.max_milliseconds_per_frame = 0
	SpawnBudget.clear_all()
	await frames(3)
	SpawnBudget.max_milliseconds_per_frame = 1


func _first_spawn(node_count, is_ours):
	var scene = meshes(node_count)
	var nodes = []
	var ours = func(): SpawnBudget.request_spawn(scene, Transform3D())
	var worst = await _worst_frame(ours if is_ours else func(): nodes.append(add(scene.instantiate())), 30)
	nodes.map(func(node): node.free())
	await _tidy_up()
	return worst


func bench_first_spawn():
	await _first_spawn(2, true)
	for node_count in [12, 60, 300, 3000]:
		var worst = await in_turns(9, [_first_spawn.bind(node_count, false), _first_spawn.bind(node_count, true)])
		var title = "A scene's first spawn, %d nodes: worst frame, in those of `instantiate`" % node_count
		report_figure(title, worst[1] / worst[0], "×", 1.3, "%.2f → %.2f ms" % worst)


func _come_and_go(scene, staged):
	var request = Make.request(scene, {staged = staged})
	var arriving = await _worst_frame(SpawnBudget.submit.bind(request), 200)
	var instance = request.get_instance()
	var leaving = await _worst_frame(SpawnBudget.release.bind(instance) if staged else instance.queue_free, 100)
	await _tidy_up()
	return [arriving, leaving]


func _compare_staging(make_scene, subject, target):
	var runs = [[], []]
	for round in 2 * ROUNDS:
		# A new scene each time, so that the first reading of it is in the measure.
		runs[round % 2].append(await _come_and_go(make_scene.call(3000), round % 2 == 1))
	for phase in 2:
		var worst = runs.map(func(way): return median(way.map(func(it): return it[phase])))
		var title = "%s %s: worst frame, against one go" % [subject, ["arriving", "leaving"][phase]]
		report_gain(title, worst[0], worst[1], "ms", target)


func bench_staged():
	await _compare_staging(RealScenes.village, "A staged chunk of 3,000 nodes", 8)
	await _compare_staging(RealScenes.chunk, "One with scripts above all its scenery", null)


func _mass_kill(scene, end):
	var nodes = range(200).map(func(index): return SpawnBudget.spawn_now(scene, Make.at(spot(index))))
	var worst = await _worst_frame(func(): nodes.map(end), 100)
	await _tidy_up()
	return worst


func bench_mass_kill():
	var scene = meshes(60)
	var ends = [func(node): node.queue_free(), SpawnBudget.release]
	var worst = await in_turns(ROUNDS, ends.map(func(end): return _mass_kill.bind(scene, end)))
	report_gain("200 releases of 60 nodes: worst frame, against `queue_free`", worst[0], worst[1], "ms", 2)


func _change_level(parked):
	var old = add(RealScenes.chunk(20000).instantiate())
	SpawnBudget.default_parent = old
	SpawnBudget.max_milliseconds_per_frame = 0
	SpawnBudget.prewarm(ENEMY, parked)
	await SpawnBudget.prewarm_finished
	SpawnBudget.max_milliseconds_per_frame = 1
	var next = RealScenes.chunk(20000)
	var nodes = []
	var worst = await _worst_frame(func(): nodes.append([old.queue_free(), add(next.instantiate())][1]), 20)
	nodes[0].free()
	await _tidy_up()
	return worst


func bench_level_change():
	var worst = await in_turns(3, [_change_level.bind(0), _change_level.bind(2000)])
	var title = "A change between levels of 20,000 nodes with 2,000 parked, in the level's own worst frames"
	report_figure(title, worst[1] / worst[0], "×", 1.2, "%.0f → %.0f ms" % worst)


func bench_sleepers():
	var viewer = add(Make.viewer(Vector3.RIGHT * 900))
	var walk = func(_frame): viewer.position.z += 0.1
	var scene = meshes(2)
	var kinds = {
		"sleeping directors": func(): return Make.director({activation_distance = 25}, scene),
		"empty projectile nodes": func(): return SweptProjectiles.new(),
		"idle sources": func(): return Make.source(scene),
	}
	for kind in kinds:
		var empty = await typical_frame(300, walk)
		var nodes = range(1000).map(func(_index): return add(kinds[kind].call()))
		await frames(5)
		report_figure("1,000 %s, per frame" % kind, maxf(await typical_frame(300, walk) - empty, 0), " ms", 0.05)
		nodes.map(func(node): node.free())
