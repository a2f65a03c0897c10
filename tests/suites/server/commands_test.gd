extends TestCase


func setups():
	return HEADLESS + ["release-godot"]


func _press(keycode, shift = false, unicode = 0):
	for pressed in [true, false]:
		var key = {keycode = keycode, shift_pressed = shift, unicode = unicode, pressed = pressed}
		get_tree().root.push_input(Make.node(InputEventKey.new(), key))


func _type(line):
	for letter in line:
		_press(KEY_NONE, false, letter.unicode_at(0))
	_press(KEY_ENTER)


func _command_line():
	return SpawnBudget.find_children("*", "LineEdit", true, false).pop_back()


func _shown_text():
	var labels = SpawnBudget.find_children("*", "Label", true, false).filter(func(it): return it.is_visible_in_tree())
	return "\n".join(labels.map(func(it): return it.text))


func test_commands_change_the_server():
	equal(SpawnBudget.run_command("  Spawn.Budget  7 9   0,5 "), "Budget: 7 spawns, 9 despawns and 0.5 ms per frame.")
	equal([SpawnBudget.max_spawns_per_frame, SpawnBudget.max_despawns_per_frame], [7, 9])
	for line in ["population 50", "spawn rings 1.5", "POOL off", "overlay", "debug TRUE"]:
		SpawnBudget.run_command(line)
	equal([SpawnBudget.max_population, SpawnBudget.ring_scale, SpawnBudget.pooling_enabled], [50, 1.5, false])
	equal([SpawnBudget.overlay_visible, SpawnBudget.debug_draw], [true, true])
	equal(SpawnBudget.run_command("rings"), "Ring scale: 1.5.")


func test_commands_report_and_act_on_the_world():
	add(Make.viewer())
	add(Make.source(Make.plain_scene("Wolf"), {name = "Den", max_alive = 2}), Vector3(3, 0, 4))
	SpawnBudget.debug_draw = true
	await frames(3)
	equal(SpawnBudget.run_command("sources"), "Den: 5.0 m, 2/2 alive, 0 waiting, rings 30/45/60")
	contains(SpawnBudget.run_command("pools"), "Wolf under Level: 0 parked of at most 256, 2 in use")
	contains(SpawnBudget.run_command("stats"), "population: 2\n")
	contains(SpawnBudget.run_command("help"), "budget [spawns] [despawns] [ms]")
	equal([SpawnBudget.run_command("stress 5"), SpawnBudget.get_spawn_queue_length()], ["Requested 5.", 5])
	await frames()
	equal([SpawnBudget.run_command("clear"), SpawnBudget.get_population()], ["Cleared.", 0])


func test_a_bad_line_gets_its_usage_and_changes_nothing():
	contains(SpawnBudget.run_command("budget 9 many"), "Usage: budget [spawns] [despawns] [ms]")
	contains(SpawnBudget.run_command("stress 2000000000"), "from 0 to 1000000")
	contains(SpawnBudget.run_command("bugdet 9"), 'Did you mean "budget"?')
	equal([SpawnBudget.max_spawns_per_frame, gained("accepted")], [4, 0])


func test_by_default_the_command_line_opens_in_debug_builds_only():
	_press(KEY_F3, true)
	equal(_command_line() != null, OS.is_debug_build())
	_press(KEY_ESCAPE)
	set_setting("overlay/command_line", 1)
	await frames(2)
	_press(KEY_F3, true)
	equal(_command_line(), null)


func test_the_command_line_runs_lines_and_recalls_them_when_the_setting_allows():
	set_setting("overlay/command_line", 2)
	add(Make.source(null, {name = "[b]Camp[_b]"}))
	await frames(2)
	_press(KEY_F3, true)
	await frames()
	_type("budget 11")
	_type("sources")
	equal(SpawnBudget.max_spawns_per_frame, 11)
	contains(_shown_text(), "[b]Camp[_b]: ")
	for step in [
		[KEY_UP, "sources"], [KEY_UP, "budget 11"], [KEY_UP, "budget 11"], [KEY_DOWN, "sources"], [KEY_DOWN, ""]
	]:
		_press(step[0])
		equal(_command_line().text, step[1])
	_press(KEY_ESCAPE)
	await frames()
	equal(_command_line(), null)


func test_the_overlay_toggles_shows_the_numbers_and_takes_no_mouse_input():
	SpawnBudget.spawn_now(Make.plain_scene(), Transform3D())
	_press(KEY_F3)
	get_tree().paused = true
	await frames(30)
	contains(_shown_text(), "new allocations\n%d\n" % SpawnBudget.get_stats().new_allocations)
	contains(_shown_text(), "Population\n1 / 2000")
	var controls = SpawnBudget.find_children("*", "Control", true, false)
	check_all(controls, func(it): return it.mouse_filter == Control.MOUSE_FILTER_IGNORE and it.theme == null)
	controls[3].free()
	await frames(3)
	contains(_shown_text(), "pool hits")
	set_setting("overlay/toggle_key", "F9")
	await frames(2)
	_press(KEY_F3)
	_press(KEY_F9)
	await frames()
	equal(_shown_text(), "")
