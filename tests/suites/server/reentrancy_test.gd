extends TestCase
## Every member of the server, called from every hook and signal.

const PLACES = [
	"init",
	"enter_tree",
	"ready",
	"spawned_hook",
	"returned_hook",
	"exit_tree",
	"source spawned",
	"source despawned",
	"spawned",
	"despawned",
	"refused",
	"finished",
	"prewarm_finished",
	"job",
	"settled",
	"budget_available",
]

var _scene = Make.probe_scene()
var _scene_2d = Make2D.plain_scene()
var _label = Make.scene(Label.new())
var _source
var _place = ""
var _action
var _calls_left = 0
var _unbalanced = {}


func _actions():
	var actions = {
		request_spawn = func(_node): SpawnBudget.request_spawn(_scene, Transform3D()),
		spawn_now = func(_node): SpawnBudget.spawn_now(_scene, Transform3D()),
		spawn_at = func(_node): SpawnBudget.spawn_at(_scene, Vector3.ZERO),
		shift_origin = func(_node): SpawnBudget.shift_origin(Vector3.UP),
		spawn_node_now = func(_node): SpawnBudget.spawn_node_now(_label, level),
		request_spawn_node = func(_node): SpawnBudget.request_spawn_node(_label, level),
		request_spawn_2d = func(_node): SpawnBudget.request_spawn_2d(_scene_2d, Transform2D()),
		spawn_now_2d = func(_node): SpawnBudget.spawn_now_2d(_scene_2d, Transform2D()),
		spawn_at_2d = func(_node): SpawnBudget.spawn_at_2d(_scene_2d, Vector2.ZERO),
		shift_origin_2d = func(_node): SpawnBudget.shift_origin_2d(Vector2.UP),
		submit_2d = func(_node): SpawnBudget.submit_2d(Make2D.request(_scene_2d)),
		submit_now_2d = func(_node): SpawnBudget.submit_now_2d(Make2D.request(_scene_2d)),
		submit = func(_node): SpawnBudget.submit(Make.request(_scene)),
		submit_now = func(_node): SpawnBudget.submit_now(Make.request(_scene)),
		release_after = func(node): SpawnBudget.release_after(node, 0.0),
		request_stress = func(_node): SpawnBudget.request_stress(2),
		set_budget = func(_node): SpawnBudget.set_budget(5, 5, 0),
		despawn_source = func(_node): SpawnBudget.despawn_source(_source),
		run_command = func(_node): ["sources", "pools", "stats", "clear"].map(SpawnBudget.run_command),
		check_scene = func(_node): SpawnBudget.check_scene(_scene),
		instantiate = func(_node): SpawnBudget.instantiate(_scene).free(),
		queue_job = func(_node): SpawnBudget.queue_job(check_accounts).cancel(),
		queue_for_each = func(node): SpawnBudget.queue_for_each([node], SpawnBudget.release),
		load_world = func(_node): SpawnBudget.load_world(SpawnBudget.save_world()),
		intersect_ray = func(_node): SpawnBudget.intersect_ray(PhysicsRayQueryParameters3D.new()),
		intersect_ray_2d = func(_node): SpawnBudget.intersect_ray_2d(PhysicsRayQueryParameters2D.new()),
		settle = func(_node): SpawnBudget.settle(),
		prewarm = func(_node): SpawnBudget.prewarm(_scene, 2),
	}
	for method in ClassDB.class_get_method_list(&"SpawnBudgetServer", true):
		if method.name in actions:
			continue
		if method.args.is_empty():
			actions[method.name] = func(_node): SpawnBudget.call(method.name)
		elif method.name.begins_with("set_"):
			var property = method.name.trim_prefix("set_")
			actions[method.name] = func(_node): SpawnBudget.set(property, SpawnBudget.get(property))
		else:
			actions[method.name] = func(node): SpawnBudget.call(method.name, node)
	return actions


func _reached(node, place):
	if place == _place and _calls_left > 0:
		_calls_left -= 1
		_action.call(node)
		check_accounts()


func _on_spawned(node, _from):
	equal(_unbalanced.get(node.get_instance_id(), 0), 0, "a life begins after the last has ended")
	_unbalanced[node.get_instance_id()] = 1
	_reached(node, "spawned")


func _on_despawned(node, _from, _reason):
	equal(_unbalanced.get(node.get_instance_id(), 0), 1, "one end for each life")
	_unbalanced.erase(node.get_instance_id())
	_reached(node, "despawned")


