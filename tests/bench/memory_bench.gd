extends Benchmark
## It needs a process of its own: memory that another benchmark has freed would be reused unseen.

const COUNT = 20000


func _bytes_each(spawn):
	var before = Memory.resident_bytes()
	for index in COUNT:
		spawn.call()
	await frames(2)
	return (Memory.resident_bytes() - before) / float(COUNT)


func bench_own_memory():
	var scene = Make.scene(Make.node(Node3D.new(), {}, range(11).map(func(_index): return Node3D.new())))
	var plain = await _bytes_each(func(): add(scene.instantiate()))
	var ours = await _bytes_each(func(): SpawnBudget.spawn_now(scene, Transform3D()))
	report_figure("The addon's own memory for one 12-node instance", ours - plain, " bytes", 1024)
