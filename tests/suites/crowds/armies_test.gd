extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0

var _make: MakeLevel


func open_level():
	super()
	_make = MakeLevel.new(level)
	_make.ground()


func setups():
	return BOTH_ENGINES


## They stand until they see an enemy.
func _army(x, count, properties = {}):
	var army = _make.crowd(properties.merged({behavior = 3, max_health = 3}))
	army.add_members(range(count).map(func(index): return _make.at(x, index - count / 2)))
	return army


func _at_war(one, other):
	one.enemies = [other]
	other.enemies = [one]


func test_two_armies_fight_with_no_script_once_they_see_each_other():
	var red = _army(-11, 8, {attack_damage = 3})
	var blue = _army(11, 8)
	_at_war(red, blue)
	var wounds = record(blue.damaged)
	var blows = record(red.attacked)
	await seconds(1)
	near(red.get_member_position(red.get_member_ids()[0]).x, -11 * metre, 0.01)
	red.sight_distance = 25 * metre
	await until(func(): return blue.get_count() == 0, 1200)
	check(red.get_count() >= 6, str(red.get_count()))
	check_all(wounds, func(it): return it[0].size() == it[2].size() and it[1][0] == 3)
	equal(blows, [])


func test_enemies_come_before_targets_and_a_freed_one_is_forgotten():
	var prey = _army(5, 1)
	var hunter = _army(0, 1, {behavior = 0, targets = [_make.marker(-6, 0)], enemies = [prey], attack_damage = 0})
	var blows = record(hunter.attacked)
	await seconds(3)
	check(blows.is_empty() and hunter.get_member_position(hunter.get_member_ids()[0]).x > 3 * metre)
	prey.free()
	await until(func(): return blows.size() > 0)


func test_they_go_round_a_wall_to_their_enemies_and_never_strike_through_it():
	for has_a_navmesh in [false, true]:
		var built = [_make.wall(Rect2(-0.1, -6, 0.2, 12))]
		if has_a_navmesh:
			built.append(_make.navmesh([Rect2(-9, -6.5, 8.4, 13), Rect2(-9, 6.5, 18, 3), Rect2(0.6, -6.5, 8.4, 13)]))
		var prey = _army(0.7, 1)
		var hunter = _army(-0.7, 1, {enemies = [prey], attack_damage = 3})
		await seconds(2)
		equal(prey.get_count(), 1)
		await until(func(): return prey.get_count() == 0)
		(built + [prey, hunter]).map(func(it): it.free())


func test_a_blow_reaches_a_promoted_enemy_and_a_crowd_that_flees_runs_from_its_enemies():
	var enemy = Make.scene(Make.script("extends Node3D\nvar health = 0.0").new())
	var prey = _army(2, 1, {scene = enemy, targets = [_make.marker(2, 0)]})
	var hunter = _army(0, 1, {enemies = [prey]})
	var sheep = _army(-3, 1, {behavior = 1, enemies = [hunter]})
	await until(func(): return prey.get_promoted_count() == 1)
	var node = prey.get_member_instance(prey.get_member_ids()[0])
	await until(func(): return node.health == 1)
	await until(func(): return prey.get_count() == 0)
	check(sheep.get_member_position(sheep.get_member_ids()[0]).x < -7 * metre)


func test_those_that_are_sent_go_there_by_path_and_stand_until_the_order_is_cancelled():
	_make.wall(Rect2(-0.1, -6, 0.2, 12))
	var army = _army(-5, 6, {behavior = 0, targets = [_make.marker(-9, 0)]})
	var ids = army.get_member_ids()
	army.send_members(ids.slice(0, 4), _make.at(5, 0))
	army.send_members(ids.slice(4, 5), _make.at(5, 4))
	await seconds(11)
	var places = army.get_member_positions(ids)
	check_all(Array(places.slice(0, 4)), func(it): return it.distance_to(_make.at(5, 0)) < 1.5 * metre)
	near(places[4], _make.at(5, 4), 0.15)
	check(places[5].x < -7 * metre)
	await seconds(1)
	equal(army.get_member_positions(ids), places)
	army.cancel_orders(ids)
	await seconds(12)
	check_all(Array(army.get_member_positions(ids)), func(it): return it.x < -5 * metre)


func test_friends_with_other_orders_do_not_block_a_gate_for_each_other():
	for side in [Rect2(-0.5, -53, 1, 50), Rect2(-0.5, 3, 1, 50)]:
		_make.wall(side)
	var army = _army(0, 7)
	army.send_members(army.get_member_ids(), _make.at(0, 0))
	var groups = {}
	for side in [-1, 1]:
		groups[side] = army.add_members(range(30).map(func(it): return _make.at(side * (6 + it / 6), it % 6 - 2.5)))
		army.send_members(groups[side], _make.at(-15 * side, 0))
	var is_through = func(side):
		return Array(army.get_member_positions(groups[side])).all(func(at): return -side * at.x > 4 * metre)
	await until(func(): return groups.keys().all(is_through), 2400)


func test_one_that_holds_a_place_strikes_what_comes_and_does_not_follow_it():
	var raider = _army(-6, 1, {attack_damage = 0})
	var guard = _army(0, 1)
	_at_war(raider, guard)
	guard.send_members(guard.get_member_ids(), _make.at(0, 0))
	await until(func(): return raider.get_count() == 0)
	near(guard.get_member_position(guard.get_member_ids()[0]), _make.at(0, 0), 0.15)


func test_orders_to_too_many_places_are_refused_with_one_message():
	var army = _army(0, 258)
	var ids = army.get_member_ids()
	for index in ids.size():
		army.send_members([ids[index]], _make.at(index * 10, 0))
	expect_message("at most 256 areas")


## 3D only.
func test_fliers_keep_their_height_cross_low_walls_and_gaps_and_still_strike():
	level.get_child(-1).free()
	_make.ground(Rect2(-9, -50, 10, 100))
	_make.ground(Rect2(4, -50, 20, 100))
	_make.wall(Rect2(-3, -50, 0.3, 100), {}, 1.5)
	_make.wall(Rect2(12, -50, 0.3, 100), {}, 6.0)
	var target = _make.marker(9, 0)
	var bats = _army(-6, 1, {behavior = 0, fly_height = 3, height = 0.5, targets = [target]})
	var blows = record(bats.attacked)
	await until(func(): return blows.size() > 0)
	near(bats.get_member_position(bats.get_member_ids()[0]).y, 3, 0.05)
	target.position.x = 16
	await seconds(3)
	check(bats.get_member_position(bats.get_member_ids()[0]).x < 12)


## 3D only.
func test_a_flier_goes_straight_over_a_wall_to_its_enemy_and_can_be_struck_back():
	_make.wall(Rect2(-0.1, -15, 0.2, 30))
	var bat = _army(-6, 1, {fly_height = 5, max_health = 100})
	var guard = _army(2, 1, {speed = 0, max_health = 100})
	_at_war(bat, guard)
	await until(func(): return guard.get_member_health(guard.get_member_ids()[0]) < 100, 240)
	await until(func(): return bat.get_member_health(bat.get_member_ids()[0]) < 100, 120)
