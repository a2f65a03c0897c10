extends TestCase

const MORTAL = """extends Node3D
var health = 3
var hits = []
@onready var born = Engine.get_process_frames()
func die():
	queue_free()
"""


func _scripted(source, root = Node3D.new()):
	root.set_script(Make.script(source))
	return Make.scene(root)


func _stocked():
	return SpawnBudget.get_stats().stocked


func _burst(scene, count):
	return range(count).map(func(_index): return SpawnBudget.spawn_now(scene, Transform3D()))


func test_a_scene_that_frees_itself_is_stocked_for_its_next_burst():
	var scene = _scripted(MORTAL)
	_burst(scene, 5).map(func(it): it.die())
	await frames(40)
	equal(_stocked(), 5)
	var made = gained("new_allocations")
	var second = _burst(scene, 5)
	equal([gained("stock_hits"), gained("new_allocations"), gained("pool_hits")], [5, made, 0])
	for instance in second:
		equal([instance.health, instance.hits, instance.born], [3, [], Engine.get_process_frames()])
	check(not is_same(second[0].hits, second[1].hits))
	contains(SpawnBudget.run_command("pools"), "5 freed by the game")


func test_a_scene_that_is_written_for_queue_free_is_really_freed_when_it_is_despawned():
	var viewer = add(Make.viewer())
	var freed_from_outside = Make.plain_scene()
	SpawnBudget.spawn_now(freed_from_outside, Transform3D()).free()
	var scenes = [_scripted(MORTAL), freed_from_outside, Make.plain_scene()]
	var instances = scenes.map(func(scene): return SpawnBudget.spawn_now(scene, Transform3D()))
	await frames(3)
	viewer.position.x = 900
	await frames(3)
	equal([SpawnBudget.get_population(), instances.map(is_instance_valid)], [0, [false, false, true]])


func test_a_scene_that_comes_back_is_not_stocked():
	var scene = Make.plain_scene()
	_burst(scene, 5).map(SpawnBudget.release)
	await frames(5)
	equal([_stocked(), SpawnBudget.get_stats().parked], [0, 5])
	_burst(scene, 5)
	contains(SpawnBudget.run_command("pools"), "a new life")
	contains(SpawnBudget.run_command("pools"), "a reused life")


func test_a_scene_that_could_tell_when_it_was_made_is_made_at_that_moment():
	var now = "Engine.get_process_frames()"
	for source in [
		"var born = %s" % now,
		"var born\nfunc _init():\n\tborn = %s" % now,
		"var born = _now()\nfunc _now():\n\treturn %s" % now,
		"var born\nfunc _notification(what):\n\tif what == NOTIFICATION_SCENE_INSTANTIATED:\n\t\tborn = %s" % now,
	]:
		var scene = _scripted("extends Node3D\n" + source)
		for life in 3:
			var instance = SpawnBudget.instantiate(scene)
			equal(instance.born, Engine.get_process_frames(), source)
			instance.free()
			await frames(3)
		contains(SpawnBudget.run_command("pools"), "not stocked")
	equal([_stocked(), gained("stock_hits")], [0, 0])


func test_instantiate_takes_any_root_and_leaves_it_to_the_caller():
	for kind in ["Node", "Node2D", "Control", "Node3D"]:
		var scene = Make.scene(Make.node(ClassDB.instantiate(kind), {}, [Timer.new()]))
		for life in 2:
			var instance = SpawnBudget.instantiate(scene)
			equal(
				[instance.get_class(), instance.is_inside_tree(), instance.get_child(0).owner], [kind, false, instance]
			)
			check(not SpawnBudget.release(add(instance)))
			await frames(3)
	equal([gained("stock_hits"), SpawnBudget.get_population()], [4, 0])


func test_instantiate_works_on_a_thread_and_names_a_bad_scene():
	if lacks("threads"):
		return
	var thread = Thread.new()
	thread.start(SpawnBudget.instantiate.bind(Make.plain_scene()))
	equal(add(thread.wait_to_finish()).name, &"Plain")
	check(not [null, PackedScene.new()].any(SpawnBudget.instantiate))
	expect_message("null or empty")


func test_prewarming_fills_the_stock_of_what_will_not_come_back():
	var unpooled = Make.node(Node3D.new(), {}, [Make.node(SpawnBudgetPoolOptions.new(), {pooled = false})])
	var scenes = [_scripted(MORTAL), Make.scene(Control.new()), Make.scene(unpooled)]
	scenes.map(SpawnBudget.prewarm.bind(4))
	await SpawnBudget.prewarm_finished
	equal([_stocked(), SpawnBudget.get_stats().parked], [12, 0])
	SpawnBudget.clear_all()
	equal(_stocked(), 0)


func test_the_stock_takes_only_time_that_is_left_over():
	var scene = _scripted(MORTAL)
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	_burst(scene, 3).map(func(it): it.die())
	await frames(20)
	equal(_stocked(), 0)
