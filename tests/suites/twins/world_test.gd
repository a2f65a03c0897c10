extends TestCase
## Runs in 2D too.


func setups():
	return BOTH_ENGINES


func test_a_world_that_is_unloaded_saved_and_patched_is_as_one_that_never_was():
	var seeds = Arguments.seeds(4, 30, 500)
	var twin = WorldTwin.new(level is Node2D)
	await TwinHarness.new(self, twin).check(seeds)
	var unloadings = twin.unloadings.size()
	check(unloadings >= seeds.size() / 4, "%d left for distance in %d seeds" % [unloadings, seeds.size()])
