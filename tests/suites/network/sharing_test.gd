extends TestCase
## Runs in 2D too. A host and its clients in one process, on a line with 100 ms of delay, jitter, loss and reordering.

const PIXELS_PER_METRE = 32.0
const SPIRAL = preload("res://addons/spawn_budget/patterns/spiral.tres")
const AIMED = preload("res://addons/spawn_budget/patterns/aimed_fan.tres")
const FIREWORK = preload("res://addons/spawn_budget/patterns/firework.tres")

var _all
var _random = RandomNumberGenerator.new()
var _unit
var _crate


func open_level():
	super()
	lift_budget()
	var config = SceneReplicationConfig.new()
	config.add_property(^".:position")
	var unit = Make.solid(Make.script("extends CharacterBody3D\nvar health = 1.0").new())
	_unit = _saved(
		"unit", Make.node(unit, {}, [Make.node(MultiplayerSynchronizer.new(), {replication_config = config})])
	)
	_crate = _saved("crate", Make.node(Node3D.new(), {}, [Make.node(Node3D.new(), {name = "Lid"})]))


func _saved(name, root):
	var path = "user://%s_%d.tscn" % [name, metre]
	ResourceSaver.save(Make.scene(root), path)
	return ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_REPLACE)


func _shared(node, properties = {}):
	var synchronizer = Make.node(SpawnBudgetSynchronizer.new(), {name = "Synchronizer", interest_distance = 30 * metre})
	return Make.node(node, properties, [synchronizer])


func _make_level():
	var units = Make.node(Node3D.new(), {name = "Units"})
	var spawner = Make.node(MultiplayerSpawner.new(), {name = "Spawner", spawn_path = ^"../Units"})
	spawner.add_spawnable_scene(_unit.resource_path)
	var rules = {name = "Crowd", behavior = 3, max_health = 3, spawn_parent = units, promote_distance = 6 * metre}
	var crowd = _shared(SpawnBudgetCrowd.new(), rules)
	crowd.add_child(Make.node(SpawnBudgetMemory.new(), {key = "crowd%d" % crowd.get_instance_id()}))
	var gun = _shared(SweptProjectiles.new(), {name = "Gun", capacity = 20000})
	var emitter = _shared(SweptProjectileEmitter.new(), {name = "Emitter", projectiles = gun, pattern = SPIRAL})
	var rings = {name = "Streamer", ring_spawn_in = 20 * metre, ring_despawn = 25 * metre}
	var streamer = _shared(SpawnBudgetStreamer.new(), rings.merged({addable_scenes = [_crate.resource_path]}))
	for index in 4:
		var thing = (_unit if index == 3 else _crate).instantiate()
		streamer.add_child(Make.node(thing, {name = "Thing%d" % index, position = Vector3(100 + 3 * index, 0, 0)}))
	return Make.node(Node3D.new(), {}, [units, spawner, crowd, gun, emitter, streamer])


func _begin(client_count = 1):
	_all = add(Machines.new(_make_level))
	range(client_count).map(func(_index): _all.join())
	await frames(40)
	return _all.clients[0] if client_count > 0 else null


func _of(machine, name):
	return machine.get_node("Level/" + name)


## The client's player, on its own machine and on the host.
func _put_player(client, position):
	var id = client.multiplayer.get_unique_id()
	for machine in [_all.host, client]:
		if not machine.has_node("Player%d" % id):
			machine.add_child(Make.node(Make.viewer(), {name = "Player%d" % id}))
			machine.get_node("Player%d" % id).set_multiplayer_authority(id)
		machine.get_node("Player%d" % id).position = position


func _anywhere(reach):
	var across = Vector3.UP if metre > 1 else Vector3(0, 0, 1)
	return Vector3.RIGHT * _random.randf_range(-reach, reach) + across * _random.randf_range(-reach, reach)


func _bullets(machine):
	var gun = _of(machine, "Gun")
	return Array(gun.get_projectile_ids()).map(gun.get_projectile_position)


