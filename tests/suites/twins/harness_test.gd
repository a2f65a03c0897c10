extends TestCase
## The harness itself, on a walker whose addon side has a known fault.
## Runs in 2D too.

const SEEDS = [1, 2, 3]


## Walks along X. It can pick up a key, and open a door with it.
class Walker:
	extends TwinSide

	var fault = func(_walker): pass
	var body
	var has_key = false
	var is_door_open = false

	func set_up(_game):
		body = test.add(Node3D.new())

	func apply(action):
		match action:
			"step":
				await test.frames()
				body.position.x += 1
			"take key":
				has_key = true
			"open door":
				is_door_open = has_key
			"rest":
				if is_door_open:
					fault.call(self)

	func observe():
		return {place = body.global_position, children = level.get_child_count(), most = SpawnBudget.max_population}


class Walk:
	extends Twin

	var faults = {plain = func(_walker): pass, addon = func(_walker): pass}

	func generate(random):
		var kinds = ["step", "step", "take key", "open door", "rest"]
		var actions = range(60).map(func(_index): return kinds[random.randi() % kinds.size()])
		return {game = ["tree", "rock", "pond"], actions = actions}

	func plain_side():
		return Make.node(Walker.new(), {fault = faults.plain})

	func addon_side():
		return Make.node(Walker.new(), {fault = faults.addon})

	func smaller_games(game):
		# The last part of the scenery has to stay.
		return range(game.size() - 1).map(func(index): return game.slice(0, index) + game.slice(index + 1))


func _failure_of(faults, seed_number = 1, properties = {}):
	var twin = Make.node(Walk.new(), properties)
	twin.faults.merge(faults, true)
	return await TwinHarness.new(self, twin).failure_of(seed_number)


func _slip(walker, length):
	walker.body.position.x += length


func _upset_the_engine(walker):
	walker.body.get_child(7)


func test_sides_that_agree_pass():
	for seed_number in SEEDS:
		equal(await _failure_of({}, seed_number), null)


func test_a_difference_is_found_and_shrunk_to_the_actions_and_the_game_that_it_needs():
	for seed_number in SEEDS:
		var failure = await _failure_of({addon = _slip.bind(0.5)}, seed_number)
		equal([failure.actions, failure.game], [["take key", "open door", "rest"], ["pond"]])
		contains(failure.difference, "after action 3, place: (0.5, 0.0")


func test_a_seed_always_gives_the_same_list_and_another_seed_another():
	var lists = []
	for seed_number in [1, 1, 2]:
		var slip_far_out = func(walker): _slip(walker, 1 if walker.body.position.x >= 3 else 0)
		lists.append((await _failure_of({addon = slip_far_out}, seed_number)).actions)
	equal(lists.map(func(it): return [it.size(), it.count("step")]), [[6, 3], [6, 3], [6, 3]])
	equal(lists[1], lists[0])
	check(lists[2] != lists[0], str(lists))


func test_a_slip_within_the_tolerance_passes():
	equal(await _failure_of({addon = _slip.bind(0.001)}, 1, {tolerance = 0.1}), null)
	check(await _failure_of({addon = _slip.bind(0.001)}, 1, {tolerance = 0.0001}) != null)


func test_an_error_on_either_side_is_a_failure_and_is_shrunk():
	for side in ["plain", "addon"]:
		var failure = await _failure_of({side: _upset_the_engine})
		equal(failure.actions, ["take key", "open door", "rest"])
		contains(failure.difference, "out of bounds")
		equal("plain side" in failure.difference, side == "plain")


func test_only_an_engine_complaint_that_the_plain_side_earns_too_can_be_excused():
	var both = {plain = _upset_the_engine, addon = _upset_the_engine}
	var lenient = {may_upset_the_engine = true}
	equal(await _failure_of(both, 1, lenient), null)
	check(await _failure_of(both) != null, "a twin that does not ask for it")
	check(await _failure_of({addon = _upset_the_engine}, 1, lenient) != null, "the addon's side alone")
	var script_error = func(walker): walker.body.no_such_method()
	check(await _failure_of({plain = script_error, addon = script_error}, 1, lenient) != null, "a script error")


func test_a_node_that_the_addon_side_leaks_is_a_failure():
	var leaked = []
	var failure = await _failure_of({addon = func(_walker): leaked.append(Node.new())})
	equal(failure.actions, ["take key", "open door", "rest"])
	contains(failure.difference, "when the level goes, leaked nodes: 1")
	for node in leaked:
		node.free()


func test_each_play_starts_from_a_clean_level_and_server():
	var litter = func(walker):
		SpawnBudget.spawn_now(Make.plain_scene(), Transform3D())
		walker.level.add_child(Node.new())
		SpawnBudget.max_population -= 1
	equal(await _failure_of({plain = litter, addon = litter}), null)
	equal([gained("spawned") > 0, SpawnBudget.get_population(), level.get_child_count()], [true, 0, 0])


func test_a_failing_seed_fails_its_test_with_the_game_the_list_the_difference_and_the_way_to_replay():
	var subject = Make.node(NotingCase.new(), {errors = errors, full_name = "godot/twins/walk/test_it"})
	add_child(subject)
	level.free()
	subject.open_level()
	var twin = Walk.new()
	twin.faults.addon = _slip.bind(0.5)
	await TwinHarness.new(subject, twin).check([7])
	await subject.close_level()
	equal(subject.said.size(), 1)
	for part in [
		"Seed 7 ",
		'The game: ["pond"]',
		"1. take key",
		"3. rest",
		"after action 3, place",
		"cargo xtask test godot/twins/walk/test_it --first-seed 7 --seeds 1"
	]:
		contains(subject.said[0], part)
