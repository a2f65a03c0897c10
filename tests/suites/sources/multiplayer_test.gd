extends TestCase
## A real ENet host and clients on loopback, each in a branch of the tree with a MultiplayerAPI of its own.

const UNIT = "res://fixtures/synchronized_unit.tscn"

var _host_peer = ENetMultiplayerPeer.new()
var _branches = []


func clean_up():
	for branch in _branches:
		var path = branch.get_path()
		var peer = branch.multiplayer.multiplayer_peer
		branch.free()
		peer.close()
		get_tree().set_multiplayer(null, path)
	super()


func _machine(peer):
	var branch = add(Make.node(Node3D.new(), {name = "Machine%d" % _branches.size()}))
	_branches.push_front(branch)
	get_tree().set_multiplayer(SceneMultiplayer.new(), branch.get_path())
	branch.multiplayer.multiplayer_peer = peer
	var units = Make.node(Node3D.new(), {name = "Units"})
	var spawner = Make.node(MultiplayerSpawner.new(), {name = "Spawner", spawn_path = ^"../Units"})
	spawner.add_spawnable_scene(UNIT)
	var source = Make.source(load(UNIT), {name = "Source", max_alive = 5, spawn_parent = units})
	return Make.node(branch, {}, [units, spawner, source])


func _host():
	_host_peer.set_bind_ip("127.0.0.1")
	equal(_host_peer.create_server(0), OK)
	return _machine(_host_peer)


func _client():
	var peer = ENetMultiplayerPeer.new()
	equal(peer.create_client("127.0.0.1", _host_peer.host.get_local_port()), OK)
	return _machine(peer)


func _units(machine):
	var units = machine.get_node("Units").get_children().map(func(it): return str(it.name, it.position))
	units.sort()
	return units


func _agree(host, clients, count):
	var all_agree = func():
		OS.delay_msec(2)
		return _units(host).size() == count and clients.all(func(it): return _units(it) == _units(host))
	await until(all_agree, 3000)


func test_clients_follow_the_host_and_a_late_joiner_catches_up():
	var viewer = add(Make.viewer())
	var hooks = []
	Bus.event.connect(
		func(node, what): hooks.append_array([node.is_multiplayer_authority()] if what == "spawned_hook" else [])
	)
	var host = _host()
	var early = _client()
	await _agree(host, [early], 5)
	var source = host.get_node("Source")
	source.max_alive = 4
	source.get_instances().slice(0, 3).map(SpawnBudget.release)
	await _agree(host, [early], 4)
	var late = _client()
	await _agree(host, [early, late], 4)
	contains(late.get_node("Source").get_blocker(), "not its multiplayer authority")
	viewer.position.x = 500
	await _agree(host, [early, late], 0)
	equal([gained("pool_hits"), SpawnBudget.get_stats().parked, gained("freed_by_game")], [0, 0, 0])
	equal(hooks, range(7).map(func(_index): return true))


func test_unloading_a_replicated_parent_is_no_kill():
	add(Make.viewer())
	var host = _host()
	await _agree(host, [], 5)
	var despawned = record(SpawnBudget.despawned)
	host.get_node("Units").free()
	equal(despawned.map(func(it): return it[2]), range(5).map(func(_index): return SpawnBudget.REASON_UNLOADED))


func test_offline_a_synchronized_scene_is_pooled_like_any_other():
	SpawnBudget.release(SpawnBudget.spawn_now(load(UNIT), Transform3D()))
	await frames()
	equal(SpawnBudget.get_stats().parked, 1)


func test_a_source_that_is_not_authority_only_runs_on_a_client():
	add(Make.viewer())
	var source = add(Make.source(Make.plain_scene(), {max_alive = 1}))
	source.set_multiplayer_authority(2)
	await frames(5)
	equal(source.get_live_count(), 0)
	source.authority_only = false
	await frames(3)
	equal(source.get_live_count(), 1)
