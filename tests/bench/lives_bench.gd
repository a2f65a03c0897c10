extends Benchmark
## What a life of each of `RealScenes` costs. The tree is paused while a batch is timed, so that what the instances do
## does not drown it.

const BATCH = 60
const ROUNDS = 9


func _plain(place, scene, holder):
	var node = scene.instantiate()
	node.position = place
	holder.add_child(node)
	return node


func _ours(place, scene):
	return SpawnBudget.spawn_now(scene, Transform3D(Basis.IDENTITY, place))


## Microseconds for the spawn call alone, and for all that a life costs from start to end. The first running frame is
## counted, because the engine builds the caches of animations and the shapes of bodies in it.
func _one_round(spawn):
	var nodes = []
	var call_time = []
	var spots = range(BATCH).map(spot)
	var spawn_all = func():
		var start = Time.get_ticks_usec()
		for place in spots:
			nodes.append(spawn.call(place))
		call_time.append(Time.get_ticks_usec() - start)
	var total = await added_milliseconds(spawn_all)
	var running = await frame_times(6)
	total += running[0] + running[1] - 2 * median(running.slice(2))
	total += await added_milliseconds(func(): nodes.map(func(node): node.end()))
	await frames(35)
	return [call_time[0] / float(BATCH), total * 1000 / BATCH]


## For each of a plain, an unedited and a pooled scene: the spawn and the whole life.
func _measure(unedited, pooled):
	var ways = [_plain.bind(unedited, add(Node3D.new())), _ours.bind(unedited), _ours.bind(pooled)]
	var rounds = [[], [], []]
	for round in ROUNDS + 2:
		for way in ways.size():
			rounds[way].append(await _one_round(ways[way]))
	SpawnBudget.clear_all()
	var typical = func(all):
		return [0, 1].map(func(figure): return median(all.slice(2).map(func(it): return it[figure])))
	return rounds.map(typical)


func _report_set(title, gains, target, worst_target):
	var each = ", ".join(gains.keys().map(func(it): return "%s %.1f" % [it, gains[it]]))
	report_gain(title + ": median", median(gains.values()), 1.0, "", target, {details = each})
	report_gain(title + ": worst", gains.values().min(), 1.0, "", worst_target, {details = ""})


func bench_real_scenes():
	add(Make.ground())
	var scenes = [RealScenes.all(false), RealScenes.all(true)]
	var gains = [{}, {}, {}, {}]
	for title in scenes[0]:
		var costs = await _measure(scenes[0][title], scenes[1][title])
		for index in 4:
			gains[index][title] = costs[0][index / 2] / costs[1 + index % 2][index / 2]
	_report_set("A spawn from the stock, against `instantiate` and `add_child`", gains[0], 2.5, null)
	_report_set("A spawn from the pool", gains[1], 2.5, null)
	_report_set("A whole life of an unedited scene, against `instantiate` and `free`", gains[2], 0.91, null)
	_report_set("A whole life with the full reset", gains[3], 1.5, 1.0)
