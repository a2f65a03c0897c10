extends Benchmark
## What a whole life costs, in running frames. See `Churn`.

const FRAMES = 30
const ROUNDS = 9
const WAYS = ["plain", "unedited", "full reset", "no reset", "bare pool"]


## Copies, because the addon learns from how a scene's instances end.
func _ways(scene):
	var root = scene.instantiate()
	var is_2d = root is Node2D
	root.free()
	var holder = add(Node2D.new() if is_2d else Node3D.new())
	var options = Make.node(SpawnBudgetPoolOptions.new(), {reset = SpawnBudgetPoolOptions.RESET_NONE})
	var classic = scene.instantiate()
	classic.add_child(options)
	options.owner = classic
	var without_reset = PackedScene.new()
	without_reset.pack(classic)
	classic.free()
	return [
		Churn.plain(scene, holder),
		Churn.through_the_addon(scene.duplicate(), is_2d, false),
		Churn.through_the_addon(scene.duplicate(), is_2d, true),
		Churn.through_the_addon(without_reset, is_2d, true),
		Churn.bare_pool(scene, holder),
	]


## Microseconds, by way.
func _costs(scene):
	var ways = _ways(scene)
	var medians = await in_turns(ROUNDS, ways.map(func(way): return way.measure.bind(self, FRAMES)))
	level.get_children().map(func(node): node.free())
	await Churn.let_sounds_end(self)
	var costs = {}
	for index in WAYS.size():
		costs[WAYS[index]] = medians[index]
	return costs


func _report_median(title, costs, way, baseline, limit):
	var ratios = costs.values().map(func(it): return it[way] / it[baseline])
	var each = costs.keys().map(func(it): return "%s %.0f → %.0f" % [it, costs[it][baseline], costs[it][way]])
	report_figure(title, median(ratios), "×", limit, ", ".join(each) + " µs")


func _compare(scenes, what):
	var costs = {}
	for title in scenes:
		costs[title] = await _costs(scenes[title])
	_report_median("An unedited %s, in plain ones" % what, costs, "unedited", "plain", 1.2)
	_report_median("A %s with the full reset, in plain ones" % what, costs, "full reset", "plain", 1.15)
	_report_median("A %s with `RESET_NONE`, in plain ones" % what, costs, "no reset", "plain", null)
	_report_median("The same, in those of a bare pool", costs, "no reset", "bare pool", 2.5)


func bench_real_scenes():
	await _compare(RealScenes.all(), "life")


func bench_2d_enemy():
	await _compare({"enemy": RealScenes.enemy_2d()}, "2D life")


func bench_bare_node():
	var costs = await _costs(Make.scene(Node3D.new()))
	var details = "%.1f → %.1f µs" % [costs.plain, costs.unedited]
	report_figure(
		"The addon's own share of the life of one bare node", costs.unedited - costs.plain, " µs", null, details
	)