## Two lives of each kind, so that the second is a reused one.
func _reach_every_place():
	for life in 2:
		var request = Make.request(_scene)
		request.finished.connect(_reached.bind("finished"))
		SpawnBudget.submit(request)
		SpawnBudget.spawn_now(_scene, Transform3D())
		SpawnBudget.submit(Make.request(_scene, {parent = _source.get_child(0)}))
		SpawnBudget.max_queue_length = 0
		SpawnBudget.request_spawn(_scene, Transform3D())
		SpawnBudget.max_queue_length = 100
		SpawnBudget.prewarm(_scene, 0)
		SpawnBudget.queue_job(_reached.bind(null, "job"))
		if _place == "settled":
			SpawnBudget.settle()
			await frames(3)
		await frames(3)
		_unbalanced.keys().map(func(id): SpawnBudget.release(instance_from_id(id)))
		await frames()


func test_every_member_from_every_hook_and_signal():
	add(Make.viewer())
	_source = add(Make.node(Make.source(_scene, {max_alive = 2}), {}, [Node3D.new()]))
	Bus.event.connect(_reached)
	_source.spawned.connect(_reached.bind("source spawned"))
	_source.despawned.connect(func(node, _reason): _reached(node, "source despawned"))
	SpawnBudget.spawned.connect(_on_spawned)
	SpawnBudget.despawned.connect(_on_despawned)
	SpawnBudget.refused.connect(func(_packed, _reason): _reached(null, "refused"))
	SpawnBudget.prewarm_finished.connect(func(): _reached(null, "prewarm_finished"))
	SpawnBudget.settled.connect(_reached.bind(null, "settled"))
	SpawnBudget.budget_available.connect(_reached.bind(null, "budget_available"))
	var actions = _actions()
	var others = (
		[SpawnBudget.spawned_2d, SpawnBudget.spawned_node, SpawnBudget.despawned_2d, SpawnBudget.despawned_node]
		. map(record)
	)
	for place in PLACES:
		for member in actions:
			_place = place
			_action = actions[member]
			_calls_left = 6
			await _reach_every_place()
			check(_calls_left < 6, "%s was never called from %s" % [member, place])
			_calls_left = 0
			equal(
				SpawnBudget.get_population(),
				_unbalanced.size() + others[0].size() + others[1].size() - others[2].size() - others[3].size(),
				"%s from %s" % [member, place]
			)
			SpawnBudget.clear_all()
			await frames()
	_action = null
	_place = ""


## Getting a parked instance ready moves and replaces nodes, which the tree announces.
func test_a_spawn_from_a_signal_of_the_tree_never_gets_an_instance_that_is_in_hand():
	lift_budget()
	var lives = record(SpawnBudget.spawned_2d)
	var spawn = func(_node): SpawnBudget.spawn_now_2d(_scene_2d, Transform2D())
	await analyse(_scene_2d)
	range(4).map(spawn)
	lives.map(func(it): SpawnBudget.release(it[0]))
	await frames(10)
	spawn.call(null)
	_place = "tree_changed"
	_action = spawn
	_calls_left = 1
	get_tree().tree_changed.connect(_reached.bind(null, "tree_changed"))
	spawn.call(null)
	var ids = {}
	lives.slice(4).map(func(it): ids[it[0].get_instance_id()] = true)
	equal([_calls_left, ids.size(), SpawnBudget.get_population()], [0, 3, 3])


func test_a_handler_may_free_the_node_and_the_others_still_hear_of_it():
	add(Make.viewer())
	var source = add(Make.source(Make.plain_scene(), {max_alive = 1, respawn_delay = -1}))
	var heard = []
	source.spawned.connect(func(node): node.free())
	SpawnBudget.spawned.connect(func(node, _from): heard.append(is_instance_valid(node)))
	SpawnBudget.despawned.connect(func(node, _from, reason): heard.append([is_instance_valid(node), reason]))
	await frames(4)
	equal(heard, [true, [true, SpawnBudget.REASON_FREED]])


func test_a_long_chain_of_releases_does_not_overflow_the_stack():
	var scene = Make.plain_scene()
	var nodes = range(2000).map(func(_index): return SpawnBudget.spawn_now(scene, Transform3D()))
	equal(SpawnBudget.get_population(), 2000)
	SpawnBudget.despawned.connect(func(_node, _from, _reason): SpawnBudget.release(nodes.pop_back()))
	SpawnBudget.release(nodes.pop_back())
	await until(func(): return SpawnBudget.get_population() == 0)
