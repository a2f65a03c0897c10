extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0

var _walker = Make.scene(Make.solid(CharacterBody3D.new()))
var _rigid = Make.scene(Make.solid(RigidBody3D.new()))


func setups():
	return BOTH_ENGINES + THREADED + RELEASE


func _zone(position = Vector3.ZERO):
	return add(Make.solid(Area3D.new(), Vector3.ONE * 4), position)


func _hit_at(position):
	return (await cast_ray(position + Vector3.UP * 3, position)).get("collider")


func _spawn(scene, position = Vector3.ZERO):
	return SpawnBudget.spawn_now(scene, Make.at(position))


func test_a_kill_zone_sees_ten_enters_and_ten_exits():
	var zone = _zone()
	var enters = record(zone.body_entered)
	var exits = []
	zone.body_entered.connect(SpawnBudget.release)
	zone.body_exited.connect(func(body): exits.append(body.is_in_group("enemies")))
	var root = Make.solid(CharacterBody3D.new())
	root.add_to_group("enemies", true)
	var scene = Make.scene(root)
	for life in 10:
		_spawn(scene)
		await frames(6)
	equal([enters.size(), exits.count(true), exits.size(), gained("new_allocations")], [10, 10, 10, 1])


func test_a_bullet_may_release_itself_in_its_own_body_entered():
	add(Make.block(Vector3.ONE, Vector3.DOWN * 0.8))
	var script = Make.script(
		"extends Area3D\nfunc _ready():\n\tbody_entered.connect(SpawnBudget.release.bind(self).unbind(1))"
	)
	var scene = Make.scene(Make.solid(script.new()))
	var rigid = add(_rigid.instantiate(), Vector3.ZERO)
	rigid.gravity_scale = 0
	for life in 3:
		var bullet = _spawn(scene)
		await until(func(): return not SpawnBudget.is_alive(bullet), 6)
		var query = Make.node(
			PhysicsPointQueryParameters3D.new(), {collide_with_areas = true, collide_with_bodies = false}
		)
		equal(await in_physics(func(): return level.get_world_3d().direct_space_state.intersect_point(query)), [])
		await frames(2)
	equal(gained("pool_hits"), 2)


func test_release_and_spawn_in_one_tick_inside_an_area_give_one_enter():
	var zone = _zone()
	var enters = record(zone.body_entered)
	var exits = record(zone.body_exited)
	var nodes = [_spawn(_walker)]
	for life in 4:
		await frames(4)
		await in_physics(func(): nodes.append(_spawn(_walker) if SpawnBudget.release(nodes[-1]) else null))
	await frames(4)
	equal([enters.size(), exits.size(), zone.get_overlapping_bodies()], [5, 4, [nodes[-1]]])


func test_reuse_as_soon_as_the_pool_allows_gives_an_exit_and_an_enter():
	var zone = _zone()
	var enters = record(zone.body_entered)
	var node = _spawn(_walker)
	for life in 4:
		await frames(4)
		SpawnBudget.release(node)
		while true:
			await frames()
			var next = _spawn(_walker, Vector3.ZERO)
			if next == node:
				break
			next.free()
	await frames(4)
	equal([enters.size(), zone.get_overlapping_bodies()], [5, [node]])


func test_one_that_died_in_lava_is_reused_far_away_without_touching_it():
	var lava = _zone()
	var on_the_way = record(_zone(Vector3(25, 0, 0)).body_entered)
	set_setting("pool/move_parked", false)
	var node = _spawn(_walker)
	await frames(4)
	SpawnBudget.release(node)
	await frames(4)
	var enters = record(lava.body_entered)
	equal(_spawn(_walker, Vector3(50, 0, 0)), node)
	equal([await _hit_at(Vector3.ZERO), await _hit_at(Vector3(50, 0, 0))], [null, node])
	await frames(4)
	equal([enters, on_the_way], [[], []])


func test_prewarming_and_spawning_elsewhere_touch_nothing_at_the_origin():
	var player = add(Make.solid(RigidBody3D.new(), Vector3.ONE, {gravity_scale = 0}))
	var trigger = _zone()
	await frames(3)
	var enters = record(trigger.body_entered)
	set_setting("pool/move_parked", false)
	await frames(2)
	SpawnBudget.prewarm(_walker, 50)
	await SpawnBudget.prewarm_finished
	await frames(3)
	for index in 100:
		_spawn(_walker, Vector3(20 + index * 2, 0, 0))
	await frames(5)
	equal([player.position, enters, gained("pool_hits")], [Vector3.ZERO, [], 50])


