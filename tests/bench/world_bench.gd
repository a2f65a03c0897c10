extends Benchmark


func _prop(name, node_count = 12):
	return MakeWorld.file(meshes(node_count).instantiate(), name)


func _streamer(count, paths, spacing = 12.0):
	var streamer = add(Make.node(SpawnBudgetStreamer.new(), {}, [SpawnBudgetMemory.new()]))
	for index in count:
		streamer.add_record(paths[index % paths.size()], Make.at(spot(index, int(sqrt(count)), spacing)))
	return streamer


## As the editor saves it, which an export cannot do, and then in binary, as an export holds it.
func _level_file(prop, is_streamed):
	var lines = ["[gd_scene format=3]"]
	if not is_streamed:
		lines.append('[ext_resource type="PackedScene" path="%s" id="1"]' % prop)
	lines.append('[node name="World" type="Node3D"]')
	if is_streamed:
		var measures = PackedFloat32Array([-1, -1, -1, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0])
		lines.append('[node name="Props" type="SpawnBudgetStreamer" parent="."]')
		lines.append("_measures = " + var_to_str({prop: measures}))
	else:
		lines.append('[node name="Props" type="Node3D" parent="."]')
	var source = 'instance_placeholder="%s"' % prop if is_streamed else 'instance=ExtResource("1")'
	for index in 10000:
		lines.append('[node name="P%d" parent="Props" %s]' % [index, source])
		lines.append("transform = " + var_to_str(Make.at(spot(index, 100, 12))))
	var path = "user://level_%s" % is_streamed
	FileAccess.open(path + ".tscn", FileAccess.WRITE).store_string("\n".join(lines) + "\n")
	ResourceSaver.save(load(path + ".tscn"), path + ".scn")
	return path + ".scn"


## Milliseconds, and megabytes. The level stays, because memory that was freed would be used again and not be counted.
func _load_level(path):
	var before = Memory.resident_bytes()
	var start = Time.get_ticks_usec()
	var props = add(load(path).instantiate()).get_child(0)
	var cost = [(Time.get_ticks_usec() - start) / 1000.0, (Memory.resident_bytes() - before) / 1e6]
	if (props.get_record_count() if props is SpawnBudgetStreamer else props.get_child_count()) != 10000:
		push_error("The level did not load whole.")
	return cost


func bench_loading():
	var prop = _prop("prop")
	var paths = [_level_file(prop, false), _level_file(prop, true)]
	var costs = [[], []]
	for round in 3:
		for kind in [1, 0]:
			costs[kind].append(_load_level(paths[kind]))
	var times = costs.map(func(rounds): return median(rounds.map(func(it): return it[0])))
	var sizes = costs.map(func(rounds): return rounds.map(func(it): return it[1]).max())
	report_gain("Loading a level of 10,000 streamed props, against plain children", times[0], times[1], "ms", 10)
	report_gain("The same, in memory", sizes[0], sizes[1], "MB", 10)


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


func _cost_of_far_streamers(count):
	var prop = _prop("prop")
	var world = add(Node3D.new())
	for index in count:
		world.add_child(SpawnBudgetStreamer.new())
		world.get_child(-1).add_record(prop, Make.at(Vector3(1000 + index * 10, 0, 0)))
	await frames(60)
	var cost = await typical_frame(200)
	world.free()
	return cost


func bench_idle_streamers():
	add(Make.viewer())
	var costs = await in_turns(3, [_cost_of_far_streamers.bind(1000), _cost_of_far_streamers.bind(0)])
	report_figure("1,000 idle streamers, per frame", maxf(costs[0] - costs[1], 0), "ms", 0.05)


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
	SpawnBudget.forget_world()
	var prop = _prop("prop")
	var streamer = _streamer(count, [prop], 12.3)
	# A save holds every dropped item, and only those generated records that differ.
	streamer.addable_scenes = [prop]
	var text = SpawnBudget.save_world()
	var actions = [SpawnBudget.save_world, SpawnBudget.load_world.bind(text)]
	var data = JSON.parse_string(text)
	actions += [func(): JSON.stringify(data), func(): JSON.parse_string(text)]
	var costs = await in_turns(3, actions.map(func(action): return _milliseconds.bind(action)))
	streamer.free()
	return costs


func bench_saving():
	var few = await _saving_costs(10000)
	var many = await _saving_costs(100000)
	report_gain("`save_world` with 100,000 records, against `JSON.stringify`", many[2], many[0], "ms", 1)
	report_gain("`load_world`, against `JSON.parse_string`", many[3], many[1], "ms", 1)
	report_figure("Both, against 10,000 records", (many[0] + many[1]) / (few[0] + few[1]), "×", 12)


## Each dropped item has a scene of its own.
func _many_scenes(count):
	var paths = range(count).map(func(index): return _prop("item%d" % index, 1))
	return Make.node(_streamer(count, paths), {addable_scenes = paths})


func _many_memories(count):
	var scene = meshes(1)
	var camp = func(_index): return Make.node(Make.source(scene), {}, [SpawnBudgetMemory.new()])
	return add(Make.node(Node3D.new(), {}, range(count).map(camp)))


func _cost_of_saving_and_loading(make_world, count):
	SpawnBudget.forget_world()
	var world = make_world.call(count)
	await frames(2)
	var both = func(): SpawnBudget.load_world(SpawnBudget.save_world())
	var cost = (await in_turns(7, [_milliseconds.bind(both)]))[0]
	world.free()
	return cost


func bench_growth_of_saves():
	for kind in [["scenes", _many_scenes], ["memories", _many_memories]]:
		var few = await _cost_of_saving_and_loading(kind[1], 500)
		var many = await _cost_of_saving_and_loading(kind[1], 5000)
		var title = "Saving and loading 5,000 %s, against 500" % kind[0]
		report_figure(title, many / few, "×", 12, "%.1f and %.1f ms" % [many, few])
