extends TestCase
## A count past the limit is refused at once.

const TOO_MANY = 1_000_001


func test_a_prewarm_builds_nothing_and_still_finishes():
	var finishes = record(SpawnBudget.prewarm_finished)
	SpawnBudget.prewarm(Make.plain_scene(), TOO_MANY)
	contains(expect_message("SpawnBudget.prewarm"), "the limit is 1000000. Ask for fewer.")
	await frames(5)
	equal([finishes.size(), gained("new_allocations"), SpawnBudget.get_prewarm_progress()], [1, 0, 1.0])


func test_a_stress_request_queues_nothing():
	add(Make.viewer())
	add(Make.source(Make.plain_scene(), {max_alive = 1}))
	await frames(5)
	equal([SpawnBudget.request_stress(TOO_MANY), SpawnBudget.get_queue_length()], [0, 0])
	expect_message("SpawnBudget.request_stress")
	equal(SpawnBudget.request_stress(3), 3)
