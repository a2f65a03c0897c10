extends TestCase
## Runs in 2D too.


func setups():
	return BOTH_ENGINES


func test_a_throttled_script_ends_up_where_it_does_at_full_rate():
	var seeds = Arguments.seeds(12, 120, 2000)
	var twin = TicksTwin.new(level is Node2D)
	await TwinHarness.new(self, twin).check(seeds)
	# One seed, replayed alone, may need every tick.
	check(seeds.size() < 12 or twin.calls[1] < twin.calls[0] * 0.95, "calls, plain and throttled: %s" % [twin.calls])
