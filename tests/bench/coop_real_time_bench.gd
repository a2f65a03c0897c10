extends Benchmark
## 5,000 chasers and four players who walk in circles 40 m apart. Three are clients in processes of their own, over ENet
## and behind a relay with 100 ms of delay, jitter, 5% loss and reordering. The third joins late.

const COUNT = 5000
const CORNERS = [Vector3(-20, 0, -20), Vector3(20, 0, -20), Vector3(-20, 0, 20), Vector3(20, 0, 20)]

var _game
var _random = RandomNumberGenerator.new()
var _paths = {}


func open_level():
	super()
	Engine.max_fps = 60
	_game = CoopGame.new()
	get_tree().root.add_child(_game)
	_game.put_player(1, CORNERS[0])
	_game.multiplayer.peer_connected.connect(func(id): _game.put_player(id, CORNERS[_game.players.size()]))


func clean_up():
	_game.free()
	super()


func _walk(frame_count):
	for frame in frame_count:
		var angle = Engine.get_physics_frames() / 60.0 * 0.4
		for index in _game.players.size():
			_game.players.values()[index].position = CORNERS[index] + Vector3(cos(angle), 0, sin(angle)) * 10
		_paths[Time.get_unix_time_from_system()] = _game.players.values().map(func(player): return player.position)
		await get_tree().physics_frame


func _samples_of(id):
	var path = OS.get_temp_dir().path_join("spawn_budget_samples_%d" % id)
	_game.save_samples.rpc_id(id, path)
	while not id in _game.answers:
		await frames()
	var samples = FileAccess.open(path, FileAccess.READ).get_var()
	DirAccess.remove_absolute(path)
	return samples


## The index of the host's sample at that time.
func _at(ours, time):
	return mini(ours.bsearch_custom([time], func(a, b): return a[0] < b[0]), ours.size() - 1)


func _player_at(index, time):
	var players = _paths.values()[mini(_paths.keys().bsearch(time), _paths.size() - 1)]
	return players[mini(index, players.size() - 1)]


## For the members near the player: how far each is from where the host had it in the half second before, and its step.
func _errors_of(theirs, ours, player):
	var gaps = []
	var steps = []
	for index in range(theirs.size() - 360, theirs.size() - 90, 9):
		var sample = theirs[index]
		var now = _at(ours, sample[0])
		var centre = _player_at(player, sample[0])
		for place in range(sample[1].size()).filter(func(it): return sample[2][it].distance_to(centre) <= 15):
			var own_place = ours[now][1].bsearch(sample[1][place])
			var gap = INF
			for earlier in range(now - 30, now + 1):
				gap = minf(gap, ours[earlier][2][own_place].distance_to(sample[2][place]))
			gaps.append(gap)
			if theirs[index - 1][1] == sample[1]:
				steps.append(theirs[index - 1][2][place].distance_to(sample[2][place]))
	return [gaps, steps]


func _seconds_to_see_all(theirs, ours):
	for sample in theirs:
		var now = ours[_at(ours, sample[0])]
		var centre = _player_at(3, sample[0])
		var near_ones = range(COUNT).filter(func(it): return now[2][it].distance_to(centre) <= 30)
		if near_ones.size() <= sample[1].size() and near_ones.all(func(it): return _has(sample[1], now[1][it])):
			return sample[0] - theirs[0][0]
	return INF


func _has(ids, id):
	var place = ids.bsearch(id)
	return place < ids.size() and ids[place] == id


func bench_horde():
	var port = _game.host()
	range(2).map(func(_index): _game.start_client(port, ["--sampling"]))
	while _game.players.size() < 3:
		await frames()
	for index in COUNT:
		_game.crowd.add_member(Vector3(_random.randf_range(-70, 70), 0, _random.randf_range(-70, 70)))
	await _walk(420)
	var ours = _game.begin_sampling()
	_game.start_client(port, ["--sampling"])
	while _game.players.size() < 4:
		await _walk(1)
	var joined = ours.size()
	await _walk(180)
	var costs = [[], []]
	for frame in 420:
		await _walk(1)
		costs[0].append(SpawnBudget.get_stats().network_milliseconds)
		costs[1].append(SpawnBudget.get_stats().crowd_milliseconds)
	var all = []
	for id in _game.players.keys().slice(1):
		all.append(await _samples_of(id))
	_game.multiplayer.multiplayer_peer.close()
	_report_horde(all, ours, joined, costs)


func _report_horde(all, ours, joined, costs):
	var rates = all.map(func(it): return (it[-100][4] - it[-400][4]) / (it[-100][0] - it[-400][0]) / 1000)
	report_figure("5,000 chasers and four players: to each, on the wire", rates.max(), " KB/s", 32)
	var errors = range(3).map(func(index): return _errors_of(all[index], ours, index + 1))
	var gaps = errors[0][0] + errors[1][0] + errors[2][0]
	var steps = errors[0][1] + errors[1][1] + errors[2][1]
	var details = "about %d near each player" % (gaps.size() / 90)
	report_figure(
		"Members within 15 m, from the host's path: 95th percentile", percentile(gaps, 0.95), " m", 0.25, details
	)
	report_figure("Their longest step in one tick, where a walk is 0.05 m", steps.max(), " m", 0.25)
	var means = costs.map(func(it): return sum(it) / it.size())
	report_figure(
		"The host's cost for three clients, in the crowd's own", means[0] / means[1], "×", 1, "%.2f and %.2f ms" % means
	)
	report_figure("A late joiner sees all within 30 m after", _seconds_to_see_all(all[2], ours), " s", 1)
	for side in [["the host", ours.slice(joined)], ["the joiner", all[2]]]:
		var times = side[1].map(func(sample): return sample[3])
		details = "%.2f and %.2f ms" % [times.slice(0, 90).max(), median(times)]
		report_figure(
			"Its worst frame on %s, in medians" % side[0], times.slice(0, 90).max() / median(times), "×", 2, details
		)
