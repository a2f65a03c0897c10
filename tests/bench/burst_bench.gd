extends Benchmark
## 1,000 instances wanted at once. Each way runs several times, in turn, and its middle run counts: the worst frame of a
## single run is too often the machine's.

const BURST = 1000
const FRAMES = 120
const QUIET_FRAMES = 10
const ROUNDS = 5

var _spots = range(BURST).map(spot)
var _times_of_calls = []


func open_level():
	super()
	add(Make.ground())
	add(Make.viewer())
	SpawnBudget.spawned.connect(_on_spawned)


## What enemies do once they are there costs the same however they came, and would hide the hitch.
func _stand(enemy):
	enemy.set_physics_process(false)
	enemy.get_node(^"Player").set_process_internal(false)


func _on_spawned(node, _source):
	if node is CharacterBody3D:
		_stand(node)


func _burst_frames(want_all):
	await frames(5)
	var times = await frame_times(QUIET_FRAMES) + await frame_times(1, func(_frame): want_all.call())
	return (times + await frame_times(FRAMES - times.size())).map(func(it): return snappedf(it, 0.01))


func _instantiate_all(holder):
	for place in _spots:
		var enemy = ENEMY.instantiate()
		enemy.position = place
		holder.add_child(enemy)
		_stand(enemy)


## With the steps that keep a woken body from touching things at its old place, and its agent from costing time.
func _wake_all(enemies):
	for index in BURST:
		var enemy = enemies[index]
		enemy.position = _spots[BURST - 1 - index]
		enemy.force_update_transform()
		PhysicsServer3D.body_set_mode(enemy.get_rid(), PhysicsServer3D.BODY_MODE_STATIC)
		PhysicsServer3D.body_set_state(enemy.get_rid(), PhysicsServer3D.BODY_STATE_TRANSFORM, enemy.global_transform)
		PhysicsServer3D.body_set_mode(enemy.get_rid(), PhysicsServer3D.BODY_MODE_KINEMATIC)
		enemy.process_mode = PROCESS_MODE_INHERIT
		enemy.show()
		NavigationServer3D.agent_set_avoidance_enabled(enemy.get_node(^"Agent").get_rid(), false)
		_stand(enemy)


func _request_all():
	var start = Time.get_ticks_usec()
	for place in _spots:
		SpawnBudget.request_spawn(ENEMY, Transform3D(Basis.IDENTITY, place))
	_times_of_calls.append((Time.get_ticks_usec() - start) / 1000.0)


func _under_the_budget(want_all):
	SpawnBudget.prewarm(ENEMY, BURST)
	await SpawnBudget.prewarm_finished
	SpawnBudget.max_milliseconds_per_frame = 1.0
	var times = await _burst_frames(want_all)
	if SpawnBudget.get_population() != BURST:
		push_error("Only %d had come when the timing ended." % SpawnBudget.get_population())
	SpawnBudget.max_milliseconds_per_frame = 0
	SpawnBudget.get_sources().map(func(source): source.free())
	SpawnBudget.clear_all()
	await frames(2)
	return times


func _one_round():
	var holder = add(Node3D.new())
	var plain = await _burst_frames(_instantiate_all.bind(holder))
	holder.get_children().map(func(node): Make.node(node, {process_mode = PROCESS_MODE_DISABLED, visible = false}))
	var by_hand = await _burst_frames(_wake_all.bind(holder.get_children()))
	holder.free()
	var area = {scatter = SpawnSource.SCATTER_BOX, scatter_extents = Vector3(150, 0, 60), ring_despawn = 900}
	var all = {max_alive = BURST, max_requests_per_evaluation = BURST}
	var source = Make.source(ENEMY, area.merged(all))
	return [
		plain,
		by_hand,
		await _under_the_budget(add.bind(source, Vector3.UP * 1.01)),
		await _under_the_budget(_request_all)
	]


func bench_enemies():
	set_setting("rings/default_despawn", 0)
	var rounds = []
	for round in ROUNDS:
		rounds.append(await _one_round())
	var middle_run = func(way):
		var runs = rounds.map(func(it): return it[way])
		runs.sort_custom(func(a, b): return a.max() < b.max())
		return runs[ROUNDS / 2]
	var runs = range(4).map(middle_run)
	var worst = runs.map(func(it): return it.max())
	var chart = {frames = {"instantiate": runs[0], "hand-written pool": runs[1], "SpawnBudget": runs[2]}}
	report_gain(
		"1,000 enemies from a source: worst frame, against `instantiate`", worst[0], worst[2], "ms", null, chart
	)
	report_gain("The same, against a hand-written pool", worst[1], worst[2], "ms")
	_report_excess("The same: budgets over a frame with the 1,000 standing there", runs[2])
	var calls = median(_times_of_calls)
	report_gain("1,000 `request_spawn` calls: worst frame, against `instantiate`", worst[0], worst[3], "ms")
	runs[3][QUIET_FRAMES] -= calls
	_report_excess("The same, less the calls themselves: budgets over a standing frame", runs[3])


func _report_excess(title, run):
	var standing = median(run.slice(-10))
	report_figure(title, run.max() - standing, "×", 1.5, "%.2f → %.2f ms" % [standing, run.max()])


## Nothing is prewarmed but one of each, so the first round builds its instances and the later ones reuse some.
func bench_mixed_scenes():
	var scenes = [meshes(2), ENEMY, meshes(60)]
	scenes.map(SpawnBudget.prewarm.bind(1))
	await SpawnBudget.prewarm_finished
	await frames(2)
	var spent = []
	for round in 2 * ROUNDS:
		SpawnBudget.max_milliseconds_per_frame = 1.0
		var requests = range(BURST).map(
			func(it): return Make.request(scenes[it % 3], {despawn_distance = 0}, _spots[it])
		)
		requests.map(SpawnBudget.submit)
		while SpawnBudget.get_spawn_queue_length() > 0:
			await frames()
			spent.append(SpawnBudget.get_stats().service_milliseconds)
		SpawnBudget.max_milliseconds_per_frame = 0
		requests.map(func(it): SpawnBudget.release(it.get_instance()))
		await frames(5)
	var within = spent.filter(func(it): return it <= 1.1).size() * 100.0 / spent.size()
	var details = "%.1f%% of %d frames within 1.1, the worst %.1f" % [within, spent.size(), spent.max()]
	report_figure(
		"Scenes of 2, 12 and 60 nodes: 99th percentile, in budgets", percentile(spent, 0.99), "×", 1.1, details
	)