## Freezes the host's, and the client's a little later. Each of the host's is then that near to one of the client's.
func _check_bullets(client, tolerance, least_count):
	var theirs = []
	for frame in 24:
		theirs.append(_bullets(client))
		if frame == 0:
			_all.set_meta("ours", _bullets(_all.host))
		await frames()
	var ours = _all.get_meta("ours")
	var gap_to = func(others):
		var nearest = func(at): return others.reduce(func(least, other): return minf(least, at.distance_to(other)), INF)
		return ours.slice(0, 60).map(nearest).max() if others.size() >= ours.size() * 0.9 else INF
	check(ours.size() >= least_count, "%d in flight" % ours.size())
	near(theirs.map(gap_to).min(), 0, tolerance)


func test_a_peer_shows_the_same_members_moving_smoothly_and_can_aim_at_them():
	var client = await _begin()
	var crowd = _of(_all.host, "Crowd")
	var shown = _of(client, "Crowd")
	var id = crowd.add_member(Vector3.RIGHT * 5)
	var heard = [record(shown.damaged), record(shown.died)]
	await frames(40)
	var longest_step = 0
	for frame in 120:
		if frame % 30 == 0:
			crowd.set_member_velocity(id, Vector3.RIGHT * [3, -3, 2, 0][frame / 30])
		var before = shown.get_member_position(id)
		await frames()
		longest_step = maxf(longest_step, before.distance_to(shown.get_member_position(id)))
	check(longest_step > 0.04 * metre and longest_step < 0.13 * metre, str(longest_step))
	crowd.damage(id, 1)
	crowd.apply_effect([id], Make.node(SpawnBudgetCrowdEffect.new(), {color = Color.BLUE, duration = 9}))
	await seconds(1)
	near(shown.get_member_position(id), crowd.get_member_position(id), 0.05)
	equal([shown.get_member_health(id), shown.get_member_color(id)], [2.0, Color.BLUE])
	equal(shown.get_nearest_member(Vector3.ZERO, 99 * metre), id)
	crowd.damage(id, 2)
	await seconds(1)
	equal([heard[0].map(func(it): return it[1][0]), heard[1].size(), shown.get_count()], [[1.0, 2.0], 1, 0])


func test_a_call_that_would_change_the_real_thing_does_nothing_on_a_peer_and_says_so_once():
	var client = await _begin()
	var id = _of(_all.host, "Crowd").add_member(Vector3.ZERO)
	_of(_all.host, "Gun").fire(Vector3.UP * 9, Vector3.ZERO)
	await seconds(1)
	var shown = _of(client, "Crowd")
	var gun = _of(client, "Gun")
	for turn in 2:
		shown.damage(id, 9)
		shown.clear()
		equal([shown.add_member(Vector3.ZERO), gun.cancel(gun.get_projectile_ids()[0])], [0, false])
		_of(client, "Emitter").play()
		equal(_of(client, "Streamer").add_record(_crate.resource_path, Transform3D()), 0)
	var own = gun.fire(Vector3.LEFT, Vector3.RIGHT * 10)
	gun.damage = 9
	var hits = record(gun.hit)
	gun.fire(Vector3.LEFT, Vector3.RIGHT * 10)
	check(gun.cancel(own))
	await seconds(1)
	equal(
		[shown.get_member_health(id), hits.size(), gun.get_count(), _of(_all.host, "Gun").get_count()], [3.0, 1, 1, 1]
	)
	equal(errors.take("only its multiplayer authority").size(), 4)


