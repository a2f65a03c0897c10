class_name LevelTwin
extends Twin
## Members in a generated level, against CharacterBodies with NavigationAgents in the same one.
##
## The level is 4 by 4 rooms. Members have to get wherever the bodies get, and may do nothing that a body could not.

const ROOM = 7
const ROOMS = 4

## For the game that the plain side played last: which of its walkers got to the target. And the count over all games.
var arrivals = []
var arrival_count = 0
var is_2d


func _init(in_2d):
	is_2d = in_2d


func generate(random):
	var pick = func(options): return options[random.randi() % options.size()]
	var room = func(): return Vector2i(random.randi() % ROOMS, random.randi() % ROOMS)
	var walls = []
	for index in ROOMS * ROOMS * 2:
		var cell = Vector2i(index / 2 % ROOMS, index / 2 / ROOMS)
		if cell[index % 2] > 0 and random.randf() < 0.7:
			var opening = pick.call(["none", "gap", "gap", "gap", "door", "door"])
			walls.append({room = cell, axis = index % 2, opening = opening, offset = random.randi_range(1, 4)})
	var game = {
		walls = walls,
		material = pick.call(["thin", "thick", "mesh", "grid"] + ([] if is_2d else ["csg"])),
		ground = "flat" if is_2d else pick.call(["flat", "flat", "hills"]),
		deck = "none" if is_2d else pick.call(["none", "ramp", "stairs", "bridge", "link"]),
		deck_room = room.call(),
		moat = pick.call(["none", "none", "link", "one_way", "wrong_way"]),
		has_navmesh = random.randf() < 0.7,
		radius = pick.call([0.25, 0.4, 0.4, 0.5]),
		starts = range(5).map(func(_index): return room.call()),
		target = room.call(),
	}
	var actions = []
	for index in 4:
		var what = pick.call(["doors", "doors", "build", "shove", "move"])
		actions.append(
			{what = what, room = room.call(), angle = random.randf() * TAU, frames = random.randi_range(30, 150)}
		)
	return {game = game, actions = actions + [{what = "arrive"}]}


func plain_side():
	return LevelPlainSide.new(self)


func addon_side():
	return LevelAddonSide.new(self)


func smaller_games(game):
	var plainest = {deck = "none", moat = "none", ground = "flat", material = "thick"}
	var changed = plainest.keys().filter(func(key): return game[key] != plainest[key])
	return changed.map(func(key): return game.merged({key: plainest[key]}, true))
