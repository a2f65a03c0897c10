class_name ReuseSide
extends TwinSide
## Plays a `ReuseTwin`'s game with plain nodes. `ReuseAddonSide` replaces how a life begins and ends.

const GROUPS = ["red", "blue"]
const METHODS = ["wound", "fade", "linger"]
## A root cannot be told by its name, which the engine changes, nor by `owner`, which it clears before a free.
const ROOT_MARK = "is_root"
const SCRIPT = """extends %s
signal wounded
@export var health = 10
var wounds = []
var calls = Vector2i.ZERO
var fading = 0.0
@onready var children_when_ready = get_child_count()
func _enter_tree():
	Bus.event.emit(self, "enters")
func _ready():
	Bus.ping.connect(hear)
	Bus.event.emit(self, "is ready")
func _exit_tree():
	Bus.event.emit(self, "exits")
func _process(_delta):
	calls.x += 1
func _physics_process(_delta):
	calls.y += 1
func hear():
	Bus.event.emit(self, "hears")
func wound():
	health -= 1
	wounds.append(calls)
	wounded.emit()
func fade():
	create_tween().tween_property(self, "fading", fading + 1.0, 0.2)
func linger():
	await get_tree().create_timer(0.1).timeout
	Bus.event.emit(self, "has lingered")
"""

var game
var scenes
var _scripts
## An Observer for each life that has not been ended, by its number.
var _alive = {}
## The latest life of each root, by its instance id.
var _lives = {}
var _life_being_spawned = null
## What each life's scripts and listeners have said since the last look. One that has ended may say only "exits".
var _journal = {}


func _init(scripts):
	_scripts = scripts


func set_up(new_game):
	game = new_game
	scenes = game.map(func(scene): return _pack(scene.nodes))
	Bus.event.connect(_on_event)


func apply(action):
	match action.do:
		"spawn":
			_spawn(action.life, action.scene)
		"prewarm":
			prewarm(action.scene)
		"wait":
			await test.frames(action.frames)
		"ping":
			Bus.ping.emit()
		"end":
			if action.life in _alive:
				end(_alive[action.life].root)
				_alive.erase(action.life)
		_:
			var node = _find(_alive[action.life].root, action.node) if action.life in _alive else null
			if node:
				_change(node, action)


func observe():
	var seen = {journal = _journal}
	_journal = {}
	for life in _alive:
		seen["life %d" % life] = _alive[life].look()
	for group in GROUPS:
		seen[group] = get_tree().get_node_count_in_group(group)
	return seen


func begin(scene, place):
	return add_at(scenes[scene].instantiate(), place)


## Through `transform`, as the addon does. After `position`, the engine caches the pose in another form.
func add_at(root, place):
	root.transform.origin = place
	return test.add(root)


func end(root):
	root.queue_free()


func prewarm(_scene):
	pass


func _pack(descriptions):
	var nodes = {}
	for description in descriptions:
		var node = Make.node(ClassDB.instantiate(description.kind), {name = description.name})
		if description.get("has_script"):
			node.set_script(_script_for(description.kind))
		for property in description.get("properties", {}):
			node.set(property, NodeMaterial.build(description.properties[property]))
		for group in description.get("groups", []):
			node.add_to_group(group, true)
		if "parent" in description:
			nodes[description.parent].add_child(node)
		nodes[description.name] = node
		var listener = nodes.get(description.get("heard_by"))
		if listener and listener.has_method("hear"):
			node.connect(_main_signal(node), listener.hear, CONNECT_PERSIST)
	nodes.N0.set_meta(ROOT_MARK, true)
	return Make.scene(nodes.N0)


func _script_for(kind):
	if not kind in _scripts:
		_scripts[kind] = Make.script(SCRIPT % kind)
	return _scripts[kind]


func _main_signal(node):
	if node is Timer:
		return "timeout"
	return "wounded" if node.has_signal("wounded") else "tree_exiting"


func _spawn(life, scene):
	# Each has a place of its own, since the engine resolves contacts in no fixed order.
	var place = Vector2(life * 200, 0) if level is Node2D else Vector3(life * 20, 0, 0)
	_life_being_spawned = life
	var root = begin(scene, place)
	_life_being_spawned = null
	_lives[root.get_instance_id()] = life
	_alive[life] = Observer.new(root)
	_alive[life].looks_per_listing = 10
	# Each play makes its own resources.
	_alive[life].identify_shared = func(resource): return resource.get_class()


func _find(root, node_name):
	return root if node_name == "N0" else root.find_child(node_name, true, false)


func _change(node, action):
	match action.do:
		"edit":
			node.set(action.property, NodeMaterial.build(action.value))
		"act":
			if node.has_method(action.method):
				node.call(action.method)
		"add_child":
			node.add_child(ClassDB.instantiate(action.kind), true)
		"group":
			if node.is_in_group(action.group):
				node.remove_from_group(action.group)
			else:
				node.add_to_group(action.group)
		"meta":
			node.set_meta("marks", node.get_meta("marks", 0) + 1)
		"listen":
			node.connect(_main_signal(node), func(..._arguments): _note(action.life, action.node + " is heard"))


func _on_event(node, what):
	var root = node
	while not root.has_meta(ROOT_MARK):
		root = root.get_parent()
	var life = _life_being_spawned if _life_being_spawned != null else _lives.get(root.get_instance_id(), -1)
	_note(life, "%s %s" % ["N0" if node == root else node.name, what])


func _note(life, text):
	_journal.get_or_add("life %d" % life, []).append(text)
