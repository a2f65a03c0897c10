class_name StagingTwin
extends Twin
## Scenes that instance and inherit each other, arriving in stages or by `instantiate()` and `add_child()`.
##
## Most are calm, or have one thing in them that could tell, since a single such thing changes how a scene arrives.

const SCENERY = ["Node", "Node3D", "Node3D", "Marker3D", "MeshInstance3D", "StaticBody3D", "CollisionShape3D", "Path3D"]
const ACTORS = ["Timer", "Area3D", "CharacterBody3D", "AnimationPlayer", "RemoteTransform3D", "PinJoint3D"]
const SIGNALS = ["called", "called", "ready", "tree_entered", "tree_exiting", "child_entered_tree", "renamed"]
const MEDDLINGS = ["add child", "free node", "take node", "give script", "listen", "visit", "call"]

## How many scenes have come in each way, for the suite to check that all were tried.
var ways = {}
var _is_2d
var _is_streamed
var _material = NodeMaterial.new()
var _random
var _files
## For each file, the path of every node that it makes.
var _paths


func _init(is_2d, is_streamed):
	_is_2d = is_2d
	_is_streamed = is_streamed
	may_upset_the_engine = true


func generate(random):
	_random = random
	_files = []
	_paths = []
	for index in random.randi_range(1, 3):
		_add_file()
	for twist in _pick([0, 0, 1, 1, 1, 2, 8]):
		_add_twist(random.randi() % _files.size() if _chance(0.4) else _files.size() - 1)
	_files[-1].nodes[0].values["metadata/is_top"] = true
	# One that arrives in one go would be parked, which the twin of reuse covers.
	var options = _node("Options", {type = "SpawnBudgetPoolOptions", parent = "."})
	options.values.pooled = false
	_append(_files[-1], options)
	var actions = []
	for index in random.randi_range(0, 3):
		actions.append([_pick(MEDDLINGS), _pick(_paths[-1])])
	actions += [["visit", "."], [_pick(["release", "release", "release", "queue_free"]), "."]]
	var game = {files = _files, is_streamed = _is_streamed, is_repacked = not _is_streamed and _chance(0.25)}
	return {game = game, actions = actions}


func plain_side():
	return StagingSide.new()


func addon_side():
	return Make.node(StagingAddonSide.new(), {ways = ways})


func smaller_games(game):
	var games = []
	for file in game.files.size():
		var nodes = game.files[file].nodes
		for index in range(nodes.size() - 1, 0, -1):
			var path = _path_of(nodes[index])
			if (
				path != "Options"
				and not nodes.any(func(other): return (other.get("parent", "") + "/").begins_with(path + "/"))
			):
				games.append(game.duplicate(true))
				games[-1].files[file].nodes.remove_at(index)
	return games


func _add_file():
	var root = _node("Root", {type = _class("Node3D")})
	var paths = ["."]
	if _files and _chance(0.2):
		root = _node("Root", {instance = _random.randi() % _files.size()})
		paths = _paths[root.instance].duplicate()
	var file = {nodes = [root], connections = [], editable = []}
	var parents = ["."]
	for index in _random.randi_range(2, 12):
		var node = _draw_node("N%d_%d_" % [_files.size(), index])
		node.parent = _pick(parents)
		file.nodes.append(node)
		var path = _path_of(node)
		if "instance" in node:
			paths += _paths[node.instance].map(func(inner): return path.path_join(inner).simplify_path())
		else:
			paths.append(path)
		if _chance(0.5):
			parents.append(path)
	_files.append(file)
	_paths.append(paths)


func _draw_node(name):
	if _files and _chance(0.2):
		return _node(name, {instance = _random.randi() % _files.size()})
	var node = _node(name, {type = _class(_pick(SCENERY)), count = _pick([1, 1, 2, 5, 30])})
	if _chance(0.2):
		node.count = 1
		node.script = _pick(StagingScripts.CALM.keys())
		if _chance(0.4):
			node.type = _class(_pick(ACTORS))
	var property = _material.draw_property(_random, node.type)
	node.values[property.name] = property.value
	return node


