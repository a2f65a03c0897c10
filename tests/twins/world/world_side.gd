class_name WorldSide
extends TwinSide
## Plays a world twin's game. Without `unloads`, all is always there, and nothing is saved, loaded or patched.

signal left_behind

var _unloads
var _is_2d
var _files
var _game
var _world
var _viewer
var _patches = 0
var _seen = {}
## By label: what a thing began with, which differs between the two sides and must never change on either.
var _beginnings = {}


func _init(is_2d, unloads):
	_is_2d = is_2d
	_unloads = unloads


func set_up(game):
	test.lift_budget()
	if not _unloads:
		test.set_setting("2d/default_despawn" if _is_2d else "rings/default_despawn", 0.0)
	SpawnBudget.connect("despawned_2d" if _is_2d else "despawned", _on_despawned)
	_game = game
	_files = WorldFiles.new(_is_2d, _unloads)
	_viewer = _new_viewer(0)
	_enter()
	await _with_all_there(_name_all)


func apply(action):
	_seen = {}
	if action.has("part"):
		await _with_all_there(_do.bind(action))
	elif action.verb == "look":
		await _with_all_there(_look)
	elif action.verb == "walk":
		_viewer.position = _files.point(action.number * WorldFiles.ZONE_WIDTH / 3.0)
	elif action.verb == "shift":
		var offset = _files.point(action.number * 20 - 100, 50)
		level.position += offset
		SpawnBudget.call("shift_origin_2d" if _is_2d else "shift_origin", offset)
	elif _unloads:
		await _unload(action)
	await test.frames(action.get("frames", 0))


func observe():
	return _seen


func _on_despawned(_node, _source, reason):
	if reason == SpawnBudget.REASON_DISTANCE:
		left_behind.emit()


func _new_viewer(zone):
	var viewer = Node2D.new() if _is_2d else Node3D.new()
	viewer.position = _files.point(zone * WorldFiles.ZONE_WIDTH)
	viewer.add_to_group("spawn_viewers")
	level.add_child(viewer)
	return viewer


func _enter():
	_world = _files.level(_game, _patches).instantiate()
	level.add_child(_world)


## The viewers go in the frame of the act, so that the next action finds things on their way out.
func _with_all_there(act):
	var viewers = range(WorldTwin.ZONES).map(_new_viewer)
	for depth in 3:
		await test.frames(2)
		await SpawnBudget.settle()
	await act.call()
	for viewer in viewers:
		viewer.free()


func _things():
	return get_tree().get_nodes_in_group("things").filter(func(it): return it.is_visible_in_tree())


func _find(label):
	return _things().filter(func(it): return it.label == label and SpawnBudget.is_alive(it)).pop_front()


func _part(id):
	for node in _world.find_children("*", "", true, false):
		if node.get_meta("part", 0) == id and not node.get_parent().has_meta("part"):
			return node
	return null


func _place_of(part, thing, step = 0):
	return level.to_global(_files.point(part.zone * WorldFiles.ZONE_WIDTH + part.id * 4 + step, thing * 2 - 10))


func _members(crowd):
	var ids = Array(crowd.get_members_in_radius(_viewer.position, INF))
	ids.sort_custom(func(one, other): return crowd.get_member_health(one) < crowd.get_member_health(other))
	return ids


## A source's points are random, so each thing is given its label and its place.
func _name_all():
	for part in _game.parts:
		var node = _part(part.id)
		if part.kind == "herd":
			var ids = _members(node)
			for index in ids.size():
				node.set_member_position(ids[index], _place_of(part, index))
				node.damage(ids[index], index * 30)
		elif part.kind != "prop":
			var things = Array((node.get_node("Camp") if part.kind == "house" else node).get_instances())
			things.sort_custom(func(one, other): return one.kind < other.kind)
			for index in things.size():
				things[index].label = "%d.%d" % [part.id, index]
				things[index].rotation *= 0
				things[index].global_position = _place_of(part, index)
	for thing in _things():
		_beginnings[thing.label] = [thing.luck, thing.home]


