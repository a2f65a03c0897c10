extends TestCase
## Runs in 2D too.

const WAVE = {mode = SpawnBudgetDirector.MODE_FINITE, total_limit = 30, name = "Wave"}

var _format_1 = FileAccess.get_file_as_string("res://released/saves/format_1.json")


func _kills_to_clear(director):
	var kills = record(director.despawned)
	director.spawned.connect(SpawnBudget.release)
	await until(director.is_cleared, 1200)
	return kills.size()


func test_saving_in_exit_tree_and_loading_into_a_new_scene_leaves_as_many_to_kill():
	var director = add(Make.director(WAVE))
	await seconds(2)
	director.get_instances().slice(0, 7).map(SpawnBudget.release)
	var saves = [director.save_state()]
	level.tree_exiting.connect(func(): saves.append(director.save_state()))
	level.free()
	equal(saves[1], saves[0])
	open_level()
	var loaded = Make.director(WAVE)
	var started = record(loaded.started)
	equal(loaded.load_state(saves[1]), OK)
	add(loaded)
	near(loaded.get_elapsed(), 2, 0.02)
	equal([await _kills_to_clear(loaded), started], [23, []])


func test_a_cleared_encounter_stays_cleared_and_an_unsprung_one_stays_set():
	var director = add(Make.director(WAVE))
	var unsprung = director.save_state()
	await _kills_to_clear(director)
	for case in [[director.save_state(), false], [unsprung, true]]:
		var loaded = add(Make.director(WAVE))
		loaded.load_state(case[0])
		await frames(5)
		equal([loaded.is_running(), loaded.is_cleared()], [case[1], not case[1]])


func test_format_1_loads_however_it_was_stored():
	var reordered = JSON.stringify(JSON.parse_string(_format_1), "\t", true)
	for text in [_format_1, char(0xFEFF) + _format_1, reordered, reordered.replace("\n", "\r\n")]:
		var director = add(Make.director(WAVE))
		equal(director.load_state(text), OK)
		equal([director.get_elapsed(), director.get_intensity()], [2.5, 0.25])
		equal(await _kills_to_clear(director), 23)


func test_bad_text_is_refused_with_its_cause_and_changes_nothing():
	var director = add(Make.director(WAVE))
	await frames(10)
	var before = director.save_state()
	var cases = [
		[_format_1.left(60), "cut short"],
		["<html>", "damaged"],
		[_format_1.replace('"killed":7', '"killed":-7'), '"killed" has an impossible value'],
		[_format_1.replace('"owed"', '"odd"'), "missing field `owed`"],
		[_format_1 + " ".repeat(70000), "longer than"],
		[_format_1.replace('"format":1', '"format":4'), "format 4"],
	]
	for case in cases:
		check(director.load_state(case[0]) != OK)
		contains(expect_message(case[1]), 'SpawnBudgetDirector "Wave"')
	equal([director.save_state(), director.get_live_count()], [before, 10])
