class_name Benchmark
extends TestCase
## Times whole frames on the wall clock, physics step included, and reports ratios against a baseline of the same run.

const ENEMY = preload("res://fixtures/enemy.tscn")


func open_level():
	super()
	get_tree().paused = false
	lift_budget()
	SpawnBudget.max_population = 100000
	SpawnBudget.max_queue_length = 100000


## The milliseconds of each of the next frames. `each_frame` is called with the frame's number, and is timed with it.
func frame_times(count, each_frame = func(_frame): pass):
	var times = []
	for frame in count:
		var start = Time.get_ticks_usec()
		each_frame.call(frame)
		await get_tree().process_frame
		times.append((Time.get_ticks_usec() - start) / 1000.0)
	return times


func typical_frame(count = 60, each_frame = func(_frame): pass):
	return median(await frame_times(count, each_frame))


## The milliseconds that an action adds to two paused frames. By their end the pool has parked and restored.
func added_milliseconds(action):
	get_tree().paused = true
	var idle = await typical_frame(5)
	var times = await frame_times(1, func(_frame): action.call()) + await frame_times(1)
	get_tree().paused = false
	return sum(times) - 2 * idle


## The median of each measure. They take turns, so that a slow spell of the machine falls on all alike.
func in_turns(rounds, measures):
	var results = measures.map(func(_measure): return [])
	for round in rounds:
		for index in measures.size():
			results[index].append(await measures[index].call())
	return results.map(median)


## A place on a square grid with room for an enemy to walk.
func spot(index, columns = 50, spacing = 6.0):
	return Vector3((index % columns - columns / 2) * spacing, 1.01, (index / columns - columns / 2) * spacing)


func meshes(node_count):
	var mesh = BoxMesh.new()
	var children = range(node_count - 1).map(func(_index): return Make.node(MeshInstance3D.new(), {mesh = mesh}))
	return Make.scene(Make.node(Node3D.new(), {}, children))


func median(values):
	return percentile(values, 0.5)


func percentile(values, share):
	var sorted = values.duplicate()
	sorted.sort()
	return sorted[mini(int(sorted.size() * share), sorted.size() - 1)]


func sum(values):
	return values.reduce(func(total, value): return total + value, 0.0)


## How many times cheaper than the baseline. `target` may be null.
func report_gain(title, baseline, ours, unit, target = null, extra = {}):
	var gain = baseline / ours
	var details = "%s → %s %s" % [_rounded(baseline), _rounded(ours), unit]
	var row = {value = gain, shown = "%.1f×" % gain, details = details, baseline = baseline, ours = ours}
	if target != null:
		row.merge({target = "≥ %s×" % _rounded(target), met = gain >= target})
	_report(title, row.merged(extra, true))


## A figure with an upper limit, which may be null.
func report_figure(title, value, unit, limit = null, details = ""):
	var row = {value = value, shown = _rounded(value) + unit, details = details}
	if limit != null:
		row.merge({target = "≤ " + _rounded(limit) + unit, met = value <= limit})
	_report(title, row)


func _report(title, row):
	print("RESULT ", JSON.stringify(row.merged({title = title}), "", false))


func _rounded(value):
	return String.num(value, 0 if absf(value) >= 100 else 1 if absf(value) >= 10 else 2).trim_suffix(".0")