func _do(action):
	var part = _game.parts.filter(func(it): return it.id == action.part).pop_front()
	if part and part.kind == "herd":
		var ids = _members(_part(part.id))
		if action.thing < ids.size():
			_part(part.id).damage(ids[action.thing], 100 if action.verb == "kill" else 1)
		return
	var thing = _find("%d.%d" % [part.id, 0 if part.kind == "prop" else action.thing]) if part else null
	if not thing:
		return
	match action.verb:
		"hurt":
			thing.health -= action.number
		"move":
			thing.global_position = _place_of(part, action.thing, action.number)
		"flip":
			thing.scale.x *= -1
		"swing":
			thing.get_node("Door").position = _files.point(action.number / 4.0)
		"loot":
			if thing.has_node("Key"):
				thing.get_node("Key").queue_free()
		"kill":
			_kill(thing, part, action.number % 3)
		"carry":
			await _carry(thing, part, action)
		"split":
			if part.kind == "wave":
				_split(thing, part, action)


func _kill(thing, part, way):
	if way == 0:
		thing.queue_free()
	elif way == 1:
		SpawnBudget.release_or_free(thing)
	else:
		thing.health = 0
		# A plain child cannot be marked, and just lies there.
		SpawnBudget.mark_dead(thing)
		if part.kind == "prop":
			thing.label += " dead"
			_beginnings[thing.label] = _beginnings[thing.label.trim_suffix(" dead")]


func _carry(thing, part, action):
	# The last of a wave would clear it.
	if part.kind == "wave" and _part(part.id).get_live_count() < 2:
		return
	var parent = thing.get_parent()
	thing.reparent(_viewer)
	await test.frames(action.number % 3)
	thing.reparent(parent)
	thing.global_position = _place_of(part, action.thing, action.number)
	await test.frames(2)


func _split(thing, part, action):
	var half = SpawnBudget.call("spawn_at_2d" if _is_2d else "spawn_at", _files.scene("half"), thing.global_position)
	half.label = thing.label
	_beginnings[half.label] = [half.luck, half.home]
	_part(part.id).adopt_instance(half)
	half.health = action.number
	SpawnBudget.release(thing)


func _unload(action):
	var text = SpawnBudget.save_world()
	if action.number % 2:
		text = JSON.stringify(JSON.parse_string(text), "\t")
	match action.verb:
		"level":
			_world.free()
			await test.frames(action.number % 2)
			_enter()
		"restart", "patch":
			_patches += int(action.verb == "patch")
			_world.free()
			SpawnBudget.forget_world()
			await _enter_and_load(text, action.number % 3)
		"quick_load":
			SpawnBudget.load_world(text)
		"undo":
			await _with_all_there(func(): _things().map(SpawnBudget.release))
			SpawnBudget.load_world(text)
		"paused_load":
			get_tree().paused = true
			SpawnBudget.load_world(text)
			await SpawnBudget.settle()
			get_tree().paused = false


func _enter_and_load(text, order):
	if order == 0:
		SpawnBudget.load_world(text)
	_enter()
	if order > 0:
		await test.frames((order - 1) * 5)
		SpawnBudget.load_world(text)


func _look():
	await test.frames()
	for thing in _things():
		var began = _beginnings.get(thing.label, [0, thing.home])
		var seen = {kind = thing.kind, health = thing.health, scale = thing.scale, has_key = thing.has_node("Key")}
		seen.position = level.to_local(thing.global_position)
		seen.door = thing.get_node("Door").position
		seen.has_its_luck = thing.luck == began[0]
		# An adopted one is followed only from then on.
		seen.has_its_home = thing.kind == "half" or thing.home.distance_to(began[1]) < 0.1
		_seen.get_or_add(thing.label, []).append(seen)
	for part in _game.parts:
		var node = _part(part.id)
		if part.kind == "herd":
			var of = func(id): return [node.get_member_health(id), level.to_local(node.get_member_position(id))]
			_seen[part.id] = _members(node).map(of)
		elif part.kind == "wave":
			_seen[part.id] = [node.get_live_count(), node.get_total_spawned(), node.is_cleared()]
		elif part.kind == "camp":
			_seen[part.id] = [node.get_live_count(), node.get_killed_slot_count()]
	_seen.unclaimed = Array(SpawnBudget.get_unclaimed_memories())
