extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0
const HURTBOX = """extends StaticBody3D
var health = 0.0
func damage(amount):
	health -= amount
"""

var _make: MakeLevel


func setups():
	return BOTH_ENGINES


func open_level():
	super()
	_make = MakeLevel.new(level)


func _body_scene(root = StaticBody3D.new()):
	return Make.scene(
		Make.node(root, {}, [_make.create("CollisionShape", {shape = _make.ball(0.4), position = _make.at(0, 0, 1)})])
	)


func _collider_at(x):
	return (await cast_ray(_make.at(x, -3, 1), _make.at(x, 3, 1))).get("collider")


func test_the_nearest_members_have_bodies_that_follow_them_and_are_no_walls_to_them():
	var target = _make.marker(0, 0)
	var crowd = _make.crowd({targets = [target], body_scene = _body_scene(), max_bodies = 2, mesh = BoxMesh.new()})
	var ids = crowd.add_members([6, 9, 12].map(func(x): return _make.at(x, 0)))
	await seconds(1)
	var xs = Array(ids).map(func(id): return crowd.get_member_position(id).x / metre)
	near(xs[0] * metre, 3.1 * metre, 0.1)
	equal(
		[await _collider_at(xs[0]), await _collider_at(xs[1]), await _collider_at(xs[2])].map(crowd.get_member_of),
		[ids[0], ids[1], 0]
	)
	equal([crowd.get_promoted_count(), crowd.get_member_instance(ids[0])], [0, null])
	crowd.damage(ids[0], 1)
	await frames(8)
	equal(
		[
			SpawnBudget.get_population(),
			crowd.get_member_of(await _collider_at(crowd.get_member_position(ids[2]).x / metre))
		],
		[2, ids[2]]
	)
	crowd.body_scene = null
	await until(func(): return SpawnBudget.get_population() == 0, 10)
	equal(crowd.get_count(), 2)


func test_the_player_cannot_walk_through_them():
	var player = add(_make.solid("CharacterBody", _make.ball(0.4)), _make.at(0, 0, 1))
	var crowd = _make.crowd({targets = [player], behavior = 3, body_scene = _body_scene()})
	crowd.add_member(_make.at(3, 0))
	await frames(8)
	for frame in 60:
		await in_physics(func(): player.move_and_collide(_make.at(0.1, 0)))
	near(player.position.x, 2.2 * metre, 0.05)


func test_an_unedited_weapon_hurts_and_kills_a_member_through_its_body():
	add(Make.viewer())
	var crowd = _make.crowd({behavior = 3, body_scene = _body_scene(Make.script(HURTBOX).new()), max_health = 10})
	var ids = crowd.add_members([_make.at(3, 0), _make.at(6, 0)])
	var deaths = record(crowd.died)
	crowd.damage(ids[0], 1)
	await frames(8)
	var body = await _collider_at(3)
	body.damage(2)
	crowd.damage(ids[0], 3)
	equal([body.health, crowd.get_member_health(ids[0])], [4.0, 4.0])
	body.damage(4)
	(await _collider_at(6)).queue_free()
	await frames(4)
	equal([deaths.reduce(func(all, it): return all + Array(it[0]), []), SpawnBudget.get_population()], [Array(ids), 0])


func test_a_projectile_and_a_ray_name_the_member_once_and_not_its_body():
	add(Make.viewer())
	var crowd = _make.crowd({behavior = 3, body_scene = _body_scene(), radius = 0.3 * metre})
	var id = crowd.add_member(_make.at(5, 0))
	await frames(8)
	var gun = add(Make.node(SweptProjectiles.new(), {pierce_count = 3}))
	var hits = record(gun.hit)
	gun.fire(_make.at(0, 0, 1), _make.at(900, 0))
	await frames(3)
	equal(hits.map(func(it): return [it[0].collider, it[0].member]), [[crowd, id]])
	var hit = _make.cast_with_members(_make.ray(_make.at(0, 0, 1), _make.at(9, 0, 1)))
	equal([hit.collider, hit.member], [crowd, id])


func test_a_promoted_member_has_no_body_and_each_target_gets_its_share_of_both():
	var targets = [_make.marker(0, 0), _make.marker(0, 40)]
	var scenes = {scene = Make.plain_scene(), body_scene = _body_scene(), max_promoted = 4, max_bodies = 6}
	var crowd = _make.crowd(scenes.merged({behavior = 3, targets = targets}))
	var near_ones = Array(crowd.add_members(range(10).map(func(index): return _make.at(index + 1, 0))))
	var far_ones = Array(crowd.add_members(range(10).map(func(index): return _make.at(index + 9, 40))))
	await frames(30)
	var roles = func(id):
		var has_a_body = (
			_make.overlaps(_make.ball(0.1), _make.placed(crowd.get_member_position(id) + _make.at(0, 0, 1)), 1).size()
		)
		return "P".repeat(int(crowd.get_member_instance(id) != null)) + "B".repeat(has_a_body)
	equal([near_ones, far_ones].map(func(ids): return "".join(ids.map(roles))), ["PPBBB", "PPBBB"])
