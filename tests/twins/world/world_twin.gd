class_name WorldTwin
extends Twin
## A level of camps, waves, herds and streamed things, against the same level with nothing ever unloaded or loaded.

const ZONES = 3
const KINDS = ["camp", "wave", "herd", "prop", "prop", "house"]
## What the player does to a thing. The rest of the actions happen to the level.
const DEEDS = ["hurt", "hurt", "move", "flip", "swing", "loot", "kill", "carry", "split"]
const EVENTS = ["walk", "walk", "look", "shift", "level", "restart", "quick_load", "undo", "paused_load", "patch"]

## One item for each instance that the addon's side has removed for its distance.
var unloadings = []

var _is_2d


func _init(is_2d):
	_is_2d = is_2d
	tolerance = 0.1


func generate(random):
	var parts = []
	for index in random.randi_range(1, 4):
		var kind = KINDS[random.randi() % KINDS.size()]
		parts.append({id = index + 1, kind = kind, zone = random.randi() % ZONES, in_group = random.randf() < 0.5})
	var actions = []
	for index in random.randi_range(4, 14):
		var verbs = DEEDS if random.randf() < 0.5 else EVENTS
		var action = {verb = verbs[random.randi() % verbs.size()], number = random.randi() % 12}
		if verbs == DEEDS:
			action.merge({part = random.randi_range(1, parts.size()), thing = random.randi() % 3})
		# So that the next action comes in any frame of what this one has begun.
		actions.append(action.merged({frames = random.randi() % 4}))
	return {game = {parts = parts, as_placeholders = random.randf() < 0.7}, actions = actions + [{verb = "look"}]}


func plain_side():
	return WorldSide.new(_is_2d, false)


func addon_side():
	var side = WorldSide.new(_is_2d, true)
	side.left_behind.connect(func(): unloadings.append(true))
	return side


func smaller_games(game):
	var without = func(part): return game.merged({parts = game.parts.filter(func(it): return it != part)}, true)
	return game.parts.map(without)
