extends Benchmark
## One event among many lives, against the same among a tenth as many.

const BOUND = "extends Node3D\nsignal died\nfunc _ready():\n\tdied.connect(SpawnBudget.release_or_free.bind(self))\n"


## The quickest of nine frames with one kill each.
func _one_kill(scene, count):
	var nodes = range(count).map(func(index): return SpawnBudget.spawn_now(scene, Make.at(spot(index))))
	await frames(5)
	var times = await frame_times(9, func(_frame): nodes.pop_back().died.emit())
	SpawnBudget.clear_all()
	await frames(5)
	return times.min()


func bench_one_kill():
	set_setting("rings/default_despawn", 0)
	SpawnBudget.max_milliseconds_per_frame = 1
	var scene = Make.scene(Make.script(BOUND).new())
	var times = await in_turns(3, [_one_kill.bind(scene, 200), _one_kill.bind(scene, 2000)])
	var title = "A frame with one kill among 2,000 that have a bound `release_or_free`, against 200"
	report_figure(title, times[1] / times[0], "×", 3, "%.3f → %.3f ms" % times)


## Each source has requests waiting, and with `has_own_parent` its instances go under itself.
func _unload(count, has_own_parent):
	var chunk = Node3D.new()
	var scene = meshes(2)
	for index in count:
		var source = Make.source(scene, {max_alive = 2})
		chunk.add_child(source)
		if has_own_parent:
			source.spawn_parent = source
	SpawnBudget.set_budget(count / 10, 8, 0)
	add(chunk)
	await frames(5)
	var start = Time.get_ticks_usec()
	level.remove_child(chunk)
	var time = (Time.get_ticks_usec() - start) / 1000.0
	chunk.free()
	await frames(5)
	return time


func bench_unloading_sources():
	add(Make.viewer())
	for has_own_parent in [false, true]:
		var times = await in_turns(3, [_unload.bind(1000, has_own_parent), _unload.bind(10000, has_own_parent)])
		var title = (
			"The same, each with a parent of its own" if has_own_parent else "10,000 sources leave, against 1,000"
		)
		report_figure(title, times[1] / times[0], "×", 15, "%.1f → %.1f ms" % times)
