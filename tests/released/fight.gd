## A wave of 20, as `saves/fight_format_*.json` have it. Each was written by a library of that format,
## with 6 killed and 8 alive.

static func director():
	var made = SpawnBudgetDirector.new()
	made.mode = SpawnBudgetDirector.MODE_FINITE
	made.total_limit = 20
	made.max_alive = 8
	made.spawn_rate = 30
	made.random_seed = 7
	var entry = SpawnBudgetEntry.new()
	entry.scene = load("res://released/game/villager.tscn")
	made.entries = [entry]
	var source = SpawnSource.new()
	source.ground_mode = SpawnSource.GROUND_NONE
	made.add_child(source)
	return made
