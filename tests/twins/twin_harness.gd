class_name TwinHarness
extends RefCounted
## Plays a twin's games on both of its sides, and shrinks one that comes out differently.

## More would only repeat the same few faults.
const MOST_FAILURES = 3

var _test: TestCase
var _twin: Twin


func _init(test, twin):
	_test = test
	_twin = twin


## Fails the test with a report for each seed that differs.
func check(seeds):
	var failures = 0
	for seed_number in seeds:
		var failure = await failure_of(seed_number)
		if not _test.check(failure == null, report(failure) if failure else ""):
			failures += 1
			if failures == MOST_FAILURES:
				return


## Null if the sides agree. Otherwise `{seed, game, actions, difference}`, as small as it can be made.
func failure_of(seed_number):
	var random = RandomNumberGenerator.new()
	random.seed = seed_number
	var generated = _twin.generate(random)
	var failure = await _try(seed_number, generated.game, generated.actions)
	while failure:
		var smaller = await _shrink_game(await _shrink_actions(failure))
		# A smaller game may need fewer actions.
		if smaller.game == failure.game:
			return smaller
		failure = smaller
	return null


func report(failure):
	var lines = ["Seed %d comes out differently through the addon." % failure.seed]
	lines.append("The game: %s" % [failure.game])
	lines.append("The shortest list of actions:")
	for index in failure.actions.size():
		lines.append("  %d. %s" % [index + 1, failure.actions[index]])
	lines.append("The first difference: " + failure.difference)
	lines.append("Replay it: cargo xtask test %s --first-seed %d --seeds 1" % [_test.full_name, failure.seed])
	return "\n    ".join(lines)


## Takes out ever smaller chunks, and then single actions until none can go.
func _shrink_actions(failure):
	var chunk = maxi(failure.actions.size() / 2, 1)
	while true:
		var size_before = failure.actions.size()
		var start = 0
		while start < failure.actions.size():
			var rest = failure.actions.slice(0, start) + failure.actions.slice(start + chunk)
			var smaller = await _try(failure.seed, failure.game, rest)
			if smaller:
				failure = smaller
			else:
				start += chunk
		if chunk == 1 and failure.actions.size() == size_before:
			break
		chunk = maxi(chunk / 2, 1)
	return failure


func _shrink_game(failure):
	var games = _twin.smaller_games(failure.game)
	var index = 0
	while index < games.size():
		var smaller = await _try(failure.seed, games[index], failure.actions)
		if smaller:
			failure = smaller
			games = _twin.smaller_games(failure.game)
		else:
			index += 1
	return failure


## Plays both sides. A failure holds the actions only as far as its first difference.
func _try(seed_number, game, actions):
	var plain = await _play(_twin.plain_side(), seed_number, game, actions)
	var addon = await _play(_twin.addon_side(), seed_number, game, actions)
	var excused = []
	if _twin.may_upset_the_engine:
		for step in plain:
			excused += step.errors.filter(_test.errors.is_engine_complaint).map(_test.errors.origin_of)
	for index in plain.size():
		var difference = _first_difference(plain[index], addon[index], excused)
		if difference:
			difference = "%s, %s" % [plain[index].moment, difference]
			return {seed = seed_number, game = game, actions = actions.slice(0, index), difference = difference}
	return null


func _first_difference(plain, addon, excused):
	for message in plain.errors:
		if not _test.errors.origin_of(message) in excused:
			return "an error on the plain side: " + message
	for message in addon.errors:
		if not _test.errors.origin_of(message) in excused:
			return "an error: " + message
	var differences = Differences.between(plain.seen, addon.seen, _twin.tolerance)
	return differences[0] if differences else ""


## One step for the set-up, one for each action and one for the level's end. It leaves a new, empty level open.
func _play(side, seed_number, game, actions):
	seed(seed_number)
	side.test = _test
	side.level = _test.level
	_test.add_child(side)
	var orphans = Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT)
	# Copies, so that a side cannot change what the next play is given.
	await side.set_up(_copy_of(game))
	var steps = [await _observe(side, "after setting up")]
	for index in actions.size():
		await side.apply(_copy_of(actions[index]))
		steps.append(await _observe(side, "after action %d" % (index + 1)))
	_test.stop_listening(side)
	_test.check_accounts()
	await _test.close_level()
	side.free()
	_test.open_level()
	var seen = {"leaked nodes": Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT) - orphans}
	steps.append({moment = "when the level goes", seen = seen, errors = _test.errors.take()})
	return steps


func _observe(side, moment):
	var seen = await side.observe()
	if seen == null:
		push_error("A side observed nothing.")
	return {moment = moment, seen = _copy_of(seen), errors = _test.errors.take()}


func _copy_of(data):
	return [data].duplicate(true)[0]
