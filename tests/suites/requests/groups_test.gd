extends TestCase
## Budget groups, and deadlines.
## Runs in 2D too.

var _scene = Make.plain_scene()


func _group(properties):
	return Make.node(SpawnBudgetGroup.new(), properties)


func _submit(count, properties = {}, position = Vector3.ZERO):
	var requests = range(count).map(func(_index): return Make.request(_scene, properties, position))
	return requests.filter(SpawnBudget.submit)


func _spawned(requests):
	return requests.filter(func(it): return it.get_instance() != null).size()


func test_sources_and_requests_share_a_groups_ceiling():
	var group = _group({max_population = 5})
	var refusals = record(SpawnBudget.refused)
	add(Make.viewer())
	var requests = _submit(2, {budget_group = group})
	var source = add(Make.source(_scene, {budget_group = group}))
	await frames(10)
	equal([source.get_live_count(), _submit(1, {budget_group = group}), _submit(1).size()], [3, [], 1])
	contains(source.get_blocker(), "budget_group")
	contains(refusals[0][1], "budget_group")
	SpawnBudget.release(requests[0].get_instance())
	group.max_population = 7
	await frames(10)
	equal(source.get_live_count(), 6)


func test_a_reserve_holds_from_before_its_first_use_until_the_group_goes():
	SpawnBudget.max_population = 10
	var loot = _group({reserved_population = 3})
	equal(_submit(20).size(), 7)
	equal(_submit(2, {budget_group = loot}).size(), 2)
	equal(_submit(1).size(), 0)
	SpawnBudget.flush_queue()
	loot = null
	equal(_submit(20).size(), 10)


func test_a_group_keeps_to_its_time_and_leaves_the_rest_to_others():
	lift_budget()
	add(Make.viewer())
	var slow = _submit(10, {budget_group = _group({max_milliseconds_per_frame = 1e-9})})
	var others = _submit(10, {}, Vector3.RIGHT * 50)
	await frames(3)
	equal([_spawned(slow), _spawned(others)], [3, 10])


func test_no_group_starves():
	add(Make.viewer())
	SpawnBudget.set_budget(1)
	_submit(50)
	var far = _submit(3, {budget_group = _group({})}, Vector3.RIGHT * 90)
	await frames(7)
	equal(_spawned(far), 3)


func test_jobs_keep_to_their_groups_time():
	var calls = []
	var group = _group({max_milliseconds_per_frame = 1e-9})
	for index in 5:
		SpawnBudget.queue_job(calls.append.bind(index)).budget_group = group
	await frames(2)
	equal(calls, [0, 1])


func test_an_overdue_request_is_spawned_whatever_the_budget():
	SpawnBudget.set_budget(1, 1, 1e-9)
	var patient = _submit(30)
	var urgent = _submit(20, {max_wait_seconds = 0.1})
	urgent.pop_back().cancel()
	await frames(4)
	equal(_spawned(urgent), 0)
	await frames(4)
	equal([_spawned(urgent), gained("overdue")], [19, 19])
	check(_spawned(patient) <= 8)
