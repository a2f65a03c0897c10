extends TestCase
## Runs in 2D too.


func setups():
	return BOTH_ENGINES


func test_members_get_where_bodies_get_and_neither_walk_nor_strike_through_a_wall():
	var seeds = Arguments.seeds(3, 16, 400)
	var twin = LevelTwin.new(level is Node2D)
	await TwinHarness.new(self, twin).check(seeds)
	check(seeds.size() < 16 or twin.arrival_count > seeds.size(), "%d bodies arrived" % twin.arrival_count)
