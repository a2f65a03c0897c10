extends Benchmark
## 2,000 walking character bodies, spread evenly over a disc of 100 m radius.

const STRIDER = preload("res://fixtures/strider.gd")
const COUNT = 2000

var _walkers = []


## They are put back first, so that each measure sees the same crowd.
func _mean_frame(properties, slides_through_client = false):
	for index in COUNT:
		var place = Vector3.RIGHT.rotated(Vector3.UP, index * 2.39996) * 100 * sqrt((index + 0.5) / COUNT)
		_walkers[index].position = place + Vector3.UP * 1.001
		Make.node(_walkers[index].get_node("Client"), properties)
		_walkers[index].client = _walkers[index].get_node("Client") if slides_through_client else null
	await frames(16)
	return sum(await frame_times(16)) / 16


func bench_crowd():
	add(Make.viewer())
	add(Make.ground(0, 300))
	var capsule = CapsuleShape3D.new()
	for index in COUNT:
		var body = Make.node(
			STRIDER.new(), {collision_layer = 2}, [Make.node(CollisionShape3D.new(), {shape = capsule})]
		)
		_walkers.append(add(Make.throttled(body), spot(index)))
	var profile = Make.node(TickGroupProfile.new(), {intervals = [0, 4 / 60.0, 8 / 60.0]})
	var slow = {enabled = true, profile = profile, watch_outside_stops = false}
	var costs = await in_turns(
		5,
		[
			_mean_frame.bind({enabled = false}),
			_mean_frame.bind(slow),
			_mean_frame.bind(slow, true),
			_mean_frame.bind({watch_outside_stops = true}),
			_mean_frame.bind({profile = null, watch_outside_stops = false}),
		]
	)
	report_gain("Tick groups at 1, 4 and 8 ticks, unchanged scripts", costs[0], costs[1], "ms", 2.8)
	report_gain("The same, with the client's `move_and_slide`", costs[0], costs[2], "ms", 4.3)
	report_gain("The same, unchanged scripts that may stop themselves", costs[0], costs[3], "ms")
	report_gain("The default profile, unchanged scripts", costs[0], costs[4], "ms")
	await _mean_frame(slow, true)
	var outside = []
	for frame in 32:
		var whole = await frame_times(1)
		outside.append(whole[0] - SpawnBudget.get_stats().tick_group_milliseconds)
	report_figure("For scale: the physics step and tier 0, with the client's `move_and_slide`", median(outside), " ms")
	await _mean_frame({profile = Make.node(TickGroupProfile.new(), {distances = [900]})})
	var spent = []
	await frame_times(30, func(_frame): spent.append(SpawnBudget.get_stats().tick_group_milliseconds))
	report_figure("One client in tier 0, per frame", median(spent) * 1000 / COUNT, " µs")
