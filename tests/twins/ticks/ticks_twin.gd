class_name TicksTwin
extends Twin
## A generated mover under a TickGroupClient in a far tier, against the same script at full rate.

const GROUNDS = ["flat", "uphill", "downhill", "walled", "ledge", "crest", "lift", "ferry", "none"]

## How many calls the plain side has made, and the addon's.
var calls = [0, 0]
var _is_2d


func _init(is_2d):
	_is_2d = is_2d
	# In metres. On a slope, Godot Physics goes a slightly different way in each tick.
	tolerance = 0.1


func generate(random):
	var pick = func(options): return options[random.randi() % options.size()]
	# The plainest piece comes more often, or few scripts could skip a tick at all.
	var piece = func(pieces, plain): return plain if random.randf() < 0.35 else pick.call(pieces.keys())
	var game = {
		glide = piece.call(TicksScripts.GLIDES, "straight") if random.randf() < 0.3 else "",
		drive = piece.call(TicksScripts.DRIVES, "steady"),
		fall = piece.call(TicksScripts.FALLS, "in_the_air"),
		move = piece.call(TicksScripts.MOVES, "slide"),
		extra = piece.call(TicksScripts.EXTRAS, "none"),
		ground = pick.call(GROUNDS),
		speed = pick.call([0.7, 1.9, 3.1, 8.3]),
		period = pick.call([0.01, 0.1, 0.5, 0.73, 2.0]),
		interval = pick.call([0.05, 0.083, 0.133]),
	}
	game.callback = pick.call(["_process", "_physics_process"]) if game.glide else "_physics_process"
	var actions = []
	for index in 4:
		actions.append({what = pick.call(["wait", "wait", "turn", "push"]), frames = random.randi_range(20, 70)})
	return {game = game, actions = actions}


func plain_side():
	return TicksSide.new(self, _is_2d, false)


func addon_side():
	return TicksSide.new(self, _is_2d, true)


func smaller_games(game):
	var plainest = {extra = "none", drive = "steady", move = "slide", fall = "none", ground = "flat"}
	var changed = plainest.keys().filter(func(key): return game[key] != plainest[key])
	return changed.map(func(key): return game.merged({key: plainest[key]}, true))
