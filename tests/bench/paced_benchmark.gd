class_name PacedBenchmark
extends Benchmark
## 1,500 scenes of 20 nodes arrive in a game that runs in real time, with the fixed budget and under `target_fps`.

const COUNT = 1500
const FRAME = 1000.0 / 60
const LATE = FRAME * 1.1
const ROUNDS = 3

## Gives the milliseconds that the game works in a frame, by the frame's number.
var work = func(_frame): return 5.0


## It does not sleep, since that would leave the processor to go slow.
func _work(frame):
	var end = Time.get_ticks_usec() + work.call(frame) * 1000
	while Time.get_ticks_usec() < end:
		pass


## The milliseconds until all are there, and the frames that were late in a span as long as the fixed budget needs.
func _arrival(scene, target_fps):
	SpawnBudget.set_budget(4, 8, 1)
	SpawnBudget.target_fps = target_fps
	var parent = add(Node3D.new())
	SpawnBudget.default_parent = parent
	await frame_times(60, _work)
	for index in COUNT:
		SpawnBudget.request_spawn(scene, Make.at(spot(index)))
	await frames()
	var waiting = []
	var each_frame = func(frame):
		waiting.append(SpawnBudget.get_spawn_queue_length())
		_work(frame)
	var times = await frame_times(COUNT / 4 + 30, each_frame)
	parent.free()
	var until_there = times.slice(0, waiting.find(0)) if 0 in waiting else times
	return [sum(until_there), times.filter(func(it): return it > LATE).size()]


func compare(what, target):
	set_setting("rings/default_despawn", 0)
	var scene = meshes(20)
	var runs = [[], []]
	for round in ROUNDS:
		runs[0].append(await _arrival(scene, 0))
		runs[1].append(await _arrival(scene, -1))
	var middle = func(figure): return runs.map(func(all): return median(all.map(func(it): return it[figure])))
	var time = middle.call(0)
	var late = middle.call(1)
	report_gain("1,500 scenes of 20 nodes arrive sooner under `target_fps`, %s" % what, time[0], time[1], "ms", target)
	report_figure("The same: late frames, beyond those of the fixed budget", late[1] - late[0], "", 0, "%d → %d" % late)
