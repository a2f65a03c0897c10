extends TestCase
## Runs in 2D too.


func test_the_same_kinds_come_as_members_and_as_nodes():
	await TwinHarness.new(self, KindsTwin.new()).check(Arguments.seeds(3, 25, 1000))
