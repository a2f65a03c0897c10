extends TestCase

const THINKER = preload("res://fixtures/thinker.gd")
const MORTAL = preload("res://fixtures/mortal_thinker.gd")
const SLOWEST = 5 / 60.0 + 0.0001


func setups():
	return BOTH_ENGINES + ["release-godot"]


func _thinker(x, properties = {}, script = THINKER):
	return add(Make.throttled(script.new(), properties), Vector3(x, 0, 0))


func _tier(node):
	return node.get_node("Client").get_tier()


func _profile(properties):
	return Make.node(TickGroupProfile.new(), properties)


func test_at_every_tier_and_through_changes_no_time_is_lost():
	add(Make.viewer())
	var reference = add(THINKER.new())
	var nodes = [5, 30, 90, 0].map(_thinker) + [30, 90, 0].map(_thinker.bind({}, MORTAL))
	for frame in 600:
		for mover in [nodes[3], nodes[6]]:
			mover.position.x = [5, 30, 90, 30, 90, 5, 90][frame / 13 % 7]
		Engine.time_scale = 0.5 if frame in range(200, 260) else 1.0
		get_tree().paused = frame in range(300, 331)
		await frames()
	for node in nodes:
		for lane in 2:
			near(reference.seconds[lane] - node.seconds[lane], SLOWEST / 2, SLOWEST / 2 + 0.0001)
		check(not node.was_called_twice)
	for case in [[0, 1], [1, 3], [2, 5], [4, 3], [5, 5]]:
		near(nodes[case[0]].calls[1], reference.calls[1] / case[1], 3)
	equal(nodes.slice(0, 3).map(func(it): return it.get_node("Client").get_interval()), [0.0, 0.05, 5 / 60.0])


func test_one_that_stops_itself_between_ticks_stays_stopped_at_tier_0():
	add(Make.viewer())
	var enemy = _thinker(90, {}, MORTAL)
	var puppet = _thinker(90, {watch_outside_stops = true})
	await frames(22)
	await in_physics(enemy.take_bullet)
	puppet.propagate_call("set_physics_process", [false])
	var calls = [enemy.calls.duplicate(), puppet.calls[1]]
	for x in [90, 0, 90, 0]:
		[enemy, puppet].map(func(it): it.position.x = x)
		await frames(20)
		equal([enemy.calls, puppet.calls[1], enemy.is_physics_processing()], calls + [false])
	enemy.position.x = 90
	await frames(10)
	enemy.revive()
	await frames(50)
	near(enemy.calls[1] - calls[0][1], 10, 1)


func test_switching_off_or_removing_the_client_hands_everything_back():
	add(Make.viewer())
	var nodes = [THINKER, MORTAL, THINKER, MORTAL].map(func(script): return _thinker(90, {}, script))
	nodes.map(func(it): it.process_physics_priority = 7)
	await frames(20)
	nodes.slice(0, 2).map(func(it): it.get_node("Client").enabled = false)
	nodes.slice(2).map(func(it): it.get_node("Client").free())
	await frames()
	var before = nodes.map(func(it): return it.calls[1])
	await frames(10)
	for index in 4:
		equal([nodes[index].calls[1] - before[index], nodes[index].process_physics_priority], [10, 7])


func test_the_command_compares_and_wake_gives_full_rate_for_a_while():
	add(Make.viewer())
	var node = _thinker(90)
	var changes = record(node.get_node("Client").tier_changed)
	await frames(3)
	equal(
		[SpawnBudget.get_stats().tick_clients, SpawnBudget.get_stats().tick_clients_per_tier],
		[1, PackedInt32Array([0, 0, 1])]
	)
	for line in ["ticks", "ticks on"]:
		SpawnBudget.run_command(line)
		await frames(2)
	node.get_node("Client").wake(0.5)
	await seconds(0.45)
	equal(_tier(node), 0)
	await seconds(0.1)
	equal(changes, [[2], [0], [2], [0], [2]])


func test_a_sleeping_tier_gets_no_calls_and_is_owed_nothing():
	add(Make.viewer())
	var node = _thinker(90, {profile = _profile({intervals = [0, -1]})})
	await seconds(3)
	node.position.x = 0
	await frames(20)
	near(node.seconds[1], 0.3, 0.07)


