extends Benchmark
## The 12-node enemy, with 2,000 others alive. The tree is paused while a batch is timed, so that the walking of those
## others does not drown it.

const LIVE = 2000
const BATCH = 200


func _populate(scene):
	add(Make.ground())
	var nodes = range(LIVE).map(func(index): return SpawnBudget.spawn_now(scene, Make.at(spot(index))))
	await frames(5)
	return nodes


## They stay in the physics world, the tree and their groups, and the run takes seconds instead of minutes.
func _stand_still():
	get_tree().call_group("enemies", "set_physics_process", false)


## Each tween is bound to a child whose name all the enemies share, which is the pool's worst case.
func bench_tweens():
	var nodes = await _populate(ENEMY)
	_stand_still()
	var release = func(count):
		var times = []
		for round in 3:
			times.append(
				await added_milliseconds(func(): range(count).map(func(_index): SpawnBudget.release(nodes.pop_back())))
			)
			SpawnBudget.pooling_enabled = false
			await frames(2)
			SpawnBudget.pooling_enabled = true
		return median(times)
	var without_tweens = await release.call(BATCH)
	nodes.append_array(
		range(3 * BATCH).map(func(index): return SpawnBudget.spawn_now(ENEMY, Make.at(spot(LIVE + index))))
	)
	nodes.map(func(node): node.get_node("Model").create_tween().tween_interval(1000.0))
	var one = await release.call(1)
	var all = await release.call(BATCH)
	var details = "%.1f ms; %.1f ms with no tweens, %.1f ms for one release" % [all, without_tweens, one]
	report_figure(
		"200 releases among 2,000 tweens, against the sum of the two costs",
		all / (without_tweens + one),
		"×",
		2,
		details
	)


func bench_parked():
	var empty = await typical_frame()
	var nodes = await _populate(ENEMY)
	var walking = await typical_frame(30) - empty
	set_setting("pool/max_parked_per_scene", LIVE)
	await frames(2)
	nodes.map(SpawnBudget.release)
	await frames(10)
	var parked = await typical_frame() - empty
	report_figure(
		"2,000 parked, as a share of 2,000 walking",
		parked / walking * 100,
		"%",
		2,
		"%.2f of %.0f ms" % [parked, walking]
	)