func test_a_promoted_member_is_its_replicated_node_and_is_drawn_again_after():
	var client = await _begin()
	var crowd = _of(_all.host, "Crowd")
	var shown = _of(client, "Crowd")
	var heard = [record(shown.promoted), record(shown.demoted)]
	crowd.scene = _unit
	var id = crowd.add_member(Vector3.RIGHT * 3)
	_put_player(client, Vector3.ZERO)
	await seconds(1.5)
	equal([heard[0], shown.get_member_instance(id)], [[[id, _of(client, "Units").get_child(0)]], heard[0][0][1]])
	equal([shown.get_member_of(heard[0][0][1]), shown.get_promoted_count()], [id, 1])
	_put_player(client, Vector3.LEFT * 15)
	await seconds(1.5)
	equal([heard[1], shown.get_promoted_count(), shown.has_member(id)], [[[id]], 0, true])


func test_projectiles_fly_on_a_peer_and_end_by_the_authoritys_hits_and_cancels():
	var client = await _begin()
	var gun = Make.node(_of(_all.host, "Gun"), {turn_rate = 0.3, bounce_count = 1, lifetime = 20})
	_all.host.add_child(Make.block(Vector3(1, 40, 40), Vector3(6, 0, 0)))
	var hits = record(_of(client, "Gun").hit)
	var ids = range(30).map(func(_index): return gun.fire(Vector3.ZERO, _anywhere(4)))
	gun.set_projectile_color(ids[0], Color.RED)
	await seconds(3)
	ids.slice(20).map(gun.cancel)
	await seconds(1)
	await _check_bullets(client, 0.25, 15)
	var late = _all.join()
	await seconds(1.5)
	await _check_bullets(late, 0.25, 10)
	equal([hits, _of(late, "Gun").get_count()], [[], gun.get_count()])
	equal(_of(late, "Gun").get_projectile_color(_of(late, "Gun").get_projectile_ids()[0]), Color.RED)
	gun.clear()
	await seconds(1)
	equal([_bullets(client), _bullets(late)], [[], []])


func test_an_emitter_sends_no_bullets_and_a_peer_has_the_same_ones():
	var client = await _begin()
	var emitter = _of(_all.host, "Emitter")
	var target = Node3D.new()
	_all.host.add_child(target)
	emitter.target = target
	var trail = Make.node(FIREWORK.duplicate(), {child_when = SweptProjectilePattern.WHEN_TIMER, child_after = 0.4})
	trail.take_over_path("res://trail.tres")
	for pattern in [SPIRAL, FIREWORK, AIMED, trail]:
		var bytes_before = _all.bytes_to(client)
		emitter.pattern = pattern
		emitter.play()
		for frame in 150:
			target.position = Vector3(9, sin(frame / 20.0) * 5, 0)
			await frames()
		await _check_bullets(client, 0.05, 30)
		check(_all.bytes_to(client) - bytes_before < 600, "%d bytes" % (_all.bytes_to(client) - bytes_before))
		var late = _all.join()
		await seconds(1)
		await _check_bullets(late, 0.15, 30)
		_all.leave(late)
		emitter.stop()
		await seconds(0.5)
		_of(_all.host, "Gun").clear()
		await seconds(1)
		equal([_bullets(client), _of(client, "Emitter").is_playing()], [[], false])


func test_a_patterns_bullets_end_on_a_peer_where_they_hit_on_the_authority():
	var client = await _begin()
	_all.host.add_child(Make.block(Vector3(1, 40, 40), Vector3(3, 0, 0)))
	_of(_all.host, "Emitter").play()
	await seconds(2)
	_of(_all.host, "Emitter").stop()
	await seconds(1)
	equal(_bullets(client).filter(func(at): return at.x > 5 * metre), [])
	await _check_bullets(client, 0.05, 30)


func _things(machine):
	var things = _of(machine, "Streamer").get_children().filter(func(it): return it is Node3D)
	var described = things.map(
		func(it): return str(it.name, (it.position / metre).snappedf(0.1), it.has_node("Lid"), it.get_meta("gold", 0))
	)
	described.sort()
	return described


