extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0
const BANKS = [Rect2(-12, -12, 11, 24), Rect2(1, -12, 11, 24)]

var _make: MakeLevel


func setups():
	return BOTH_ENGINES


func open_level():
	super()
	_make = MakeLevel.new(level)
	_make.ground()


## With a moment for the server's thread in each frame.
func _play(duration):
	for frame in roundi(duration * 60):
		OS.delay_usec(150)
		await frames()


## Where a chaser from (-5, 0) to (5, 0) crosses the middle. Null if it does not get across.
func _crossing(properties = {}):
	var crowd = _make.crowd(properties.merged({targets = [_make.marker(5, 0)], speed = 9 * metre}))
	var id = crowd.add_member(_make.at(-5, 0))
	var found = null
	for frame in 200:
		await frames()
		var at = _make.from_above(crowd.get_member_position(id))
		if found == null and at.x > 0:
			found = at.y
	crowd.free()
	return found


func test_a_link_is_used_in_its_direction_on_its_layers_and_while_it_is_on():
	_make.navmesh(BANKS, {navigation_layers = 3})
	var link = _make.link(_make.at(-1.5, 6), _make.at(1.5, 6))
	_make.link(_make.at(-1.5, 0), _make.at(90, 90))
	var reversed = {start_position = link.end_position, end_position = link.start_position}
	for step in [
		[{}, true], [{bidirectional = false}, true], [reversed, false], [{bidirectional = true, enabled = false}, false]
	]:
		Make.node(link, step[0])
		equal(await _crossing() != null, step[1], str(step))
	Make.node(link, {enabled = true, navigation_layers = 2})
	equal(await _crossing(), null)
	near(await _crossing({navigation_layers = 2}) * metre, 6 * metre, 0.7)


func test_costs_choose_between_a_bridge_and_a_link():
	_make.navmesh([Rect2(-12, -12, 11, 10), Rect2(-12, -2, 11, 4), Rect2(-12, 2, 11, 10), BANKS[1]])
	var bridge = _make.navmesh([Rect2(-1, -2, 2, 4)])
	var link = _make.link(_make.at(-1.5, 8), _make.at(1.5, 8))
	near(await _crossing() * metre, 0, 2)
	bridge.travel_cost = 20
	near(await _crossing() * metre, 8 * metre, 1)
	link.enter_cost = 100 * metre
	near(await _crossing() * metre, 0, 2)


func test_a_region_that_is_switched_off_counts_within_a_quarter_of_a_second_in_a_large_level():
	_make.navmesh(MakeCrowd.cells(80, 1, func(cell): return cell.x in [0, 1]))
	var bridge = _make.navmesh([Rect2(0, -1, 2, 2)])
	var crowd = _make.crowd({targets = [_make.marker(9, 0)]})
	var id = crowd.add_member(_make.at(-3, 0))
	await until(func(): return crowd.get_member_position(id).x > -0.9 * metre)
	bridge.enabled = false
	await _play(1)
	near(crowd.get_member_position(id).x, 0, 0.02)
	bridge.enabled = true
	await _play(0.25)
	check(crowd.get_member_position(id).x > 0.1 * metre)


func test_with_the_only_region_switched_off_they_stand():
	var region = _make.navmesh([Rect2(-12, -12, 24, 24)], {enabled = false})
	equal(await _crossing(), null)
	region.enabled = true
	equal(await _crossing(), 0.0)


func test_an_obstacle_stops_them_while_it_is_on_and_their_crowd_navigates():
	_make.navmesh([Rect2(-12, -3, 24, 6)])
	var corners = [_make.at(-0.2, -4), _make.at(0.2, -4), _make.at(0.2, 4), _make.at(-0.2, 4)]
	var obstacle = add(_make.create("NavigationObstacle", {vertices = corners}))
	equal([await _crossing(), await _crossing({use_navigation = false})], [null, 0.0])
	obstacle.avoidance_enabled = false
	equal(await _crossing(), 0.0)
	Make.node(obstacle, {avoidance_enabled = true, vertices = [], radius = 1.5 * metre, position = _make.at(0, 0.2)})
	check(await _crossing() < -1.5)


