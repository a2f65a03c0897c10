extends TestCase
## Runs in 2D too.


func setups():
	return BOTH_ENGINES


func _compare(is_streamed):
	var seeds = Arguments.seeds(8, 40, 500)
	var twin = StagingTwin.new(level is Node2D, is_streamed)
	await TwinHarness.new(self, twin).check(seeds)
	Engine.remove_meta("staging_log")
	for way in ["scenery first", "whole"]:
		check(twin.ways.get(way, 0) >= seeds.size() / 10, "%s in %d seeds" % [twin.ways, seeds.size()])


func test_staged_instances_are_as_plain_ones():
	await _compare(false)


func test_streamed_scenes_are_as_plain_children():
	await _compare(true)
