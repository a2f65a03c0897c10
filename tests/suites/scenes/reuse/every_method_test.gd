extends TestCase
## Calls each method of each node class in one life, and compares the next life with a fresh node through every
## getter, its own and the servers'.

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
	TYPE_QUATERNION: Quaternion(0.6, 0, 0, 0.8),
	TYPE_BASIS: Basis.FLIP_X * Basis.FLIP_Y,
	TYPE_TRANSFORM2D: Transform2D(Vector2.DOWN, Vector2.LEFT, Vector2(3, 5)),
	TYPE_TRANSFORM3D: Transform3D(Basis.IDENTITY, Vector3(3, 5, 7)),
	TYPE_PACKED_VECTOR2_ARRAY: [Vector2.ZERO, Vector2.RIGHT, Vector2.ONE],
	TYPE_PACKED_VECTOR3_ARRAY: [Vector3.ZERO, Vector3.RIGHT, Vector3.ONE],
	TYPE_PACKED_COLOR_ARRAY: [Color.RED, Color.RED, Color.RED],
	TYPE_PACKED_STRING_ARRAY: ["word"],
	TYPE_NIL: 5,
}
## They end or move the node, change the whole game, or wait for a thread.
const UNFIT = (
	"_|queue_free|add_child|set_owner|replace_by|reparent|print_|rpc|propagate_|notify_|call_|emit_|bake|grab_"
	+ "|warp_|force_drag"
)
## They serve a script, the editor or one frame, or make a node that the caller must free.
const IDLE = "set_(physics_)?process|set_(scene_|display_f|thread_|deferred|input_as)|request_ready|draw_|add_sib|dupl"
## They differ between any two nodes, or count changes.
const OWN = "rid$|_ids?$|^get_(path|index|tree_string|last_excl|instance$|base$|canvas(_item)?$|accessibility|version)"
## One camera is current, these need an animation or a skeleton to mean anything, and 2D has only one particle flag.
const MOOT = "^is_current|section|^get_bone_idx|^get_particle_flag"
## Godot lists only the theme items of a class, and the uniforms of a material, so a made-up one cannot be found.
const UNLISTED = "^(get|has)_theme_|^get_instance_shader_parameter"

## Without a device or a class of their own, these complain or leak in any scene.
const NEED_MORE = ["XR", "MissingNode", "GraphEdit"]
## The start of the names of a server's methods for each class. 2D's are the same.
const IN_A_SERVER = {
	"PhysicsBody": ["PhysicsServer", "body_"],
	"Area": ["PhysicsServer", "area_"],
	"NavigationAgent": ["NavigationServer", "agent_"],
	"NavigationRegion": ["NavigationServer", "region_"],
	"NavigationLink": ["NavigationServer", "link_"],
	"NavigationObstacle": ["NavigationServer", "obstacle_"],
}
## A getter that takes a number is asked for each of these.
const INDICES = [0, 1, 2, 3, 4]

var _not_called = RegEx.create_from_string("^(%s|%s)" % [UNFIT, IDLE])
var _not_compared = RegEx.create_from_string("|".join([OWN, MOOT, UNLISTED]))
var _classes_done = {&"Object": true}
## For the arguments that are nodes or RIDs, by dimension.
var _bodies = {}
var _maps = {}


func setups():
	return BOTH_ENGINES


func clean_up():
	for dimension in _maps:
		Engine.get_singleton("NavigationServer" + dimension).free_rid(_maps[dimension])
	super()


func _is_fit(kind):
	var is_core = ClassDB.class_get_api_type(kind) == ClassDB.API_CORE
	var has_physics = ["CollisionObject3D", "Joint3D"].any(func(it): return ClassDB.is_parent_class(kind, it))
	if OS.has_feature("jolt") and not has_physics:
		return false
	return is_core and ClassDB.can_instantiate(kind) and not NEED_MORE.any(func(it): return it in kind)


func _argument(info, flag, kind):
	var dimension = "2D" if kind.ends_with("2D") else "3D"
	if info.type == TYPE_BOOL:
		return flag
	if info.type == TYPE_RID:
		return _maps[dimension] if "map" in info.name else _bodies[dimension].get_rid()
	if info.type != TYPE_OBJECT:
		return VALUES.get(info.type)
	if ClassDB.is_parent_class(info.class_name, "Resource"):
		return ClassDB.instantiate(info.class_name) if ClassDB.can_instantiate(info.class_name) else null
	return _bodies[dimension] if _bodies[dimension].is_class(info.class_name) else null


## Those of its own, and of each base class that no class before it had.
func _calls_of(kind):
	var calls = []
	var base = kind
	while not base in _classes_done:
		_classes_done[base] = true
		for method in ClassDB.class_get_method_list(base, true):
			var needed = _needed(method)
			var is_mutator = not method.flags & (METHOD_FLAG_CONST | METHOD_FLAG_STATIC | METHOD_FLAG_VIRTUAL)
			for flag in [true, false] if needed.any(func(it): return it.type == TYPE_BOOL) else [true]:
				var arguments = needed.map(_argument.bind(flag, kind))
				if is_mutator and not _not_called.search(method.name) and not null in arguments:
					calls.append([method.name, arguments])
		base = ClassDB.get_parent_class(base)
	return calls


func _needed(method):
	return method.args.slice(0, method.args.size() - method.default_args.size())


## Each way to call the getter with these arguments left to give.
func _ways_to_ask(needed):
	if needed.is_empty():
		return [[]]
	if needed.size() > 1:
		return []
	if needed[0].type in [TYPE_STRING, TYPE_STRING_NAME]:
		return [["word"]]
	return INDICES.map(func(it): return [it]) if needed[0].type == TYPE_INT else []