func test_nobody_is_put_through_a_wall_to_reach_the_navmesh():
	_make.navmesh([Rect2(0.3, -12, 12, 24)])
	_make.house(Rect2(-3, -1.5, 3, 3))
	var crowd = _make.crowd({targets = [_make.marker(6, 0)]})
	var ids = crowd.add_members([_make.at(-1, 0), _make.at(-1, 6)])
	await seconds(4)
	check(crowd.get_member_position(ids[0]).x < -0.5 * metre)
	near(crowd.get_member_position(ids[1]), _make.at(6, 0), 1.3)


func test_a_new_level_never_uses_the_last_ones_navmesh():
	var property = "navigation_polygon" if level is Node2D else "navigation_mesh"
	var cut_in_two = MakeCrowd.cells(60, 1, func(cell): return cell.x == 0)
	var crowd = _make.crowd({targets = [_make.marker(5, 0)]})
	for keeps_the_node in [false, true]:
		var region = _make.navmesh([Rect2(-30, -30, 60, 60)])
		await _play(0.2)
		var next = MakeCrowd.navmesh(level, cut_in_two)
		if keeps_the_node:
			region.set(property, next.get(property))
			next.free()
		else:
			region.free()
			region = add(next)
		var id = crowd.add_member(_make.at(-0.3, 0))
		await _play(2)
		near(crowd.get_member_position(id).x, 0, 0.02)
		crowd.clear()
		region.free()


func test_each_takes_the_target_that_is_nearest_by_path_among_forty():
	_make.navmesh([Rect2(-40, -2, 80, 4), Rect2(38, 2, 2, 2), Rect2(-40, 4, 80, 4)])
	var targets = range(39).map(func(index): return _make.marker(index - 39, 5)) + [_make.marker(-8, 0)]
	var crowd = _make.crowd({targets = targets})
	crowd.add_member(_make.at(-20, 1))
	var blows = record(crowd.attacked)
	await seconds(5)
	check_all(blows, func(blow): return blow[0] == targets[-1])


func _wave(crowd, count):
	var source = Make.source(null, {entries = [], target_crowd = crowd, scatter_radius = 11 * metre, random_seed = 1})
	var rules = {mode = 3, total_limit = count, initial_batch = count, max_alive = 0, random_seed = 1}
	return add(Make.node(SpawnBudgetDirector.new(), rules, [source]))


func test_a_source_places_none_where_it_is_shut_in_by_walls_or_by_the_navmesh():
	add(Make.viewer(_make.at(5, 0)))
	for is_by_walls in [true, false]:
		var barriers = _make.house(Rect2(-12, -12, 12, 24)) if is_by_walls else [_make.navmesh(BANKS)]
		var crowd = _make.crowd({speed = 0})
		var director = _wave(crowd, 40)
		await until(func(): return crowd.get_count() == 40)
		check_all(
			crowd.get_members_in_radius(_make.at(0, 0), INF), func(id): return crowd.get_member_position(id).x > -metre
		)
		(barriers + [director, crowd]).map(func(it): it.free())


func test_a_source_that_is_shut_in_says_so_and_fills_once_there_is_a_way():
	add(Make.viewer(_make.at(8, 0)))
	var walls = _make.house(Rect2(-4, -4, 8, 8))
	var crowd = _make.crowd()
	var source = add(Make.source(null, {entries = [], target_crowd = crowd}))
	await seconds(1)
	contains(source.get_blocker(), "could not get from its points")
	walls[0].free()
	await until(func(): return crowd.get_count() > 0)


func test_a_director_brings_back_those_that_are_shut_in_and_keeps_those_at_a_shut_in_target():
	var viewer = add(Make.viewer(_make.at(8, 0)))
	var crowd = _make.crowd({speed = 0})
	var director = _wave(crowd, 30)
	await until(func(): return crowd.get_count() == 30)
	var ids = Array(crowd.get_members_in_radius(_make.at(0, 0), INF))
	var walls = _make.house(Rect2(6, -2, 4, 4))
	await seconds(1)
	var outside = ids.filter(func(id): return crowd.get_member_position(id).distance_to(viewer.position) > 4 * metre)
	var places = outside.map(crowd.get_member_position)
	await seconds(6)
	equal(outside.map(crowd.get_member_position), places)
	walls.map(func(it): it.free())
	_make.house(Rect2(-13, -13, 13, 26))
	crowd.speed = 3 * metre
	for frame in 1200:
		await frames()
		crowd.damage_in_radius(viewer.position, 2 * metre, 1)
	check(director.is_cleared(), "%d are left" % crowd.get_count())
