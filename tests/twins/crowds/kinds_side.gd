class_name KindsSide
extends TwinSide
## Either side of `KindsTwin`. Nobody walks, so each enemy is known by its place.

const ENEMY = "extends %s\nsignal died\nvar health = 10.0\nvar armor = 5\nvar team = 0"

var _has_crowds
var _make
var _crowds = []
var _lister
var _is_promoting = false


func _init(has_crowds):
	_has_crowds = has_crowds


func set_up(game):
	_make = MakeLevel.new(level)
	test.lift_budget()
	_make.marker(0, 0).add_to_group("spawn_viewers")
	var suffix = "2D" if _make.is_2d else ""
	var entries = []
	var target_crowd = null
	for listed in game.entries:
		var root = Make.node(Make.script(ENEMY % ("Node" + (suffix if suffix else "3D"))).new())
		root.name = "Kind%d" % entries.size()
		root.set_meta("kind", entries.size())
		entries.append(Make.entry(Make.scene(root), listed.rules.merged({death_signal_name = &"died"})))
		if _has_crowds and listed.goes_to != "node":
			var crowd = _crowd_of(entries[-1].scene, entries.size() - 1)
			if listed.goes_to == "target_crowd" and not target_crowd:
				target_crowd = crowd
			else:
				entries[-1].crowd = crowd.get_path()
	var sources = []
	for index in game.source_count:
		var rules = {name = "Source%d" % index, ground_mode = 0, scatter_radius = 9 * _make.metre}
		rules.merge({position = _make.at(index * 4, 0), random_scale_range = game.scales, target_crowd = target_crowd})
		rules.entries = [] if game.listed_by == "director" else entries
		sources.append(Make.node(ClassDB.instantiate("SpawnSource" + suffix), rules.merged(game.source)))
	_lister = sources[0]
	if game.listed_by != "source":
		var rules = game.director.merged({entries = entries if game.listed_by == "director" else []})
		_lister = Make.node(ClassDB.instantiate("SpawnBudgetDirector" + suffix), rules, sources)
	_lister.add_child(Make.node(SpawnBudgetMemory.new(), {key = "it", remembered_properties = ["health", "armor"]}))
	_make.add(_lister)
	await test.frames(10)


func apply(action):
	var enemies = _enemies()
	var chosen = enemies[action.which % enemies.size()] if enemies else null
	match action.what:
		"promote", "demote":
			_is_promoting = action.what == "promote"
			for crowd in _crowds:
				crowd.max_promoted = 64 * int(_is_promoting)
		"load":
			test.equal(SpawnBudget.load_world(SpawnBudget.save_world()), OK)
		"kill" when chosen:
			if chosen.crowd:
				chosen.crowd.damage(chosen.id, 99)
			else:
				SpawnBudget.release(chosen.node)
		"signal", "dent" when chosen and _is_promoting:
			await test.frames(8)
			_touch(chosen.crowd.get_member_instance(chosen.id) if chosen.crowd else chosen.node, action.what)
	await test.frames(action.frames)


## What a member has only as an instance is compared for those that have been dented, which are old enough to be one.
func observe():
	# A member comes in the physics tick, and a node later in the same frame.
	await get_tree().physics_frame
	var describe = func(it):
		var is_shown = _is_promoting and it.health < 10
		return [
			it.kind,
			it.at,
			it.health,
			snappedf(it.scale, 0.1 if is_shown else 9.0),
			_values_of(it.node) if is_shown else null
		]
	var counts = [_lister.get_total_spawned(), _lister.is_cleared()] if _lister.has_method("is_cleared") else []
	return [counts, _enemies().map(describe)]


func _values_of(node):
	return [node.armor, node.team, node.get_meta("kind")]


func _touch(node, what):
	if what == "dent":
		Make.node(node, {health = node.health - 0.5, armor = node.armor - 1})
		return
	node.died.emit()
	SpawnBudget.release(node)


func _crowd_of(scene, kind):
	var rules = {name = "Crowd%d" % kind, scene = scene, behavior = 3, max_health = 10, max_promoted = 0}
	_crowds.append(_make.crowd(rules.merged({radius = 0, promote_distance = 99 * _make.metre})))
	_crowds[-1].set_meta("kind", kind)
	return _crowds[-1]


func _enemies():
	var all = []
	for node in _lister.get_instances():
		var enemy = {
			kind = node.get_meta("kind"), at = node.global_position, health = node.health, scale = node.scale.x
		}
		all.append(enemy.merged({node = node, crowd = null}))
	for crowd in _crowds:
		for id in crowd.get_member_ids():
			var enemy = {kind = crowd.get_meta("kind"), at = crowd.get_member_position(id), crowd = crowd, id = id}
			enemy.merge({health = crowd.get_member_health(id), scale = crowd.get_member_scale(id)})
			all.append(enemy.merged({node = crowd.get_member_instance(id)}))
	for enemy in all:
		enemy.at = _make.from_above(enemy.at)
	all.sort_custom(func(one, other): return one.at.x < other.at.x)
	return all
