extends TestCase
## Runs in 2D too.


func setups():
	return BOTH_ENGINES


func _compare(is_streamed):
	var seeds = Arguments.seeds(8, 40, 500)
	StagingAddonSide.ways.clear()
	await TwinHarness.new(self, StagingTwin.new(level is Node2D, is_streamed)).check(seeds)
	Engine.remove_meta("staging_log")
	var ways = StagingAddonSide.ways
	for way in ["scenery first", "whole"]:
		check(ways.get(way, 0) >= seeds.size() / 10, "%s in %d seeds" % [ways, seeds.size()])


func test_staged_instances_are_as_plain_ones():
	await _compare(false)


func test_streamed_scenes_are_as_plain_children():
	await _compare(true)
