extends TestCase
## Runs in 2D too. What a game does around its co-op: lobbies, pauses, saves, and going on alone.

const PIXELS_PER_METRE = 32.0
const SPIRAL = preload("res://addons/spawn_budget/patterns/spiral.tres")

var _all
var _crate
var _client


func open_level():
	super()
	lift_budget()
	var path = "user://loot_%d.tscn" % metre
	ResourceSaver.save(Make.scene(Node3D.new()), path)
	_crate = ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_REPLACE)


func _make_level():
	var gun = Make.node(SweptProjectiles.new(), {name = "Gun", lifetime = 60})
	var playing = {name = "Emitter", projectiles = gun, pattern = SPIRAL, autoplay = true}
	var streamer = Make.node(SpawnBudgetStreamer.new(), {name = "Streamer", addable_scenes = [_crate.resource_path]})
	var crowd = Make.node(SpawnBudgetCrowd.new(), {name = "Crowd", behavior = 3})
	var parts = [gun, Make.node(SweptProjectileEmitter.new(), playing), streamer, crowd]
	for part in [streamer, crowd]:
		part.add_child(Make.node(SpawnBudgetMemory.new(), {key = part.name + str(_all.get_child_count())}))
	parts.map(func(part): part.add_child(Make.node(SpawnBudgetSynchronizer.new(), {name = "Synchronizer"})))
	return Make.node(Node3D.new(), {}, parts + [Make.viewer()])


func _begin():
	_all = Machines.new(_make_level)
	add(_all)
	_client = _all.join()
	for machine in [_all.host, _client]:
		machine.multiplayer.multiplayer_peer.share_lost = 0
	await seconds(1)


func _of(machine, name):
	return machine.get_node("Level/" + name)


func _drop(machine, gold, member_count):
	_of(machine, "Streamer").add_record(_crate.resource_path, Transform3D(), {"metadata/gold": gold})
	range(member_count).map(func(index): _of(machine, "Crowd").add_member(Vector3.RIGHT * index))


func _world(machine):
	var things = _of(machine, "Streamer").get_children().filter(func(it): return it is Node3D)
	return [things.map(func(it): return it.get_meta("gold", 0)), _of(machine, "Crowd").get_count()]


func _set_peer(machine, peer):
	machine.multiplayer.multiplayer_peer = peer
	await seconds(1)


func test_a_guests_own_world_is_untouched_and_comes_back_when_it_goes_on_alone():
	await _begin()
	_drop(_all.host, 25, 7)
	await seconds(1)
	_client.multiplayer.multiplayer_peer.close()
	await seconds(1)
	await _set_peer(_client, OfflineMultiplayerPeer.new())
	equal([_world(_client), _of(_client, "Emitter").is_playing()], [[[], 0], true])
	_drop(_client, 1, 3)
	var line = LinePeer.new(3)
	await _set_peer(_client, line)
	_all.host.multiplayer.multiplayer_peer.link(line)
	await seconds(1)
	equal(_world(_client), [[25], 7])
	var saved = SpawnBudget.save_world()
	SpawnBudget.forget_world()
	await seconds(1)
	SpawnBudget.load_world(saved)
	await seconds(1)
	equal([_world(_client), SpawnBudget.get_unclaimed_memories()], [[[25], 7], PackedStringArray()])
	_all.change_level(_client)
	await seconds(1)
	equal(_world(_client), [[25], 7])
	await _set_peer(_client, OfflineMultiplayerPeer.new())
	equal(_world(_client), [[1], 3])
	_client.multiplayer.multiplayer_peer = line


## How far the first has flown, and how many have been fired.
func _progress(machine):
	var gun = _of(machine, "Gun")
	var ids = gun.get_projectile_ids()
	return [gun.get_projectile_position(ids[0]).length() / metre, ids.size()]


func test_projectiles_and_patterns_keep_the_authoritys_pace():
	await _begin()
	var lasting = Make.node(SPIRAL.duplicate(), {lifetime = 60})
	lasting.take_over_path("res://lasting.tres")
	_of(_all.host, "Gun").clear()
	_of(_all.host, "Emitter").pattern = lasting
	_of(_all.host, "Emitter").play()
	await seconds(1)
	for paused in [_all.host, _client, _of(_all.host, "Emitter")]:
		paused.process_mode = PROCESS_MODE_DISABLED
		await seconds(2)
		paused.process_mode = PROCESS_MODE_INHERIT
		await seconds(1)
		var progress = [_all.host, _client].map(_progress)
		check(absf(progress[0][0] - progress[1][0]) < 1 and absi(progress[0][1] - progress[1][1]) < 20, str(progress))


func test_what_was_spawned_under_a_spawner_before_hosting_reaches_a_client():
	var make_level = func():
		var spawner = Make.node(MultiplayerSpawner.new(), {name = "Spawner", spawn_path = ^"../Units"})
		spawner.add_spawnable_scene(_crate.resource_path)
		return Make.node(Node3D.new(), {}, [Make.node(Node3D.new(), {name = "Units"}), spawner])
	_all = add(Machines.new(make_level))
	var line = _all.host.multiplayer.multiplayer_peer
	_all.host.multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()
	_all.host.get_node("Level").add_child(Make.viewer())
	var source = Make.source(_crate, {max_alive = 2, spawn_parent = _of(_all.host, "Units")})
	_all.host.get_node("Level").add_child(source)
	await until(func(): return source.get_live_count() == 2)
	await _set_peer(_all.host, line)
	_client = _all.join()
	await seconds(1)
	equal(_of(_client, "Units").get_child_count(), 2)
