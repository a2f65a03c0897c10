extends TestCase

var _rooms = []
var _clients = []


func setups():
	return BOTH_ENGINES


func _corridor():
	for index in 8:
		_rooms.append(add(TickGroupVolume.new(), Vector3(index * 20, 0, 0)))
		_clients.append(add(Make.throttled(Node3D.new()), Vector3(index * 20, 0, 0)).get_node("Client"))


func _tiers(nodes):
	await frames(13)
	return nodes.map(func(it): return it.get_tier())


func test_the_players_room_runs_at_full_rate_its_neighbours_slower_and_the_rest_slowest():
	_corridor()
	var player = add(Make.viewer(Vector3(0, 0, 25)))
	equal(await _tiers(_rooms), range(8).map(func(_index): return -1))
	equal(await _tiers(_clients), [1, 1, 2, 2, 2, 2, 2, 2], "by distance, while outside them all")
	var changes = record(_rooms[0].tier_changed)
	for room in 8:
		player.position = Vector3(room * 20, 0, 0)
		var steps = range(8).map(func(index): return absi(index - room))
		equal([await _tiers(_clients), await _tiers(_rooms)], [steps, steps])
		equal(
			_clients.map(func(it): return it.get_interval()),
			steps.map(func(it): return [0.0, 0.05, 5 / 60.0][mini(it, 2)])
		)
	equal(changes, range(8).map(func(tier): return [tier]))
	add(Make.viewer(Vector3(20, 0, 0)))
	equal(await _tiers(_clients), [1, 0, 1, 2, 3, 2, 1, 0], "with two players")


func test_links_shapes_overlaps_and_moves():
	_corridor()
	add(Make.viewer())
	_rooms[7].neighbors = [_rooms[0], null]
	_rooms[3].link_siblings = false
	equal(await _tiers(_rooms), [0, 1, 2, 8, 4, 3, 2, 1])
	_rooms[1].shape = TickGroupVolume.SHAPE_SPHERE
	_rooms[1].position.x = 32
	equal((await _tiers(_clients))[2], 1, "the lowest tier wins")
	equal(_rooms.slice(1, 3).map(func(it): return it.get_client_count()), [1, 0])
	_rooms[7].size = Vector3(2, 10, 300)
	_rooms[7].rotation.y = PI / 2
	_rooms[5].free()
	SpawnBudget.debug_draw = true
	equal(await _tiers(_clients), range(8).map(func(_index): return 0))