## 3D only.
func test_a_spinning_and_a_sleeping_body_come_back_falling_from_the_target():
	add(Make.ground(-0.5, 6))
	var spinning = _spawn(_rigid, Vector3(50, 0, 0))
	var sleeping = _spawn(_rigid)
	spinning.angular_velocity = Vector3(9, 9, 9)
	await until(func(): return sleeping.sleeping)
	[spinning, sleeping].map(SpawnBudget.release)
	await frames(4)
	var bodies = [
		_spawn(_rigid, Vector3(10, 30, 0)),
		_spawn(_rigid, Vector3(20, 30, 0)),
		add(_rigid.instantiate(), Vector3(30, 30, 0))
	]
	await frames(40)
	check(bodies[2].position.y < 29)
	for index in 2:
		near(bodies[index].position, Vector3(10 + index * 10, bodies[2].position.y, 0), 0.001)
		near(bodies[index].angular_velocity, Vector3.ZERO, 0.001)
	equal(gained("pool_hits"), 2)


func test_an_impulse_in_the_spawn_hook_gives_the_same_flight_new_or_reused():
	var script = Make.script(
		"extends RigidBody3D\nfunc _on_spawned_from_pool(_s, _p):\n\tapply_central_impulse(Vector3(5, 5, 0))"
	)
	var scene = Make.scene(Make.solid(script.new()))
	var landings = []
	for life in 3:
		var body = _spawn(scene)
		await frames(30)
		landings.append(body.position)
		SpawnBudget.release(body)
		await frames(4)
	check(landings[0].x > 2 * metre and gained("pool_hits") == 2)
	near(landings[1], landings[0], 0.001)
	near(landings[2], landings[0], 0.001)


## 3D only.
func test_a_hinge_holds_for_three_lives():
	for life in 3:
		var place = Vector3(life * 10, 5, 0)
		var pair = _spawn(load("res://zoo/jointed_pair.tscn"), place)
		await frames(25)
		near(pair.get_node("Arm").global_position.distance_to(place), 0.6, 0.03)
		check(pair.get_node("Arm").position.y < -0.3, "it swings")
		SpawnBudget.release(pair)
		await frames(4)
	equal(gained("pool_hits"), 2)


func test_a_reused_character_is_not_on_the_floor_however_it_was_parked():
	add(Make.ground(-0.5))
	for stop in [func(_node): pass, func(_node): get_tree().paused = true, func(_node): Engine.time_scale = 0]:
		var node = _spawn(_walker, Vector3(0, 0.05, 0))
		node.velocity = Vector3.DOWN * 10
		await in_physics(node.move_and_slide)
		check(node.is_on_floor())
		stop.call(node)
		await frames(2)
		SpawnBudget.release(node)
		await frames(2)
		get_tree().paused = false
		Engine.time_scale = 1
		await frames(4)
		equal(
			[_spawn(_walker, Vector3(0, 9, 0)), node.is_on_floor(), node.get_real_velocity().is_finite()],
			[node, false, true]
		)
		SpawnBudget.release(node)
		await frames(4)
	equal(gained("freed_by_game"), 0)


func test_a_reused_platform_drags_no_rider_along():
	var scene = Make.scene(Make.solid(AnimatableBody3D.new(), Vector3(4, 1, 4)))
	var platform = _spawn(scene)
	var rider = add(_rigid.instantiate(), Vector3(0, 1, 0))
	await frames(10)
	SpawnBudget.release(platform)
	await frames(3)
	equal(_spawn(scene, Vector3(40, 0, 0)), platform)
	await frames(3)
	near(rider.position.x, 0, 0.05)
	equal([platform.position, await _hit_at(Vector3(40, 0, 0))], [Vector3(40, 0, 0), platform])


func test_a_freed_area_and_a_parked_one_both_report_what_they_held():
	var script = (
		Make
		. script(
			"extends Area3D\nfunc _ready():\n\tbody_exited.connect(_left)\nfunc _left(body):\n\tbody.set_meta('slowed', false)"
		)
	)
	var player = add(_walker.instantiate())
	var cloud = _spawn(Make.scene(Make.solid(script.new())))
	await frames(4)
	SpawnBudget.release(cloud)
	await frames()
	check(player.has_meta("slowed"))


## 3D only.
func test_a_spawn_inside_a_physics_callback_may_restore_on_the_spot():
	var scene = load("res://zoo/pickup.tscn")
	var dust = Make.plain_scene()
	await analyse(scene)
	await analyse(dust)
	var pickup = _spawn(scene, Vector3(30, 0, 0))
	pickup.die()
	await frames(2)
	SpawnBudget.set_budget(-1, -1, 0.000001)
	range(200).map(func(_index): return _spawn(dust)).map(SpawnBudget.release)
	SpawnBudget.release(pickup)
	await frames(3)
	_zone().body_entered.connect(func(_body): _spawn(scene, Vector3(30, 0, 0)))
	add(_walker.instantiate())
	await frames(4)
	equal([SpawnBudget.is_alive(pickup), pickup.monitorable, pickup.get_node("Shape").disabled], [true, true, false])
