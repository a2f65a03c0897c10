class_name KindsTwin
extends Twin
## Sources and directors whose entries go to crowds, against the same ones with nodes.


func generate(random):
	var pick = func(options): return options[random.randi() % options.size()]
	var is_directed = random.randf() < 0.6
	var entries = []
	for index in random.randi_range(1, 4):
		var rules = {weight = pick.call([1.0, 1.0, 3.0]), exact_count = pick.call([0, 0, 0, 1, 3])}
		rules.merge({alive_limit = pick.call([0, 0, 2]), properties = pick.call([{}, {team = index + 1}])})
		if is_directed:
			rules.merge({active_from_seconds = pick.call([0, 0, 1.5]), active_until_seconds = pick.call([0, 0, 4])})
		entries.append({rules = rules, goes_to = pick.call(["node", "path", "path", "target_crowd"])})
	var wave = {mode = random.randi() % 4, total_limit = 25, max_alive = 12, initial_batch = pick.call([1, 6])}
	var game = {
		entries = entries,
		director = wave.merged({spawn_rate = pick.call([3.0, 20.0]), random_seed = 1 + random.randi() % 99}),
		listed_by = pick.call(["director", "sources"]) if is_directed else "source",
		source_count = random.randi_range(1, 2) if is_directed else 1,
		source = {max_alive = 10, respawn_delay = pick.call([-1.0, 0.0, 1.0]), random_seed = 1 + random.randi() % 99},
		scales = pick.call([Vector2.ONE, Vector2(0.5, 2)]),
	}
	var actions = []
	for index in 14:
		var what = pick.call(["wait", "kill", "kill", "signal", "dent", "promote", "demote", "load"])
		actions.append({what = what, which = random.randi() % 100, frames = random.randi_range(12, 50)})
	return {game = game, actions = actions}


func plain_side():
	return KindsSide.new(false)


func addon_side():
	return KindsSide.new(true)


func smaller_games(game):
	var without = func(index): return game.entries.slice(0, index) + game.entries.slice(index + 1)
	var lists = range(game.entries.size()).map(without).filter(func(entries): return not entries.is_empty())
	return lists.map(func(entries): return game.merged({entries = entries}, true))
