extends Benchmark


func _prop(name, node_count = 12):
	return MakeWorld.file(meshes(node_count).instantiate(), name)


func _streamer(count, paths, spacing = 12.0):
	var streamer = add(Make.node(SpawnBudgetStreamer.new(), {}, [SpawnBudgetMemory.new()]))
	for index in count:
		streamer.add_record(paths[index % paths.size()], Make.at(spot(index, int(sqrt(count)), spacing)))
	return streamer


## Milliseconds, and bytes.
func _load_level(holder, prop):
	var children = range(10000).map(
		func(index): return MakeWorld.child(prop, {name = "P%d" % index, position = spot(index, 100, 12)})
	)
	var path = MakeWorld.level(Make.node(Node3D.new(), {}, [Make.node(holder, {}, children)]), true)
	var before = Memory.resident_bytes()
	var start = Time.get_ticks_usec()
	var world = add(load(path).instantiate())
	var cost = [(Time.get_ticks_usec() - start) / 1000.0, (Memory.resident_bytes() - before) / 1e6]
	world.free()
	await frames(2)
	return cost


func bench_loading():
	var prop = _prop("prop")
	var held = load(prop)
	var costs = [[], []]
	for round in 3:
		costs[0].append(await _load_level(Node3D.new(), held.resource_path))
		costs[1].append(await _load_level(SpawnBudgetStreamer.new(), prop))
	var middle = costs.map(median)
	report_gain(
		"Loading a level of 10,000 streamed props, against plain children", middle[0][0], middle[1][0], "ms", 10
	)
	report_gain("The same, in memory", middle[0][1], middle[1][1], "MB", 10)


func _idle_cost(count):
	var streamer = _streamer(count, [_prop("prop")])
	await frames(300)
	var cost = await typical_frame(200)
	streamer.free()
	SpawnBudget.forget_world()
	return cost


func bench_idle():
	add(Make.viewer())
	var costs = await in_turns(3, [_idle_cost.bind(100000), _idle_cost.bind(1000)])
	report_figure(
		"An idle frame with 100,000 records, against 1,000", costs[0] / costs[1], "×", 2, "%.3f and %.3f ms" % costs
	)


func bench_driving():
	var viewer = add(Make.viewer(Vector3(-1500, 0, 0)))
	var streamer = _streamer(100000, range(20).map(func(index): return _prop("prop%d" % index)))
	var chunk = _prop("chunk", 3000)
	for index in 15:
		streamer.add_record(chunk, Make.at(Vector3(index * 200 - 1300, 0, 20)))
	await SpawnBudget.settle()
	SpawnBudget.set_budget(4, 8, 1.0)
	var times = []
	for frame in 3000:
		viewer.position.x += 40.0 / 60
		await frames()
		OS.delay_usec(300)
		times.append(SpawnBudget.get_stats().tick_milliseconds)
	report_figure("Driving through them at 40 m/s: 99th percentile, in budgets", percentile(times, 0.99), "×", 1.2)
	report_figure("The same: worst frame, in budgets", times.max(), "×", 4)


func _milliseconds(action):
	var start = Time.get_ticks_usec()
	action.call()
	return (Time.get_ticks_usec() - start) / 1000.0


## Saving, loading, and Godot's stringify and parse of the same data.
func _saving_costs(count):
	var streamer = _streamer(count, [_prop("prop")], 12.3)
	var text = SpawnBudget.save_world()
	var actions = [SpawnBudget.save_world, SpawnBudget.load_world.bind(text)]
	actions += [JSON.stringify.bind(JSON.parse_string(text)), JSON.parse_string.bind(text)]
	var costs = await in_turns(3, actions.map(func(action): return _milliseconds.bind(action)))
	streamer.free()
	SpawnBudget.forget_world()
	return costs


func bench_saving():
	var few = await _saving_costs(10000)
	var many = await _saving_costs(100000)
	report_gain("`save_world` with 100,000 records, against `JSON.stringify`", many[2], many[0], "ms", 1)
	report_gain("`load_world`, against `JSON.parse_string`", many[3], many[1], "ms", 1)
	report_figure("Both, against 10,000 records", (many[0] + many[1]) / (few[0] + few[1]), "×", 12)