func _is_a_getter(name):
	var asks = ["get_", "is_", "has_", "can_", "shape_owner_get_"].any(func(start): return name.begins_with(start))
	return asks and not _not_compared.search(name) and not ClassDB.class_has_method("Object", name)


## Each is a server or null, a method, and its arguments.
func _getters_of(kind):
	var getters = []
	for method in ClassDB.class_get_method_list(kind).filter(func(it): return _is_a_getter(it.name)):
		getters.append_array(_ways_to_ask(_needed(method)).map(func(it): return [null, method.name, it]))
	for base in IN_A_SERVER.keys().filter(func(it): return ClassDB.is_parent_class(kind, it + kind.right(2))):
		var server = IN_A_SERVER[base][0] + kind.right(2)
		var start = IN_A_SERVER[base][1]
		for method in ClassDB.class_get_method_list(server, true):
			if method.name.begins_with(start) and _is_a_getter(method.name.trim_prefix(start)):
				var ways = _ways_to_ask(_needed(method).slice(1))
				# Asking for a shape that is not there aborts the engine.
				ways = ways.filter(func(it): return it.is_empty() or not "shape" in method.name)
				# A reused body is kept from sleeping for as long as a new one needs to fall asleep.
				if method.name == "body_get_state":
					ways.erase([PhysicsServer3D.BODY_STATE_CAN_SLEEP])
				getters.append_array(ways.map(func(it): return [Engine.get_singleton(server), method.name, it]))
	return getters


func _text(value):
	if value is Array:
		return str(value.map(_text))
	# On the web, a skew that is worked out from a transform is a hair off nought.
	if value is float and is_zero_approx(value):
		return "0.0"
	return value.get_class() if value is Object else var_to_str(value)


func _ask(node, getter):
	return getter[0].callv(getter[1], [node.get_rid()] + getter[2]) if getter[0] else node.callv(getter[1], getter[2])


func _state(root, path, getters):
	# Most numbers are out of range for some getter.
	Engine.print_error_messages = false
	var state = getters.map(func(getter): return _text(_ask(root.get_node(path), getter)))
	Engine.print_error_messages = true
	return state


## Each call is made twice: in time to take effect, and as the last thing in the life.
func _faults_of(kind, scene, path, calls):
	var getters = _getters_of(kind)
	var used = calls.map(func(_call): return spawn_any(scene))
	var subjects = used.map(func(root): return root.get_node(path))
	for turn in 2:
		await frames()
		for index in calls.size():
			subjects[index].callv(calls[index][0], calls[index][1])
	used.map(SpawnBudget.release)
	await frames(4)
	var second = calls.map(func(_call): return spawn_any(scene))
	var fresh = [scene.instantiate(), scene.instantiate()]
	fresh.map(second[0].get_parent().add_child)
	await frames(2)
	var expected = fresh.map(_state.bind(path, getters))
	var faults = []
	for root in second.filter(func(it): return it in used):
		var state = _state(root, path, getters)
		var differs = func(at): return state[at] != expected[0][at] and expected[0][at] == expected[1][at]
		var wrong = range(getters.size()).filter(differs).map(func(at): return "%s%s" % getters[at].slice(1))
		if wrong:
			faults.append("%s.%s at %s: %s" % [kind, calls[used.find(root)][0], path, " ".join(wrong.slice(0, 5))])
	fresh.map(func(it): it.free())
	SpawnBudget.clear_all()
	return faults


func test_no_method_leaves_a_trace_in_the_next_life():
	for dimension in ["2D", "3D"]:
		_bodies[dimension] = add(ClassDB.instantiate("StaticBody" + dimension))
		_maps[dimension] = Engine.get_singleton("NavigationServer" + dimension).map_create()
	for kind in [&"Node"] + Array(ClassDB.get_inheriters_from_class("Node")).map(func(it): return StringName(it)):
		if _is_fit(kind):
			await _check_class(kind)
	check(gained("pool_hits") > 200, "%d reused" % gained("pool_hits"))


## A collider gets shapes, for the methods that take the number of one.
func _new(kind):
	var node = ClassDB.instantiate(kind)
	if node is CollisionObject2D or node is CollisionObject3D:
		node.collision_mask = 0
		for index in 2:
			var shape = BoxShape3D.new() if node is Node3D else CircleShape2D.new()
			node.add_child(Make.node(ClassDB.instantiate("CollisionShape" + kind.right(2)), {shape = shape}))
	return node


## As a child, and as the root, which the pool cannot swap for a new node.
func _check_class(kind):
	var root = Node2D.new() if ClassDB.is_parent_class(kind, "Node2D") else Node3D.new()
	var child = Make.node(_new(kind), {name = "Child"})
	var scenes = {^"Child": Make.scene(Make.node(root, {}, [child])), ^".": Make.scene(_new(kind))}
	var calls = null
	for path in scenes:
		if SpawnBudget.check_scene(scenes[path]).is_empty():
			calls = calls if calls != null else _calls_of(kind)
			var faults = await _faults_of(kind, scenes[path], path, calls) if calls else []
			check(faults.is_empty(), "\n".join(faults))
	# Made-up arguments earn the engine's complaints and the addon's messages, but never a script error.
	equal(errors.take("panic"), [])
	errors.forget_those_from("messages.rs")
	equal(errors.take().filter(func(it): return not errors.is_engine_complaint(it)), [], kind)
