extends TestCase
## With a budget that nothing fits, so that each frame does one step.

const TELLER = """extends Node3D
@export var friend: Node
@export var number = 1
signal called
func _tell(what):
	Bus.event.emit(self, "%s %s %d %d %s" % [name, what, get_child_count(), number, friend.name if friend else ""])
func _enter_tree(): _tell("enter")
func _ready(): _tell("ready")
func _exit_tree(): _tell("exit")
func _process(_delta):
	if not is_node_ready(): _tell("processed too early")
func hear(): _tell("heard")
"""


func setups():
	return BOTH_ENGINES


func _chunk(extra = []):
	var teller = Make.script(TELLER)
	var root = Make.node(teller.new(), {name = "Chunk", number = 7}, extra)
	for index in 4:
		var house = Make.node(teller.new(), {name = "House%d" % index, position = Vector3.RIGHT * 5 * index})
		var walls = range(30).map(func(_wall): return MeshInstance3D.new())
		var door = Make.node(teller.new(), {name = "Door%d" % index, friend = root, unique_name_in_owner = true})
		Make.node(house, {}, [Timer.new(), Make.block(Vector3.ONE)] + walls + [door])
		house.add_to_group("houses", true)
		Make.node(root, {friend = door}, [house])
		door.called.connect(house.hear, CONNECT_PERSIST)
	return Make.scene(root)


func _submit(scene, properties = {}):
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	var request = Make.request(scene, properties.merged({staged = true}), Vector3(0, 0, 9))
	check(SpawnBudget.submit(request))
	return request


func _outline(root):
	var describe = func(it): return [root.get_path_to(it), it.get_class(), it.owner == root, it.is_in_group("houses")]
	return Make.below(root).map(describe)


func _nodes():
	return Make.below(level).size()


func _story(events):
	var story = events.map(func(it): return it[1])
	events.clear()
	return story


func test_it_arrives_bit_by_bit_and_ends_up_as_instantiate_would_have_it():
	var scene = _chunk()
	var events = record(Bus.event)
	var plain = add(scene.instantiate())
	plain.get_node("%Door1").called.emit()
	var expected = [_outline(plain), _story(events)]
	plain.free()
	var ending = _story(events)

	var request = _submit(scene)
	var counts = {}
	while request.is_pending():
		counts[_nodes()] = true
		equal([events, SpawnBudget.get_population()], [[], 0], "before it is whole")
		await frames()
	check(counts.size() > 5, "%s" % counts)
	var chunk = request.get_instance()
	chunk.get_node("%Door1").called.emit()
	equal([_outline(chunk), _story(events)], expected)
	await frames(2)
	var hit = await cast_ray(Vector3(10, 5, 9), Vector3(10, -5, 9))
	equal(hit.collider.get_parent().name, &"House2")

	SpawnBudget.release(chunk)
	await frames(2)
	equal([_story(events), get_tree().get_nodes_in_group("houses"), SpawnBudget.is_alive(chunk)], [ending, [], false])
	check(_nodes() > 50, "%d nodes" % _nodes())
	await until(func(): return _nodes() == 1)


func test_a_scenes_options_stage_it_for_a_source():
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	add(Make.viewer())
	add(Make.source(_chunk([Make.node(SpawnBudgetPoolOptions.new(), {staged = true})]), {max_alive = 1}))
	await until(func(): return _nodes() > 20)
	equal(SpawnBudget.get_population(), 0)
	await until(func(): return SpawnBudget.get_population() == 1)


func test_one_that_is_called_off_half_way_leaves_nothing():
	var events = record(Bus.event)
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
	equal(events, [])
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
	contains(expect_message('brute.tscn" arrives in one go'), "_init")
	contains(expect_message('turret.tscn" arrives in one go'), "ViewportTexture")