func test_hysteresis_the_view_and_the_limit_on_full_rate_shape_the_tiers():
	var pacer = _thinker(0)
	await frames(2)
	equal(_tier(pacer), 0, "no viewer")
	add(Make.viewer())
	await frames(7)
	for step in [[21.9, 0], [22.1, 1], [20.1, 1], [19.9, 0]]:
		pacer.position.x = step[0]
		await frames(7)
		equal(_tier(pacer), step[1])
	var minds = {profile = _profile({out_of_view_tiers = 1})}
	var watched = [-30, 30, 10].map(func(z): return add(Make.throttled(THINKER.new(), minds), Vector3(0, 0, z)))
	var crowd = [4, 1, 3, 2].map(_thinker.bind({profile = _profile({max_full_rate = 2})}))
	await frames(2)
	equal([watched.map(_tier), crowd.map(_tier)], [[1, 2, 0], [1, 0, 1, 0]])


func test_a_hit_stop_does_not_stop_them_for_good():
	add(Make.viewer())
	var node = _thinker(90)
	await frames(10)
	await get_tree().process_frame
	Engine.time_scale = 0.0
	await frames(3)
	Engine.time_scale = 1.0
	var before = node.calls.duplicate()
	await frames(50)
	for lane in 2:
		near(node.calls[lane] - before[lane], 10, 1)


func test_a_client_with_no_place_says_so():
	var holder = Make.throttled(Node.new())
	get_tree().root.add_child(holder)
	check("no Node3D" in "".join(holder.get_node("Client").get_warnings()))
	holder.free()
	equal(_thinker(0).get_node("Client").get_warnings().size(), 0)


func test_two_thousand_that_arrive_together_are_spread_evenly():
	add(Make.viewer())
	var nodes = range(2000).map(func(index): return _thinker(30 if index % 3 == 0 else 90))
	await frames(2)
	var totals = []
	for frame in 31:
		totals.append([0, 1].map(func(lane): return nodes.reduce(func(sum, it): return sum + it.calls[lane], 0)))
		await frames()
	for lane in 2:
		var per_frame = range(30).map(func(frame): return totals[frame + 1][lane] - totals[frame][lane])
		check(per_frame.max() <= 1.2 * (667 / 3.0 + 1333 / 5.0) and per_frame.min() > 0, str(per_frame))


func test_clients_may_be_pooled_and_freed_or_added_during_the_loop():
	add(Make.viewer())
	var scene = Make.scene(Make.throttled(MORTAL.new()))
	for life in 3:
		var node = SpawnBudget.spawn_now(scene, Make.at(Vector3(90, 0, 0)))
		await seconds(1)
		near(node.calls[1], 12.5, 1)
		SpawnBudget.release(node)
		await frames(2)
		equal([SpawnBudget.get_stats().tick_clients, gained("pool_hits")], [0, life])
	var meddler = Make.script("extends Node3D\nfunc _physics_process(_delta):\n\tBus.event.emit(self, 0)\n")
	var nodes = range(20).map(func(_index): return _thinker(90, {}, meddler))
	await frames(3)
	var meddle = func(caller, _what):
		if caller.has_node("Client"):
			caller.get_node("Client").free()
			_thinker(90)
			if nodes[-1] != caller:
				nodes.pop_back().free()
	Bus.event.connect(meddle)
	await frames(12)
	equal(SpawnBudget.get_stats().tick_clients, level.find_children("Client", "", true, false).size() - 1)


func test_a_bad_profile_gets_a_message_and_still_works():
	add(Make.viewer())
	var cases = [
		[{intervals = []}, "intervals is empty", 0.0],
		[{distances = [40, 20]}, "not in rising order", 0.05],
		[{intervals = [0, NAN]}, "an interval is NaN", 0.0],
		[{distances = [NAN, 20]}, "a distance is NaN", 0.05],
	]
	for case in cases:
		var node = _thinker(30, {profile = _profile(case[0])})
		await frames(20)
		expect_message(case[1])
		equal(node.get_node("Client").get_interval(), case[2])
	set_setting("tick/default_profile", "res://fixtures/sleepy_profile.tres")
	var plain = _thinker(30)
	await frames(9)
	equal(plain.get_node("Client").get_interval(), -1.0)
