extends TestCase
## Runs in 2D too.

const CAMP = {C = {exact_count = 1, weight = 0}, G = {exact_count = 4}}
const FINITE = {mode = SpawnBudgetDirector.MODE_FINITE, spawn_rate = 20}


func _director(kinds, properties):
	return add(Make.director(properties.merged({entries = Make.entries(kinds)})))


func _kill(owner, kind):
	SpawnBudget.release(owner.get_instances().filter(func(it): return it.get_meta("kind") == kind)[0])


func _kinds_until_cleared(director):
	var kinds = []
	while not director.is_cleared() and kinds.size() < 100 and director.get_elapsed() < 30:
		await frames(20)
		for enemy in director.get_instances():
			kinds.append(enemy.get_meta("kind"))
			SpawnBudget.release(enemy)
	kinds.sort()
	return "".join(kinds)


func test_a_source_has_its_exact_counts_and_refills_each_slot_with_its_own_kind():
	add(Make.viewer())
	var source = add(Make.source(null, {entries = Make.entries(CAMP)}))
	for victim in ["C", "G", "C"]:
		await frames(20)
		equal([Make.kinds(source.get_instances()), source.get_blocker()], ["CGGGG", ""])
		_kill(source, victim)


func test_a_dead_chief_is_not_replaced_when_the_camp_is_left_and_visited_again():
	var viewer = add(Make.viewer())
	var source = add(Make.source(null, {entries = Make.entries(CAMP), respawn_delay = -1}))
	await frames(20)
	_kill(source, "C")
	for x in [500, 0]:
		viewer.position.x = x
		await frames(20)
	equal(Make.kinds(source.get_instances()), "GGGG")


func test_the_rest_comes_by_weight_and_the_cap_wins_over_exact_counts():
	add(Make.viewer())
	var mixed = add(Make.source(null, {entries = Make.entries({R = {}}.merged(CAMP)), max_alive = 8}))
	var tight = add(Make.source(null, {entries = Make.entries(CAMP), max_alive = 3}))
	await frames(20)
	equal([Make.kinds(mixed.get_instances()), Make.kinds(tight.get_instances())], ["CGGGGRRR", "CGG"])
	check(not "max_alive" in "".join(mixed.get_warnings()))
	contains("".join(tight.get_warnings()), "Raise max_alive")


func test_reordering_the_entries_of_a_full_source_mixes_nothing_up():
	add(Make.viewer())
	var source = add(Make.source(null, {entries = Make.entries(CAMP)}))
	await frames(20)
	source.entries.reverse()
	source.entries.push_front(Make.entries({S = {exact_count = 1}})[0])
	_kill(source, "C")
	await frames(20)
	equal(Make.kinds(source.get_instances()), "CGGGGS")


func test_each_mode_has_its_exact_counts():
	var kinds = {R = {}}.merged(CAMP)
	var one_shot = _director(kinds, {initial_batch = 7})
	var finite = _director(kinds, FINITE.merged({total_limit = 8, initial_batch = 0, max_alive = 2}))
	var kept = _director(kinds, {mode = SpawnBudgetDirector.MODE_MAINTAIN, max_alive = 6, spawn_rate = 0})
	equal(await _kinds_until_cleared(finite), "CGGGGRRR")
	one_shot.trigger()
	_kill(kept, "C")
	await frames(20)
	equal([Make.kinds(one_shot.get_instances()), Make.kinds(kept.get_instances())], ["CCGGGGGGGGRRRR", "CGGGGR"])


func test_a_wave_of_exact_counts_alone_clears_when_they_are_dead():
	equal(await _kinds_until_cleared(_director(CAMP, {})), "CGGGG")
	equal(await _kinds_until_cleared(_director(CAMP, FINITE.merged({total_limit = 50}))), "CGGGG")


func test_alive_limit_holds_and_names_itself():
	add(Make.viewer())
	var kinds = {A = {alive_limit = 2, weight = 100}, B = {alive_limit = 3}}
	var source = add(Make.source(null, {entries = Make.entries(kinds)}))
	var director = _director(kinds, FINITE.merged({total_limit = 12}))
	await frames(30)
	for owner in [source, director]:
		equal(Make.kinds(owner.get_instances()), "AABBB")
		contains(owner.get_blocker(), "alive_limit")
	equal((await _kinds_until_cleared(director)).length(), 12)


func test_windows_follow_the_clock_and_a_gap_is_waited_out():
	var kinds = {A = {active_until_seconds = 1}, B = {active_from_seconds = 2, active_until_seconds = 3}}
	var director = _director(kinds, {mode = SpawnBudgetDirector.MODE_CONTINUOUS, initial_batch = 0})
	var times = {A = [], B = []}
	director.spawned.connect(func(it): times[it.get_meta("kind")].append(director.get_elapsed()))
	await seconds(1.5)
	contains(director.get_blocker(), "active_from_seconds")
	await seconds(2.5)
	check(times.A.max() < 1.1 and times.B.min() >= 2 and times.B.max() < 3.1 and times.B.size() <= 5, str(times))
	contains(director.get_blocker(), "active_until_seconds")
	director.get_instances().map(SpawnBudget.release)
	await until(director.is_cleared, 5)


func test_a_late_boss_keeps_its_place_in_a_finite_wave():
	var director = _director({R = {}, B = {exact_count = 1, active_from_seconds = 2}}, FINITE.merged({total_limit = 4}))
	equal(await _kinds_until_cleared(director), "BRRR")


func test_a_load_brings_back_the_same_enemies_and_the_same_sequence():
	var rules = FINITE.merged({total_limit = 14, initial_batch = 6, max_alive = 6, random_seed = 7})
	rules.entries = Make.entries({A = {}, B = {}, C = {}, D = {exact_count = 1}})
	var runs = []
	for is_reloaded in [false, true]:
		var director = add(Make.director(rules))
		await frames(30)
		if is_reloaded:
			var saved = JSON.stringify(JSON.parse_string(director.save_state()), "\t")
			director.free()
			director = add(Make.director(rules))
			equal(director.load_state(saved), OK)
			await frames(30)
		runs.append([Make.kinds(director.get_instances()), await _kinds_until_cleared(director)])
	equal(runs[1], runs[0])
	equal([runs[0][1].length(), runs[0][1].count("D")], [14, 1])


## Saved with a chief, two grunts and an adopted minion alive, and two grunts dead.
func test_format_2_loads():
	var director = _director(CAMP.merged({M = {weight = 0}}), {initial_batch = 5})
	equal(director.load_state(FileAccess.get_file_as_string("res://released/saves/format_2.json")), OK)
	equal(await _kinds_until_cleared(director), "CGGM")


func test_an_exact_entry_that_the_cap_kept_out_comes_late_also_after_a_load():
	var kinds = {B = {exact_count = 2, active_from_seconds = 0.5, active_until_seconds = 1}, G = {}}
	var director = _director(kinds, FINITE.merged({total_limit = 5, max_alive = 1}))
	await seconds(2)
	equal(director.load_state(director.save_state()), OK)
	equal(await _kinds_until_cleared(director), "BBGGG")