## One of the things that the engine has to see whole.
func _add_twist(index):
	var file = _files[index]
	var node = _pick(file.nodes)
	var from = _path_of(node)
	var to = _pick(_paths[index])
	var way = _way(from, to)
	match _random.randi() % 14:
		0, 1, 2:
			node.script = _pick(StagingScripts.NOSY.keys())
			if node.script == "setting":
				node.references.pal = way
			elif node.script in ["deferring", "awaiting"]:
				node.values.tint = 1
		3:
			node.script = "befriending"
			node.references = _pick([{friend = way}, {friends = [way, ^"."]}, {by_name = {"a": way}}])
		4:
			node.script = "befriending"
			node.values.way = way
		5:
			var target = _pick(file.nodes)
			target.get_or_add("script", "idle")
			node.get_or_add("script", _pick(["idle", "calling"]))
			file.connections.append([_pick(SIGNALS), from, _path_of(target), _pick([2, 6])])
		6:
			node.group = "things"
			_pick(file.nodes).get_or_add("script", "grouped")
		7:
			var special = _node("Special", {type = _class(_pick(SCENERY + ACTORS)), parent = to})
			special.values.unique_name_in_owner = true
			_append(file, special)
			node.get_or_add("script", "named")
		8:
			for holder in [node, _pick(file.nodes)]:
				holder.values["metadata/own"] = {resource = "Gradient", is_local = true}
		9:
			var kinds = _material.classes("Node")
			var added = _node("Any", {type = _pick(kinds), parent = to, index = _random.randi_range(0, 3)})
			_append(file, added)
		10:
			var pinned = _node("Joint", {type = _class("PinJoint3D"), parent = "."})
			pinned.values = {node_a = _way("Joint", from), node_b = _way("Joint", to)}
			_append(file, pinned)
		11:
			if index > 0:
				_append(file, _node("Later", {placeholder = 0, parent = to}))
		_:
			_add_override(file)


## Of a node inside an instance. It may have been renamed since, and is then found by its id.
func _add_override(file):
	var instances = file.nodes.filter(func(node): return "instance" in node)
	if instances.is_empty():
		return
	var instance = _pick(instances)
	var inner = _pick(_files[instance.instance].nodes.slice(1))
	var parent = _path_of(instance).path_join(inner.parent).simplify_path()
	var override = _node("Renamed" if _chance(0.3) else inner.name, {parent = parent if parent else "."})
	override.id = inner.id
	override.values["metadata/own"] = _pick([7, {resource = "Gradient", is_local = true}])
	if _chance(0.3):
		override.script = _pick(StagingScripts.CALM.keys())
	_append(file, override)
	if instance != file.nodes[0]:
		file.editable.append(_path_of(instance))


## A name is used once in a game, since the engine leaks one of two siblings that share one. An override repeats a name.
func _append(file, node):
	var rivals = _files if "type" in node or "placeholder" in node else [file]
	if not rivals.any(func(rival): return rival.nodes.any(func(other): return other.name == node.name)):
		file.nodes.append(node)


func _node(name, fields):
	return fields.merged({name = name, id = _random.randi_range(1, 1 << 30), values = {}, references = {}})


func _path_of(node):
	if not "parent" in node:
		return "."
	return node.name if node.parent == "." else node.parent.path_join(node.name)


## The shortest path between two nodes.
func _way(from, to):
	var steps = [from, to].map(func(path): return Array(path.split("/")).filter(func(step): return step != "."))
	while steps[0] and steps[1] and steps[0][0] == steps[1][0]:
		steps = steps.map(func(it): return it.slice(1))
	return NodePath("/".join(["."] + steps[0].map(func(_step): return "..") + steps[1]).trim_prefix("./"))


func _class(kind):
	return kind.replace("3D", "2D") if _is_2d else kind


func _pick(items):
	return NodeMaterial.pick(_random, items)


func _chance(share):
	return _random.randf() < share
