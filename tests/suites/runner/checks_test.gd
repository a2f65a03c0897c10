extends TestCase
## Each of the runner's checks fails on what it should. They are judged with `fail` alone, so as not to trust them.

var _subject


func setups():
	return HEADLESS + ["release-godot"]


func open_level():
	super()
	_subject = add(Make.node(NotingCase.new(), {errors = errors}))


## The subject has failed that many times since the last call.
func _expect_failures(count, what):
	checks += 1
	if _subject.said.size() != count:
		fail("%s: expected %d failures, got %s" % [what, count, _subject.said])
	_subject.said.clear()


func _freed():
	var nodes = [Node.new()]
	nodes[0].free()
	return nodes[0]


func test_equal_fails_on_another_value_or_type():
	var pairs = [[1, 2], [1, 1.5], ["a", &"b"], [[1], [2]], [level, self], [NAN, NAN], [[0], [null]], [{a = 1}, {}]]
	pairs += [[1, true], [0, false], [1, "1"], ["a", ^"a"], [[], PackedInt32Array()], [Vector2.ZERO, Vector3.ZERO]]
	pairs += [[_freed(), _freed()], [_freed(), level], [_freed(), 0]]
	for value in [0, 0.0, "", false, [], {}, Vector3.ZERO, level]:
		pairs.append([value, null])
		pairs.append([value, level.get_node_or_null("Nobody")])
	for pair in pairs:
		_subject.equal(pair[0], pair[1])
		_subject.equal(pair[1], pair[0])
		_expect_failures(2, str(pair))


func test_equal_passes_on_the_same_value():
	var pairs = [[1, 1.0], ["a", &"a"], [[1, [level]], [1, [level]]], [level, level], [null, null], [_freed(), null]]
	pairs.append([level.get_node_or_null("Nobody"), null])
	for pair in pairs:
		_subject.equal(pair[0], pair[1])
		_subject.equal(pair[1], pair[0])
		_expect_failures(0, str(pair))


func test_near_fails_past_its_tolerance_and_on_what_has_no_distance():
	for pair in [[1, 1.4], [Vector2.ZERO, Vector2(0.3, 0.3)], [Vector3.ZERO, Vector3(0, 0, -0.5)]]:
		_subject.near(pair[0], pair[1], 0.5)
		_expect_failures(0, str(pair))
	var pairs = [[1, 1.6], [1.6, 1], [Vector2.ZERO, Vector2(0.4, 0.4)], [Vector3.ZERO, Vector3.ONE], [NAN, 0]]
	for pair in pairs + [[INF, INF], [null, 0], [false, 0], [Vector2.ZERO, Vector3.ZERO], [Vector3.ZERO, 0]]:
		_subject.near(pair[0], pair[1], 0.5)
		_expect_failures(1, str(pair))


func test_contains_fails_without_its_part():
	_subject.contains("a wolf", "wolf")
	_expect_failures(0, "a part")
	for pair in [["a wolf", "Wolf"], ["", "wolf"], ["a wolf", ""], [null, "wolf"]]:
		_subject.contains(pair[0], pair[1])
		_expect_failures(1, str(pair))


func test_expect_message_fails_on_none_and_on_two():
	for count in 3:
		for index in count:
			push_warning("a made-up warning")
		_subject.expect_message("made-up")
		_expect_failures(0 if count == 1 else 1, "%d messages" % count)


func test_until_fails_when_its_frames_run_out():
	for wait in [3, 9]:
		var end = Engine.get_process_frames() + wait
		await _subject.until(func(): return Engine.get_process_frames() >= end, 6)
		_expect_failures(0 if wait == 3 else 1, "true after %d frames" % wait)


func test_check_fails_on_what_was_never_called_or_awaited():
	_subject.check(true)
	_expect_failures(0, "true")
	for condition in [false, null, level.is_inside_tree, level.ready]:
		_subject.check(condition)
		_expect_failures(1, str(condition))


func test_check_all_fails_on_one_offender_and_on_an_empty_list():
	for case in [[[1, 2], 0], [[1, -2], 1], [[], 1], [PackedInt32Array(), 1]]:
		_subject.check_all(case[0], func(it): return it > 0)
		_expect_failures(case[1], str(case[0]))
