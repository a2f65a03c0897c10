extends TestCase
## With a budget that nothing fits, so that each frame does one step.
## Runs in 2D too.

const DOOR = """extends Node3D
@export var friend: Node
@export var number = 1
signal called
func _tell(what):
	Engine.get_meta("story").append("%s %s %d %d" % [name, what, get_child_count(), number])
func _ready(): _tell("ready")
func hear(): _tell("heard by " + friend.name)
"""
## It could tell if its scenery came first, or stayed behind.
const WATCHFUL = DOOR + 'func _enter_tree(): _tell("enter")\nfunc _exit_tree(): _tell("exit")\n'

var _told = []


func setups():
	return BOTH_ENGINES


func open_level():
	super()
	Engine.set_meta("story", _told)


func clean_up():
	super()
	Engine.remove_meta("story")


func _chunk(extra = [], root = Node3D.new()):
	var script = Make.script(DOOR)
	for index in 4:
		var house = Make.node(Node3D.new(), {name = "House%d" % index, position = Vector3.RIGHT * 5 * index})
		var walls = range(30).map(func(_wall): return MeshInstance3D.new())
		var bell = Make.node(Timer.new(), {name = "Bell"})
		var door = Make.node(
			script.new(), {name = "Door%d" % index, friend = bell, unique_name_in_owner = true}, [bell]
		)
		door.add_to_group("doors", true)
		door.called.connect(door.hear, CONNECT_PERSIST)
		Make.node(root, {}, [Make.node(house, {}, [door, Make.block(Vector3.ONE)] + walls)])
	return Make.scene(Make.node(root, {name = "Chunk"}, extra))


func _submit(scene, properties = {}):
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	var request = Make.request(scene, properties.merged({staged = true}))
	check(SpawnBudget.submit(request))
	return request


func _outline(root):
	var describe = func(it): return [root.get_path_to(it), it.get_class(), it.owner == root, it.is_in_group("doors")]
	return Make.below(root).map(describe)


func _nodes():
	return Make.below(level).size()


func _story():
	var story = _told.duplicate()
	_told.clear()
	return story


func _outline_and_story(chunk):
	chunk.get_node("%Door1").called.emit()
	return [_outline(chunk), _story()]


## Returns how many different numbers of nodes the level had meanwhile.
func _wait_for(request):
	var counts = {}
	while request.is_pending():
		counts[_nodes()] = true
		equal([_told, SpawnBudget.get_population()], [[], 0], "before it is whole")
		await frames()
	return counts.size()


func test_scenery_comes_and_goes_bit_by_bit_and_all_that_acts_at_once():
	var scene = _chunk()
	var plain = add(scene.instantiate())
	var expected = _outline_and_story(plain)
	plain.free()

	var request = _submit(scene)
	check(await _wait_for(request) > 5)
	var chunk = request.get_instance()
	equal(_outline_and_story(chunk), expected)
	await frames(2)
	var hit = await cast_ray(Vector3(10, 5, 0), Vector3(10, -5, 0))
	equal(hit.collider.get_parent().name, &"House2")

	SpawnBudget.release(chunk)
	await frames(2)
	equal([get_tree().get_nodes_in_group("doors"), SpawnBudget.is_alive(chunk)], [[], false])
	check(_nodes() > 50, "%d nodes" % _nodes())
	await until(func(): return _nodes() == 1)


func test_one_that_could_tell_is_built_and_freed_bit_by_bit_outside_the_tree():
	var scene = _chunk([], Make.script(WATCHFUL).new())
	var plain = add(scene.instantiate())
	var expected = _outline_and_story(plain)
	plain.free()
	var ending = _story()
	var orphans = func(): return Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT)
	var before = orphans.call()

	var request = _submit(scene)
	await until(func(): return orphans.call() > before + 100)
	equal(await _wait_for(request), 1)
	equal(_outline_and_story(request.get_instance()), expected)

	SpawnBudget.release(request.get_instance())
	await frames(2)
	equal([_story(), _nodes()], [ending, 1])
	check(orphans.call() > before + 50)
	await until(func(): return orphans.call() <= before)


func test_scenery_does_not_come_first_while_the_game_hears_of_every_node():
	var sizes = []
	var note = func(node): sizes.append(node.get_child_count() if node.name == "Chunk" else 0)
	get_tree().node_added.connect(note)
	await _submit(_chunk()).finished
	get_tree().node_added.disconnect(note)
	equal(sizes.max(), 4)


func test_a_scenes_options_stage_it_for_a_source():
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	add(Make.viewer())
	add(Make.source(_chunk([Make.node(SpawnBudgetPoolOptions.new(), {staged = true})]), {max_alive = 1}))
	await until(func(): return _nodes() > 20)
	equal(SpawnBudget.get_population(), 0)
	await until(func(): return SpawnBudget.get_population() == 1)


func test_one_that_is_called_off_half_way_leaves_nothing():
	for call_off in [
		func(request): request.cancel(),
		func(_request): SpawnBudget.clear_all(),
		func(_request): level.get_node("SpawnBudgetInstances").get_child(0).free(),
		func(_request): level.get_node("SpawnBudgetInstances").free(),
	]:
		var request = _submit(_chunk())
		var ends = record(request.finished)
		await until(func(): return _nodes() > 20)
		call_off.call(request)
		await until(func(): return _nodes() <= 1 and ends)
		equal(ends, [[null]])
	equal(_told, [])
	SpawnBudget.max_milliseconds_per_frame = 0


func test_one_that_is_called_off_in_the_middle_of_any_frame_lets_that_frame_end():
	var scene = _chunk()
	var bystander = Make.plain_scene()
	for waited in 200:
		var request = _submit(scene)
		await frames(waited + 1)
		if not request.is_pending():
			check(waited > 5, "%d frames" % waited)
			SpawnBudget.max_milliseconds_per_frame = 0
			return
		SpawnBudget.max_milliseconds_per_frame = 0
		var other = Make.request(bystander, {}, Vector3.ZERO)
		other.finished.connect(request.cancel.unbind(1))
		SpawnBudget.submit(other)
		await frames(2)
		equal([request.is_pending(), request.get_instance()], [false, null])
		other.get_instance().free()
		await until(func(): return _nodes() <= 1)
	check(false, "It never arrived")


func test_a_deadline_finishes_it_at_once():
	var request = _submit(_chunk(), {max_wait_seconds = 0.2})
	await frames(9)
	check(request.is_pending())
	await frames(5)
	equal([request.get_instance().get_child_count(), gained("overdue")], [4, 1])


func test_a_scene_that_fits_the_budget_comes_in_one_go():
	var request = _submit(Make.plain_scene())
	SpawnBudget.max_milliseconds_per_frame = 1000
	await frames(1)
	SpawnBudget.release(request.get_instance())
	await frames(2)
	equal(SpawnBudget.get_stats().parked, 1)


## 3D only.
func test_every_scene_of_the_zoo_comes_out_as_instantiate_makes_it():
	for file in Array(ResourceLoader.list_directory("res://zoo")).filter(func(it): return it.ends_with(".tscn")):
		var scene = load("res://zoo/" + file)
		var plain = add(scene.instantiate())
		var expected = _outline(plain).map(func(it): return it.slice(1))
		plain.free()
		var staged = await _submit(scene).finished
		equal(_outline(staged).map(func(it): return it.slice(1)), expected, file)
		equal(staged.scene_file_path, scene.resource_path)
		staged.free()
	contains(expect_message('brute.tscn" arrives in one go'), "Local to Scene")