func test_what_is_killed_moved_or_dropped_is_so_for_all_and_a_far_peer_gets_no_error():
	var near_one = await _begin(2)
	var far_one = _all.clients[1]
	var streamer = _of(_all.host, "Streamer")
	_put_player(near_one, Vector3.RIGHT * 100)
	_put_player(far_one, Vector3.ZERO)
	await until(func(): return _things(_all.host).size() == 4 and _things(near_one).size() == 4, 3000)
	streamer.get_instance(^"Thing0").queue_free()
	streamer.get_instance(^"Thing1").position += Vector3.RIGHT
	streamer.get_instance(^"Thing2").get_node("Lid").queue_free()
	streamer.add_record(_crate.resource_path, Make.at(Vector3.RIGHT * 98), {"metadata/gold": 25})
	_of(near_one, "Streamer").get_instance(^"Thing1").queue_free()
	for turn in 2:
		for frame in 90:
			if streamer.get_instance(^"Thing3"):
				streamer.get_instance(^"Thing3").position += Vector3.LEFT * 0.01
			await frames()
		await seconds(1)
		equal([_things(near_one), _things(far_one)], [_things(_all.host), []])
		equal(_things(_all.host).size(), 4)
		_put_player(near_one, Vector3.ZERO)
		_put_player(far_one, Vector3.RIGHT * 100)
		near_one = far_one
		far_one = _all.clients[0]
		await seconds(1)


func test_only_the_authoritys_packets_count_and_another_version_is_told():
	var client = await _begin(2)
	var forger = _all.clients[1]
	forger.multiplayer.multiplayer_peer.link(client.multiplayer.multiplayer_peer)
	forger.multiplayer.multiplayer_peer.share_lost = 0
	var inbox = func(): return client.multiplayer.multiplayer_peer._inbox.filter(func(it): return it.from == 1)
	var id = _of(_all.host, "Crowd").add_member(Vector3.ZERO)
	await seconds(1)
	_all.host.multiplayer.multiplayer_peer.share_lost = 0
	_of(_all.host, "Crowd").damage(id, 9)
	await until(func(): return not inbox.call().is_empty())
	# The host's own word of the death, but from another peer.
	var death = inbox.call()[0]
	_all.host.multiplayer.multiplayer_peer.share_lost = 1
	client.multiplayer.multiplayer_peer._inbox.clear()
	var packet = death.bytes.slice(_start_of_packet(death.bytes))
	for junk in [packet, packet.slice(1), "text", 7]:
		forger.get_node("SpawnBudgetNetwork").rpc_id(client.multiplayer.get_unique_id(), "take", junk)
	await frames(15)
	check(_of(client, "Crowd").has_member(id))
	_all.host.multiplayer.multiplayer_peer.share_lost = 0
	var other_version = packet.slice(0, -4)
	other_version[0] += 1
	var checksum = other_version.compress(FileAccess.COMPRESSION_GZIP).slice(-8, -4)
	forger.get_node("SpawnBudgetNetwork").rpc_id(1, "take", other_version + checksum)
	await seconds(1)
	check(not _of(client, "Crowd").has_member(id))
	contains(expect_message("version of the protocol"), "Machine1")
	expect_message("its parent is of another class")


## In an RPC's bytes: where the rest ends with its own checksum.
func _start_of_packet(bytes):
	var has_its_checksum = func(start):
		return bytes.slice(start, -4).compress(FileAccess.COMPRESSION_GZIP).slice(-8, -4) == bytes.slice(-4)
	return range(20).filter(has_its_checksum)[0]


func test_offline_nothing_changes_and_a_wrong_parent_is_named():
	var crowd = add(_shared(SpawnBudgetCrowd.new()))
	crowd.damage(crowd.add_member(Vector3.ZERO), 0.5)
	var plain = SpawnBudgetSynchronizer.new()
	add(SweptProjectiles.new()).add_child(plain)
	await frames(5)
	equal([crowd.get_count(), plain.get_sent_bytes_per_second(), plain.interest_distance], [1, 0, 80 * metre])
	add(Make.node(SpawnBudgetSynchronizer.new(), {name = "Lost%d" % metre}))
	contains(expect_message("It shares nothing"), "Lost%d" % metre)


