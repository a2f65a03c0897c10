extends TestCase
## Runs in 2D too.

const CAMP = {max_alive = 3, respawn_delay = -1}


func _camp(properties = {}, entry = {}):
	add(Make.viewer())
	var source = add(Make.source(null, properties.merged(CAMP).merged({entries = Make.entries({G = entry})})))
	await until(func(): return source.get_live_count() == 3)
	return source


func test_the_kill_counts_at_once_and_the_body_runs_on_until_it_is_released():
	var source = await _camp()
	var ends = record(SpawnBudget.despawned)
	var body = source.get_instances()[0]
	equal([SpawnBudget.mark_dead(body), SpawnBudget.mark_dead(body)], [true, false])
	equal(ends, [[body, source, SpawnBudget.REASON_RELEASED]])
	equal([SpawnBudget.is_alive(body), source.get_live_count(), source.get_killed_slot_count()], [false, 2, 1])
	var before = body.frames
	await frames(10)
	equal([body.frames - before, body.is_visible_in_tree()], [10, true])
	equal([SpawnBudget.release(body), SpawnBudget.release(body)], [true, false])
	await frames(2)
	check(not is_instance_valid(body) or not body.is_visible_in_tree())
	equal([ends.size(), source.get_killed_slot_count()], [1, 1])


func test_anything_but_a_live_instance_is_not_marked():
	equal([null, 5, add(Node3D.new())].map(SpawnBudget.mark_dead), [false, false, false])


func test_a_corpse_that_is_freed_or_times_out_gives_no_second_signal():
	var source = await _camp()
	var ends = record(source.despawned)
	var bodies = source.get_instances()
	SpawnBudget.release_after(bodies[0], 0.1)
	bodies.map(SpawnBudget.mark_dead)
	bodies[1].queue_free()
	await seconds(0.3)
	var shown = bodies.filter(func(it): return is_instance_valid(it) and it.is_visible_in_tree())
	equal([ends.size(), shown.size()], [3, 1])


func test_a_corpse_goes_beyond_its_ring_with_its_source_and_with_clear_all():
	var ways = [
		func(_source): get_tree().call_group("spawn_viewers", "set_position", Vector3(100, 0, 0)),
		func(source): source.free(),
		func(source): source.despawn_all(),
		func(_source): SpawnBudget.clear_all(),
	]
	for way in ways:
		var source = await _camp()
		var body = source.get_instances()[0]
		SpawnBudget.mark_dead(body)
		await frames(5)
		check(body.is_visible_in_tree())
		var ends = record(SpawnBudget.despawned)
		var id = body.get_instance_id()
		if is_instance_valid(source):
			source.enabled = false
		way.call(source)
		await frames(10)
		check(not is_instance_id_valid(id) or not body.is_visible_in_tree(), "way %d" % ways.find(way))
		equal(ends.size(), 2)
		get_tree().call_group("spawn_viewers", "free")


func test_a_death_signal_needs_no_code_and_works_in_every_life():
	var source = await _camp({respawn_delay = 0}, {death_signal_name = &"died"})
	var ends = record(source.despawned)
	for life in 6:
		await until(func(): return source.get_live_count() == 3)
		var body = source.get_instances()[-1]
		body.died.emit("sword")
		body.died.emit("sword")
		equal([ends.size(), SpawnBudget.is_alive(body)], [life + 1, false])
		SpawnBudget.release(body)
		await frames(10)
	check(gained("pool_hits") > 0)


func test_a_death_signal_that_the_scene_lacks_is_named_once():
	var source = await _camp({}, {death_signal_name = &"dies"})
	expect_message("dies")
	contains("".join(source.get_warnings()), "dies")


func test_a_camp_says_when_all_are_killed_and_can_be_revived():
	var source = await _camp()
	var wiped = record(source.all_instances_killed)
	source.despawn_all()
	await frames(10)
	for body in source.get_instances():
		equal(wiped.size(), 0)
		SpawnBudget.mark_dead(body)
	await frames(10)
	equal([wiped.size(), source.get_killed_slot_count(), source.get_live_count()], [1, 3, 0])
	source.revive_slots()
	await frames(10)
	equal([wiped.size(), source.get_killed_slot_count(), source.get_live_count()], [1, 0, 3])


func test_a_wave_clears_while_its_dead_lie_there():
	var director = add(Make.director({initial_batch = 4}, Make.mortal_scene()))
	await frames(10)
	var bodies = director.get_instances()
	bodies.map(SpawnBudget.mark_dead)
	await until(director.is_cleared, 5)
	check_all(bodies, func(it): return it.is_visible_in_tree())


func test_one_that_is_marked_while_it_is_born_is_told_of_in_order():
	var events = []
	SpawnBudget.spawned.connect(func(node, _source): events.append(SpawnBudget.mark_dead(node)))
	SpawnBudget.despawned.connect(func(_node, _source, reason): events.append(reason))
	var body = SpawnBudget.spawn_now(Make.mortal_scene(), Transform3D())
	await frames(3)
	equal([events, body.is_visible_in_tree(), SpawnBudget.get_population()], [[true, 0], true, 0])


func test_a_corpse_is_not_listened_to():
	var source = await _camp({}, {death_signal_name = &"died"})
	var body = source.get_instances()[0]
	equal(body.died.get_connections().size(), 1)
	body.died.emit(null)
	equal([SpawnBudget.is_alive(body), body.died.get_connections()], [false, []])


func test_a_viewer_that_goes_and_returns_in_a_pause_finds_the_corpse():
	var body = (await _camp()).get_instances()[0]
	SpawnBudget.mark_dead(body)
	get_tree().paused = true
	for x in [500, 0]:
		get_tree().call_group("spawn_viewers", "set_position", Vector3(x, 0, 0))
		await frames(3)
	get_tree().paused = false
	await frames(3)
	check(is_instance_valid(body) and body.is_visible_in_tree())


func test_one_that_waits_to_be_freed_is_a_kill_whatever_removes_it_first():
	var source = await _camp()
	var ends = record(source.despawned)
	source.get_instances()[0].queue_free()
	SpawnBudget.clear_all()
	var reasons = ends.map(func(it): return it[1])
	equal([reasons.count(SpawnBudget.REASON_FREED), reasons.size(), source.get_killed_slot_count()], [1, 3, 1])
