extends TestCase
## Calls each method of each node class in one life, and compares every getter in the next with a fresh node's.

const VALUES = {
	TYPE_INT: 1,
	TYPE_FLOAT: 0.75,
	TYPE_STRING: "word",
	TYPE_STRING_NAME: &"word",
	TYPE_NODE_PATH: ^"word",
	TYPE_VECTOR2: Vector2(3, 5),
	TYPE_VECTOR2I: Vector2i(3, 5),
	TYPE_VECTOR3: Vector3(3, 5, 7),
	TYPE_VECTOR3I: Vector3i(3, 5, 7),
	TYPE_RECT2: Rect2(1, 2, 3, 4),
	TYPE_AABB: AABB(Vector3.ONE, Vector3.ONE),
	TYPE_COLOR: Color.RED,
	TYPE_NIL: 5,
}
## They end or move the node, change the whole game, or wait for a thread.
const UNFIT = "_|queue_free|replace_by|reparent|print_|rpc|propagate_|notify_|call_|emit_|bake|grab_|warp_|force_drag"
## They serve a script, the editor or one frame, or make a node that the caller must free.
const IDLE = "set_(physics_)?process|set_(scene_|display_f|thread_|deferred|input_as)|request_ready|draw_|add_sib|dupl"
## They differ between any two nodes, or count changes.
const OWN = "rid$|_ids?$|^get_(path|index|tree_string|last_excl|instance$|base$|canvas(_item)?$|accessibility|version)"
## One camera is current, and these need an animation or a skeleton to mean anything.
const MOOT = "^is_current|section|^get_bone_idx"

## Without a device or a class of their own, these complain or leak in any scene.
const NEED_MORE = ["XR", "MissingNode", "GraphEdit"]

var _not_called = RegEx.create_from_string("^(%s|%s)" % [UNFIT, IDLE])
var _not_compared = RegEx.create_from_string(OWN + "|" + MOOT)
var _classes_done = {&"Object": true}


func _is_fit(kind):
	var is_core = ClassDB.class_get_api_type(kind) == ClassDB.API_CORE
	return is_core and ClassDB.can_instantiate(kind) and not NEED_MORE.any(func(it): return it in kind)


func _argument(info, flag):
	if info.type == TYPE_BOOL:
		return flag
	if info.type == TYPE_OBJECT:
		var is_resource = ClassDB.is_parent_class(info.class_name, "Resource")
		return (
			ClassDB.instantiate(info.class_name) if is_resource and ClassDB.can_instantiate(info.class_name) else null
		)
	return VALUES.get(info.type)


## Those of its own, and of each base class that no class before it had.
func _calls_of(kind):
	var calls = []
	while not kind in _classes_done:
		_classes_done[kind] = true
		for method in ClassDB.class_get_method_list(kind, true):
			var needed = method.args.slice(0, method.args.size() - method.default_args.size())
			var is_mutator = not method.flags & (METHOD_FLAG_CONST | METHOD_FLAG_STATIC | METHOD_FLAG_VIRTUAL)
			for flag in [true, false] if needed.any(func(it): return it.type == TYPE_BOOL) else [true]:
				var arguments = needed.map(_argument.bind(flag))
				if is_mutator and not _not_called.search(method.name) and not null in arguments:
					calls.append([method.name, arguments])
		kind = ClassDB.get_parent_class(kind)
	return calls


func _getters_of(kind):
	var is_getter = func(it):
		var asks = ["get_", "is_", "has_", "can_"].any(func(start): return it.name.begins_with(start))
		return asks and it.args.size() == it.default_args.size() and not _not_compared.search(it.name)
	var getters = ClassDB.class_get_method_list(kind).filter(is_getter).map(func(it): return it.name)
	return getters.filter(func(it): return not ClassDB.class_has_method("Object", it))


func _text(value):
	if value is Array:
		return str(value.map(_text))
	# On the web, a skew that is worked out from a transform is a hair off nought.
	if value is float and is_zero_approx(value):
		return "0.0"
	return value.get_class() if value is Object else var_to_str(value)


func _state(root, getters):
	return getters.map(func(getter): return _text(root.get_child(0).call(getter)))


func _faults_of(kind, scene):
	var calls = _calls_of(kind)
	var getters = _getters_of(kind)
	var used = calls.map(func(_call): return spawn_any(scene))
	await frames()
	for index in calls.size():
		used[index].get_child(0).callv(calls[index][0], calls[index][1])
	await frames()
	used.map(SpawnBudget.release)
	await frames(4)
	var second = calls.map(func(_call): return spawn_any(scene))
	var fresh = [add(scene.instantiate()), add(scene.instantiate())]
	await frames(2)
	var expected = fresh.map(_state.bind(getters))
	var faults = []
	for root in second.filter(func(it): return it in used):
		var state = _state(root, getters)
		var differs = func(at): return state[at] != expected[0][at] and expected[0][at] == expected[1][at]
		var wrong = range(getters.size()).filter(differs).map(func(at): return getters[at])
		if wrong:
			faults.append("%s.%s: %s" % [kind, calls[used.find(root)][0], " ".join(wrong.slice(0, 5))])
	fresh.map(func(it): it.free())
	SpawnBudget.clear_all()
	return faults


func test_no_method_leaves_a_trace_in_the_next_life():
	for kind in [&"Node"] + Array(ClassDB.get_inheriters_from_class("Node")).map(func(it): return StringName(it)):
		if _is_fit(kind):
			var root = Node2D.new() if ClassDB.is_parent_class(kind, "Node2D") else Node3D.new()
			var scene = Make.scene(Make.node(root, {}, [ClassDB.instantiate(kind)]))
			if SpawnBudget.check_scene(scene).is_empty():
				var faults = await _faults_of(kind, scene)
				check(faults.is_empty(), "\n".join(faults))
			# Made-up arguments earn the engine's complaints and the addon's messages, but never a script error.
			equal(errors.take("panic"), [])
			errors.forget_those_from("messages.rs")
			equal(errors.take().filter(func(it): return not errors.is_engine_complaint(it)), [], kind)
	check(gained("pool_hits") > 1000, "%d reused" % gained("pool_hits"))