func _act(deaths):
	var crowd = _of(_all.host, "Crowd")
	var ids = Array(crowd.get_member_ids())
	var id = ids[_random.randi() % ids.size()] if ids else 0
	var client = _all.clients[_random.randi() % _all.clients.size()] if _all.clients else null
	var action = _random.randi() % 100
	if action < 35:
		crowd.add_member(_anywhere(40))
	elif action < 55:
		crowd.damage(id, [1, 3][_random.randi() % 2])
	elif action < 75:
		crowd.set_member_velocity(id, _anywhere(4))
	elif action < 82:
		crowd.set_member_color(id, Color(_random.randf(), 0, 1))
	elif action < 86:
		crowd.remove_member(id)
	elif action < 92 and client:
		_put_player(client, _anywhere(20))
	elif action < 94 and _all.clients.size() < 3:
		_listen(_all.join(), deaths)
	elif action == 94 and client:
		deaths.erase(client)
		_all.host.find_children("Player%d" % client.multiplayer.get_unique_id(), "", false, false).map(
			func(it): it.free()
		)
		_all.leave(client)
	elif action == 95:
		SpawnBudget.load_world(SpawnBudget.save_world())
	elif action == 96 and client and crowd.scene == null:
		_all.change_level(client)
		_listen(client, deaths)
	elif action == 97 and crowd.scene == null and _random.randi() % 4 == 0:
		_all.change_level(_all.host)
		_listen(_all.host, deaths)


## `deaths` gets, for each machine, those that it has heard of.
func _listen(machine, deaths):
	var heard = deaths.get_or_add(machine, [])
	_of(machine, "Crowd").died.connect(func(ids, _positions): heard.append_array(ids))


func _check_agreement(client, what):
	var crowd = _of(_all.host, "Crowd")
	var shown = _of(client, "Crowd")
	var player = client.get_node_or_null("Player%d" % client.multiplayer.get_unique_id())
	for id in crowd.get_members_in_radius(player.position, 29.9 * metre) if player else crowd.get_member_ids():
		var describe = func(it): return [it.has_member(id), it.get_member_health(id), it.get_member_color(id)]
		equal(describe.call(shown), describe.call(crowd), what)
		near(shown.get_member_position(id), crowd.get_member_position(id), 0.1, what)
		equal(shown.get_member_instance(id) != null, crowd.get_member_instance(id) != null, what)
	equal(Array(shown.get_member_ids()).filter(func(id): return not crowd.has_member(id)), [], what)


func test_after_any_run_and_a_second_of_quiet_each_peer_agrees_and_has_heard_of_each_death_once():
	for seed_number in Arguments.seeds(2, 8, 300):
		var what = "seed %d" % seed_number
		var deaths = {}
		_random.seed = seed_number
		_all = add(Make.node(Machines.new(_make_level), {random_seed = seed_number}))
		_of(_all.host, "Crowd").scene = _unit if seed_number % 2 else null
		_listen(_all.host, deaths)
		for frame in 300:
			_act(deaths)
			await frames()
		_listen(_all.join(), deaths)
		var crowd = _of(_all.host, "Crowd")
		Array(crowd.get_member_ids()).map(crowd.set_member_velocity.bind(Vector3.ZERO))
		await seconds(1.5)
		_all.clients.map(_check_agreement.bind(what))
		var known = _all.clients.map(func(client): return Array(_of(client, "Crowd").get_member_ids()))
		crowd.damage_many(crowd.get_member_ids(), 9)
		await seconds(1)
		for index in known.size():
			var heard = deaths[_all.clients[index]]
			check(known[index].all(heard.has), what)
			check(heard.all(func(id): return heard.count(id) == 1 and id in deaths[_all.host]), what)
		_all.free()
		SpawnBudget.forget_world()
