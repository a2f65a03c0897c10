class_name ReuseTwin
extends Twin
## Stocked and reused instances, against `instantiate`, `add_child` and `queue_free`.
##
## A game is a list of scenes, each `{way, nodes}`. Its root comes first, and a node is
## `{name, kind, parent, properties, has_script, groups, heard_by}`, less what it does not need.

## Debug builds write these into the shared shape whenever a scene is instantiated, so even a sample shows.
const LEFT_OUT = ["debug_color", "debug_fill"]
const ACTIONS = 40
const MOST_ALIVE = 3
## With its weight.
const ACTION_KINDS = {
	spawn = 6,
	end = 5,
	wait = 6,
	edit = 8,
	act = 4,
	add_child = 1,
	group = 1,
	meta = 1,
	listen = 2,
	ping = 1,
	prewarm = 1
}

var _material = NodeMaterial.new()
var _roots
var _parts
var _usual_parts
## Compiled once for all plays, by the class that they extend.
var _scripts = {}


func _init(is_2d):
	may_upset_the_engine = true
	# An enabler acts on its parent, which for a root is outside the scene.
	_roots = _material.classes("Node2D" if is_2d else "Node3D").filter(func(kind): return not "Enabler" in kind)
	_parts = _material.classes("Node", "Node3D" if is_2d else "CanvasItem")
	var usual = ["Node", "MeshInstance", "Area", "CharacterBody", "RigidBody", "CollisionShape"]
	_usual_parts = usual.map(func(kind): return kind + ("2D" if is_2d else "3D")) + ["Timer", "Timer"]


func generate(random):
	var ways = ["release", NodeMaterial.pick(random, ["queue_free", "instantiate"])]
	var game = ways.map(func(way): return {way = way, nodes = _draw_nodes(random)})
	var actions = []
	var alive = {}
	while actions.size() < ACTIONS:
		var action = _draw_action(random, game, alive, actions.size())
		if action:
			actions.append(action)
	# The plain side does not prewarm, so only a spawn earns it the complaints that the engine has about a scene.
	for scene in game.size():
		actions.append({do = "spawn", life = actions.size(), scene = scene})
	for scene in game:
		for node in scene.nodes:
			LEFT_OUT.map(func(property): node.properties.erase(property))
	actions = actions.filter(func(it): return not it.get("property") in LEFT_OUT)
	return {game = game, actions = actions}


func plain_side():
	return ReuseSide.new(_scripts)


func addon_side():
	return ReuseAddonSide.new(_scripts)


func smaller_games(game):
	var games = []
	for scene in game.size():
		for index in game[scene].nodes.size():
			var node = game[scene].nodes[index]
			if index > 0 and not game[scene].nodes.any(func(it): return it.get("parent") == node.name):
				games.append(game.duplicate(true))
				games[-1][scene].nodes.remove_at(index)
			for key in ["has_script", "groups", "heard_by", "properties"].filter(func(it): return it in node):
				games.append(game.duplicate(true))
				games[-1][scene].nodes[index].erase(key)
			for property in node.get("properties", {}):
				games.append(game.duplicate(true))
				games[-1][scene].nodes[index].properties.erase(property)
	return games


func _draw_nodes(random):
	var nodes = []
	for index in random.randi_range(1, 5):
		var usual = _usual_parts if index > 0 else _usual_parts.filter(_roots.has)
		var kind = NodeMaterial.pick(random, usual if random.randi() % 2 else (_parts if index > 0 else _roots))
		var node = {name = "N%d" % index, kind = kind, properties = {}, has_script = random.randi() % 2 == 0}
		if index > 0:
			node.parent = NodeMaterial.pick(random, nodes).name
			# Each moves the lower one, in an order that the engine does not fix.
			if _is_rigid(kind) and _kinds_above(node, nodes).any(_is_rigid):
				kind = _usual_parts[0]
				node.kind = kind
		if kind == "Timer":
			node.properties = {wait_time = random.randi_range(1, 6) / 40.0, autostart = random.randi() % 2 == 0}
		elif kind.begins_with("CollisionShape"):
			node.properties.shape = {resource = "CircleShape2D" if kind.ends_with("2D") else "BoxShape3D"}
		for count in random.randi() % 4:
			var property = _material.draw_property(random, kind)
			node.properties[property.name] = property.value
		node.groups = ReuseSide.GROUPS.filter(func(_group): return random.randi() % 4 == 0)
		node.heard_by = "N%d" % (random.randi() % (index + 1))
		nodes.append(node)
	return nodes


## `alive` has the scene of each life that the actions so far leave alive. Null if the drawn kind does not fit.
func _draw_action(random, game, alive, number):
	var kind = str(ACTION_KINDS.keys()[random.rand_weighted(ACTION_KINDS.values())])
	var action = {do = kind}
	match kind:
		"spawn":
			if alive.size() == MOST_ALIVE:
				return null
			action.merge({life = number, scene = NodeMaterial.pick(random, [0, 0, 1])})
			alive[number] = action.scene
		"prewarm":
			action.scene = random.randi() % game.size()
		"wait":
			action.frames = NodeMaterial.pick(random, [1, 2, 3, 4, 8])
		"ping":
			pass
		_:
			if alive.is_empty():
				return null
			action.life = NodeMaterial.pick(random, alive.keys())
			if kind == "end":
				alive.erase(action.life)
			else:
				action.merge(_draw_change(random, kind, NodeMaterial.pick(random, game[alive[action.life]].nodes)))
	return action


func _draw_change(random, kind, node):
	var change = {node = node.name}
	match kind:
		"edit":
			var property = _material.draw_property(random, node.kind)
			change.merge({kind = node.kind, property = property.name, value = property.value})
		"act":
			change.method = NodeMaterial.pick(random, ["start", "stop"] if node.kind == "Timer" else ReuseSide.METHODS)
		"add_child":
			change.kind = NodeMaterial.pick(random, _usual_parts.filter(func(it): return not _is_rigid(it)))
		"group":
			change.group = NodeMaterial.pick(random, ReuseSide.GROUPS)
	return change


func _is_rigid(kind):
	return ClassDB.is_parent_class(kind, "RigidBody2D") or ClassDB.is_parent_class(kind, "RigidBody3D")


func _kinds_above(node, nodes):
	if not "parent" in node:
		return []
	var parent = nodes[node.parent.to_int()]
	return [parent.kind] + _kinds_above(parent, nodes)
