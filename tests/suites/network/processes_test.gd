extends TestCase
## A dedicated server with no camera, and three clients as processes of their own on loopback. On ENet, each is behind a
## relay with 100 ms of delay, jitter, 5% loss and reordering.

const SECONDS_OF_PATIENCE = 60

var _game
var _random = RandomNumberGenerator.new()


func setups():
	return ["alone-godot"]


func clean_up():
	if is_instance_valid(_game):
		_game.free()
	super()


## In real time, as the clients run.
func _play(frame_count, each_frame = func(): pass):
	for frame in frame_count:
		each_frame.call()
		OS.delay_msec(15)
		await frames()


func _eventually(condition):
	var deadline = Time.get_ticks_msec() + 1000 * SECONDS_OF_PATIENCE
	while not await condition.call() and Time.get_ticks_msec() < deadline:
		await _play(10)
	return check(Time.get_ticks_msec() < deadline, "it did not come about")


func _act():
	var ids = _game.crowd.get_member_ids()
	_game.crowd.add_member(Vector3(_random.randf_range(-30, 30), 0, _random.randf_range(-30, 30)))
	if ids.size() > 20:
		_game.crowd.damage(ids[_random.randi() % ids.size()], 1)


func _agrees(theirs):
	var ours = _game.state()
	for index in ours.ids.size():
		var place = theirs.ids.find(ours.ids[index])
		if place < 0 or theirs.healths[place] != ours.healths[index]:
			return false
		if theirs.positions[place].distance_to(ours.positions[index]) > 0.1:
			return false
	return theirs.ids.size() == ours.ids.size() and theirs.bullets == ours.bullets


func _all_agree():
	_game.answers.clear()
	_game.ask.rpc()
	await _eventually(func(): return _game.answers.size() == _game.multiplayer.get_peers().size())
	for theirs in _game.answers.values():
		equal(theirs.errors, [])
	return _game.answers.values().all(_agrees)


func _share(options):
	_game = CoopGame.new()
	get_tree().root.add_child(_game)
	var port = _game.host("--websocket" in options)
	_game.multiplayer.peer_connected.connect(func(id): _game.put_player(id, Vector3(id % 10, 0, 0)))
	range(2).map(func(_index): _game.start_client(port, options))
	await _eventually(func(): return _game.players.size() == 2)
	await _play(30, _act)
	_game.crowd.process_mode = PROCESS_MODE_DISABLED
	await _eventually(_all_agree)
	var early = _game.players.keys()
	_game.crowd.process_mode = PROCESS_MODE_INHERIT
	await _play(2)
	var first_death = _game.deaths.size()
	_game.start_client(port, options)
	range(20).map(func(index): _game.gun.set_projectile_lifetime(_game.gun.fire(Vector3.UP * index, Vector3.ZERO), 999))
	await _play(200, _act)
	await _eventually(func(): return _game.players.size() == 3)
	_game.crowd.behavior = SpawnBudgetCrowd.BEHAVIOR_MANUAL
	await _eventually(_all_agree)
	check(_game.deaths.size() > first_death + 20 and _game.crowd.get_count() > 100)
	for id in early:
		var heard = _game.answers[id].deaths
		check_all(_game.deaths.slice(first_death), func(death): return heard.count(death) == 1)


func test_three_clients_follow_a_dedicated_server_over_enet_on_a_bad_line():
	if not (lacks("pc") or is_too_slow()):
		await _share([])


func test_three_clients_follow_over_websocket():
	if not (lacks("pc") or is_too_slow()):
		await _share(["--websocket"])
