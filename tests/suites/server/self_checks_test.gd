extends TestCase
## Each case is a game of its own, in which one self-check is made to fail.

const PLAY = "res://fixtures/self_check_game.gd"


func _play(internal):
	var output = []
	var engine = ["--headless", "--fixed-fps", "60", "--path", ProjectSettings.globalize_path("res://"), "--"]
	OS.execute(OS.get_executable_path(), engine + ["--run=" + PLAY, "--fail-self-check=" + internal], output, true)
	var lines = Array(output[0].split("\n"))
	var said = lines.filter(func(it): return "WARNING" in it or "ERROR" in it)
	var results = lines.filter(func(it): return it.begins_with("{")).map(JSON.parse_string)
	equal([said.size(), results.size()], [0 if internal == "None" else 1, 1], output[0])
	return results[0].merged({said = "".join(said)})


func test_a_failed_check_says_so_once_and_turns_off_only_what_needs_it():
	if is_too_slow():
		return
	var cases = [
		["None", "", true, true],
		["DirectCalls", "the slower way", true, true],
		["TweenText", "no scene is pooled", false, true],
		["CallableText", "no scene is pooled", false, true],
		["ObjectAge", "no scene is pooled", false, true],
		["EngineGroups", "no scene is pooled", false, true],
		["ViewportGroup", "only the main window's camera", true, false],
		["ScriptTokens", "exported scripts", true, true],
	]
	for case in cases:
		var result = _play(case[0])
		equal([result.reused, result.sees_sub_viewport, result.is_fresh], [case[2], case[3], true], case[0])
		check(case[1] == "" or case[1] in result.said, result.said)
