extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0

var _make: MakeLevel


func open_level():
	super()
	_make = MakeLevel.new(level)


func _effect(properties):
	return Make.node(SpawnBudgetCrowdEffect.new(), properties)


## Each walks along x at 2 m/s, well apart from the next.
func _walkers(count, properties = {}):
	var crowd = _make.crowd(properties.merged({behavior = 3, max_health = 10}))
	for index in count:
		crowd.set_member_velocity(crowd.add_member(_make.at(0, 3 * index)), _make.at(2, 0))
	return crowd


func _metres(crowd):
	return Array(crowd.get_member_positions(crowd.get_member_ids())).map(func(at): return snappedf(at.x / metre, 0.25))


func test_the_same_effect_restarts_and_different_ones_combine():
	var crowd = _walkers(4)
	var ids = crowd.get_member_ids()
	var slow = _effect({speed_scale = 0.5, duration = 2})
	crowd.apply_effect(ids.slice(1), slow)
	crowd.apply_effect(ids.slice(2, 3), slow.duplicate())
	await seconds(1)
	crowd.apply_effect(ids.slice(3), slow)
	await seconds(3)
	equal(_metres(crowd), [8.0, 6.0, 5.0, 5.0])


func test_colours_multiply_while_an_effect_lasts():
	var crowd = _walkers(1)
	var id = crowd.get_member_ids()[0]
	crowd.set_member_color(id, Color.YELLOW)
	crowd.apply_effect([id], _effect({color = Color.CYAN}))
	equal(crowd.get_member_color(id), Color.GREEN)
	await seconds(1.1)
	equal(crowd.get_member_color(id), Color.YELLOW)


func test_a_burn_deals_just_its_damage_and_can_kill():
	var crowd = _walkers(30)
	var ids = crowd.get_member_ids()
	var wounds = record(crowd.damaged)
	var deaths = record(crowd.died)
	equal(crowd.apply_effect_in_radius(_make.at(0, 0), INF, _effect({damage_per_second = 3, duration = 1.1})), 30)
	crowd.set_member_health(ids[0], 3.3)
	await seconds(2)
	check_all(Array(ids.slice(1)), func(id): return absf(crowd.get_member_health(id) - 6.7) < 0.001)
	equal(deaths.map(func(it): return it[0]), [ids.slice(0, 1)])
	near(
		wounds.reduce(func(sum, it): return sum + Array(it[1]).reduce(func(a, b): return a + b), 0) * metre,
		99 * metre,
		0.01
	)


func test_an_aura_that_applies_it_in_every_tick_burns_at_the_same_rate():
	var crowd = _walkers(1)
	var burn = _effect({damage_per_second = 2, duration = 0.1})
	for frame in 114:
		crowd.apply_effect(crowd.get_member_ids(), burn)
		await frames()
	await seconds(1)
	near(crowd.get_member_health(crowd.get_member_ids()[0]) * metre, 6 * metre, 0.1)


func test_a_frozen_one_neither_walks_nor_strikes_and_the_next_with_its_place_is_free():
	var crowd = _make.crowd({targets = [_make.marker(1, 0)]})
	var blows = record(crowd.attacked)
	crowd.apply_effect([crowd.add_member(_make.at(0, 0))], _effect({speed_scale = 0, duration = 9}))
	await seconds(2)
	equal(blows, [])
	crowd.clear()
	crowd.add_member(_make.at(-2, 0))
	await until(func(): return blows.size() > 0, 60)


func test_a_promoted_enemy_is_slowed_and_burnt_with_no_script_of_its_own():
	var script = (
		"extends Node3D\nvar health = 0.0\nfunc _physics_process(delta): position.x += %f * delta" % (2 * metre)
	)
	var crowd = _walkers(1, {scene = Make.scene(Make.script(script).new()), targets = [_make.marker(0, 0)]})
	await until(func(): return crowd.get_promoted_count() == 1)
	var enemy = crowd.get_member_instance(crowd.get_member_ids()[0])
	var start = enemy.position.x
	crowd.apply_effect(crowd.get_member_ids(), _effect({speed_scale = 0.25, damage_per_second = 2, duration = 2}))
	await seconds(3)
	near(enemy.position.x - start, 3 * metre, 0.1)
	near(enemy.health * metre, 6 * metre, 0.01)


func test_bad_input_gets_one_message_each_and_changes_nothing():
	var crowd = _walkers(1, {mesh = BoxMesh.new(), sprite_frames = MakeOnly2D.sprite_frames(1, 1)})
	var id = crowd.get_member_ids()[0]
	var effect = _effect({duration = -INF, damage_per_second = INF})
	for twice in 2:
		crowd.apply_effect([id], null)
		crowd.apply_effect([id, -1], effect)
		crowd.set_member_scale(id, 0)
		crowd.set_member_health(id, NAN)
		crowd.play_member_animation(id, &"dance")
		crowd.send_members([id], _make.at(NAN, 0))
	await seconds(1)
	["must not be null", "scale must be from", "a health must", '"dance"', "finite"].map(expect_message)
	equal([_metres(crowd), crowd.get_member_health(id), crowd.get_member_scale(id)], [[2.0], 10.0, 1.0])
