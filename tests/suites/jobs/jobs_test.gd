extends TestCase

const WORKER = "extends Node3D\nvar calls = []\nfunc work(item = 0):\n\tcalls.append(item)\n"

var _calls = []


func _work(item = 0):
	_calls.append(item)


func _one_item_a_frame():
	SpawnBudget.max_milliseconds_per_frame = 1e-9


func test_a_job_is_called_once_and_never_inside_the_call():
	var job = SpawnBudget.queue_job(_work.bind(4))
	var ends = record(job.finished)
	equal([_calls, job.is_pending(), job.get_progress()], [[], true, 0.0])
	await frames(3)
	equal([_calls, ends, job.is_pending(), job.get_progress(), job.cancel()], [[4], [[true]], false, 1.0, false])


func test_items_go_in_order_as_many_a_frame_as_fit():
	_one_item_a_frame()
	var items: Array[int] = [1, 2, 3, 4]
	var job = SpawnBudget.queue_for_each(items, _work)
	SpawnBudget.queue_job(_work.bind(5))
	items.clear()
	await frames(2)
	equal([_calls, job.get_progress()], [[1, 2], 0.5])
	SpawnBudget.max_milliseconds_per_frame = 0
	await frames()
	equal(_calls, [1, 2, 3, 4, 5])
	equal(await SpawnBudget.queue_for_each([], _work).finished, true)


func test_cancelling_ends_it_once_even_from_inside():
	var jobs = [SpawnBudget.queue_job(_work)]
	jobs.append(SpawnBudget.queue_for_each([1, 2, 3], func(item): _calls.append(item == 2 and jobs[1].cancel())))
	var ends = jobs.map(func(job): return record(job.finished))
	check(jobs[0].cancel())
	await frames(2)
	equal([_calls, ends], [[false, true], [[[false]], [[false]]]])


func test_a_job_ends_with_its_object_or_with_that_life():
	var scene = Make.scene(Make.script(WORKER).new())
	for end in [func(node): node.free(), func(node): node.queue_free(), SpawnBudget.release]:
		_one_item_a_frame()
		var node = SpawnBudget.spawn_now(scene, Transform3D())
		var calls = node.calls
		var ends = record(SpawnBudget.queue_for_each(range(100), node.work).finished)
		await until(func(): return calls.size() == 2)
		end.call(node)
		await until(func(): return ends)
		equal([calls, ends], [[0, 1], [[false]]])


func test_a_job_does_not_reach_the_next_life_of_its_node():
	var scene = Make.scene(Make.script(WORKER).new())
	var node = SpawnBudget.spawn_now(scene, Transform3D())
	_one_item_a_frame()
	var blocker = SpawnBudget.queue_for_each(range(1000), _work)
	var job = SpawnBudget.queue_job(node.work)
	SpawnBudget.release(node)
	await frames(60)
	equal(SpawnBudget.spawn_now(scene, Transform3D()), node)
	blocker.cancel()
	equal([await job.finished, node.calls], [false, []])


func test_a_job_ends_with_an_object_that_is_bound_to_it():
	var child = Node.new()
	var job = SpawnBudget.queue_job(level.add_child.bind(child))
	child.free()
	equal([await job.finished, level.get_child_count()], [false, 0])


func test_items_that_have_gone_are_skipped():
	var nodes = [add(Node.new()), add(Node.new())]
	var job = SpawnBudget.queue_for_each(nodes + [null], _work)
	nodes[0].free()
	equal([await job.finished, _calls], [true, [nodes[1], null]])


func test_a_job_waits_while_its_node_cannot_process():
	var always = add(Make.node(Make.script(WORKER).new(), {process_mode = PROCESS_MODE_ALWAYS}))
	process_mode = PROCESS_MODE_PAUSABLE
	get_tree().paused = true
	SpawnBudget.queue_job(_work.bind(1))
	SpawnBudget.queue_job(always.work)
	SpawnBudget.queue_job(_work.bind(2))
	await frames(3)
	equal([_calls, always.calls], [[], [0]])
	get_tree().paused = false
	await frames(2)
	equal(_calls, [1, 2])


func test_a_deadline_does_all_that_is_left():
	_one_item_a_frame()
	var job = SpawnBudget.queue_for_each(range(100), _work)
	job.max_wait_seconds = 0.1
	await frames(4)
	check(_calls.size() < 10)
	await frames(4)
	equal([_calls, gained("overdue")], [range(100), 1])


func test_a_bad_callable_gets_one_message_and_loses_no_other_work():
	var gone = Node.new()
	var jobs = [Callable(), Callable(), gone.get_name].map(SpawnBudget.queue_job)
	gone.free()
	jobs.append(SpawnBudget.queue_for_each([1, 2], check_accounts))
	jobs.append(SpawnBudget.queue_for_each([1, "two", 3], _typed))
	var ends = jobs.map(func(job): return record(job.finished))
	await frames(2)
	equal([ends, _calls], [range(5).map(func(_index): return [[false]]), [1, 3]])
	for text in ["callable is null", "check_accounts", "_typed"]:
		expect_message(text)


func _typed(item: int):
	_calls.append(item)


func test_an_error_inside_a_job_is_the_engines_to_tell():
	var job = SpawnBudget.queue_for_each([[1], [], [3]], func(item): _calls.append(item[0]))
	await job.finished
	equal(_calls, [1, 3])
	expect_message("index '0'")


func _breed():
	_calls.append(SpawnBudget.queue_job(_breed))


func test_jobs_that_queue_jobs_cannot_hold_a_frame_up():
	_breed()
	await frames(10)
	equal(_calls.size(), 11)
	check(_calls[-1].cancel())


func test_a_loop_of_ones_own_yields_when_the_budget_is_spent():
	check(not SpawnBudget.is_budget_spent(), "with no time limit")
	SpawnBudget.max_milliseconds_per_frame = 1
	var per_frame = {}
	for index in 20:
		if SpawnBudget.is_budget_spent():
			await SpawnBudget.budget_available
		OS.delay_usec(600)
		per_frame[Engine.get_process_frames()] = per_frame.get(Engine.get_process_frames(), 0) + 1
	check(per_frame.values().max() <= 2, "%s" % per_frame)


func test_the_report_names_what_cost_most_and_what_overran():
	SpawnBudget.max_milliseconds_per_frame = 1
	var job = SpawnBudget.queue_job(_dawdle)
	job.budget_group = Make.node(SpawnBudgetGroup.new(), {resource_name = "Chores"})
	await frames(2)
	var report = SpawnBudget.run_command("pools")
	for text in ["Costly: Job _dawdle", "Costly: Group Chores", "most of it Job _dawdle"]:
		contains(report, text)


func _dawdle():
	OS.delay_msec(300)
