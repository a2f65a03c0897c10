extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0


func _at(x, z):
	return Vector2(x, z) * metre if level is Node2D else Vector3(x, 0, z)


func _crowd(properties = {}):
	var plain = {speed_variation = 0, random_seed = 1, use_navigation = false, radius = 0.4 * metre}
	return add(Make.node(SpawnBudgetCrowd.new(), properties.merged(plain)))


func setups():
	return BOTH_ENGINES


func _source(crowd, properties = {}):
	return Make.source(null, properties.merged({entries = [], target_crowd = crowd, scatter_radius = 20 * metre}))


func test_a_source_fills_past_the_ceiling_counts_kills_and_empties_by_its_rings():
	var viewer = add(Make.viewer())
	var crowd = _crowd({behavior = 3})
	SpawnBudget.max_population = 5
	var source = add(_source(crowd, {max_alive = 500, respawn_delay = -1}))
	var heard = [record(source.spawned), record(SpawnBudget.spawned), record(source.despawned)]
	await until(func(): return crowd.get_count() == 500)
	equal([source.get_live_count(), SpawnBudget.get_population(), source.get_warnings().size()], [500, 0, 0])
	var kills = crowd.damage_in_radius(_at(0, 0), 10 * metre, 1)
	await frames(10)
	equal([crowd.get_count(), source.get_killed_slot_count()], [500 - kills, kills])
	viewer.position = _at(500, 0)
	await until(func(): return crowd.get_count() == 0, 10)
	viewer.position = _at(0, 0)
	await until(func(): return crowd.get_count() == 500 - kills)
	var wiped_out = record(source.all_instances_killed)
	crowd.damage_in_radius(_at(0, 0), INF, 1)
	equal([heard, wiped_out.size()], [[[], [], []], 1])


func test_a_full_or_missing_crowd_is_named():
	add(Make.viewer())
	var crowd = _crowd({capacity = 3})
	var source = add(_source(crowd))
	await frames(10)
	contains(source.get_blocker(), "target_crowd is full")
	contains(source.get_warnings()[0], "holds only 3")
	crowd.free()
	await seconds(1.2)
	contains(source.get_blocker(), "not in the tree")
	equal(source.get_live_count(), 0)


func test_a_director_ramps_saves_and_clears_a_horde():
	add(Make.viewer())
	var crowd = _crowd({behavior = 3})
	var rules = {mode = 3, total_limit = 3000, initial_batch = 3000, max_alive = 0}
	var director = add(Make.node(SpawnBudgetDirector.new(), rules, [_source(crowd)]))
	await until(func(): return crowd.get_count() == 3000)
	var kills = crowd.damage_in_radius(_at(0, 0), 10 * metre, 1)
	var saved = director.save_state()
	director.reset()
	await until(func(): return crowd.get_count() == 0, 10)
	director.load_state(saved)
	await until(func(): return crowd.get_count() == 3000 - kills)
	await frames(10)
	equal(crowd.damage_in_radius(_at(0, 0), INF, 1), 3000 - kills)
	await until(director.is_cleared, 5)


func test_a_director_brings_stragglers_along():
	var viewer = add(Make.viewer())
	var crowd = _crowd({behavior = 3})
	var source = _source(crowd)
	viewer.add_child(source)
	var rules = {mode = 2, max_alive = 200, initial_batch = 200, recycle_enabled = true, recycle_distance = 40 * metre}
	add(Make.node(SpawnBudgetDirector.new(), rules.merged({sources = [source]})))
	await until(func(): return crowd.get_count() == 200)
	var ids = crowd.get_members_in_radius(_at(0, 0), INF)
	viewer.position = _at(300, 0)
	await until(func(): return crowd.get_members_in_radius(viewer.position, 25 * metre) == ids, 120)


func test_projectiles_pierce_members_in_order_and_stop_at_a_wall():
	var crowd = _crowd({behavior = 3, collision_layer = 2})
	var ids = crowd.add_members([9, 3, 6, 20].map(func(x): return _at(x, 0)))
	var wall = add(Make.block(Vector3(1, 9, 9), _at(12, 0)))
	await frames(2)
	for mask in [3, 1]:
		var gun = add(Make.node(SweptProjectiles.new(), {pierce_count = 3, collision_mask = mask}))
		var hits = record(gun.hit)
		gun.fire(_at(0, 0) + Vector3.UP * 0.1, _at(900, 0))
		await frames(4)
		var seen = hits.map(func(it): return [it[0].collider, it[0].member])
		equal(seen, [[crowd, ids[1]], [crowd, ids[2]], [crowd, ids[0]], [wall, 0]].slice(0 if mask == 3 else 3))
		near(hits[0][0].position.x, (2.6 if mask == 3 else 11.5) * metre, 0.03)


func test_a_promoted_member_with_a_collider_is_hit_once():
	add(Make.viewer())
	var crowd = _crowd({behavior = 3, scene = Make.scene(Make.solid(StaticBody3D.new()))})
	var id = crowd.add_member(_at(5, 0))
	await frames(10)
	var gun = add(Make.node(SweptProjectiles.new(), {pierce_count = 3}))
	var hits = record(gun.hit)
	gun.fire(_at(0, 0) + Vector3.UP * 0.1, _at(900, 0))
	await frames(3)
	equal(hits.map(func(it): return crowd.get_member_of(it[0].collider)), [id])
