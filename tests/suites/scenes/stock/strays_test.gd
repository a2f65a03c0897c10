extends TestCase
## Nodes that a script makes before `_ready`, in instances that never live.

const ENEMY = """extends Node3D
var cooldown := Timer.new()
var lights = {left = [OmniLight3D.new()]}
var prototype = Engine.get_meta("prototype")
var target:
	get: return get_tree().root
func _ready():
	add_child(cooldown)
	add_child(lights.left[0])
"""

@onready var _prototype = Node.new()


func clean_up():
	Engine.remove_meta("prototype")
	_prototype.free()
	super()


func _orphans_after(play, source):
	Engine.set_meta("prototype", _prototype)
	var root = add(Make.script(source).new())
	root.get_children().map(func(child): child.free())
	level.remove_child(root)
	var scene = Make.scene(root)
	var before = Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT)
	await play.call(scene)
	SpawnBudget.clear_all()
	await frames(5)
	return Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT) - before


func _live(scene, end):
	for life in 5:
		end.call(spawn_any(scene))
		await frames(3)


func _prewarm(scene):
	SpawnBudget.prewarm(scene, 10)
	await SpawnBudget.prewarm_finished


func test_a_sample_and_a_prewarmed_instance_leave_none_and_spare_what_is_anothers():
	equal(await _orphans_after(_live.bind(SpawnBudget.release), ENEMY), 0)
	equal(await _orphans_after(_prewarm, ENEMY), 0)
	equal(await _orphans_after(SpawnBudget.check_scene, ENEMY), 0)
	check(is_instance_valid(_prototype))


func test_nor_does_a_stock_that_is_dropped():
	var source = ENEMY.replace('Engine.get_meta("prototype")', "null")
	equal(await _orphans_after(_live.bind(func(node): node.queue_free()), source), 0)
	check(gained("stock_hits") > 0)
