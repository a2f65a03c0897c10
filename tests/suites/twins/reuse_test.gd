extends TestCase
## Runs in 2D too.


func setups():
	return BOTH_ENGINES


func test_stocked_and_reused_instances_are_as_new_ones():
	var seeds = Arguments.seeds(8, 40, 500)
	await TwinHarness.new(self, ReuseTwin.new(level is Node2D)).check(seeds)
	# One seed, replayed alone, may have neither.
	for hits in ["pool_hits", "stock_hits"]:
		check(gained(hits) >= seeds.size() / 4, "%d %s in %d seeds" % [gained(hits), hits, seeds.size()])
