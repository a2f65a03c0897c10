extends ScriptedPlayer
## Hosts on loopback, has a guest join in a world of its own, throws fire with both, and saves and loads on the way.

const KEEP_DOOR: Vector3 = Vector3(0.0, 0.0, -28.0)
const JOINS_AT: int = 300
const SAVES_AT: int = 2400
const LOADS_AT: int = 2700

var _guest: SiegeGame
var _left_at_save: int = 0
var _kinds_killed: Dictionary[StringName, bool] = {}
var _deaths_seen_by_guest: int = 0

@onready var _game: SiegeGame = get_parent()


func play() -> void:
	match ticks:
		1:
			_game.save_file = "user://scripted_siege.cfg"
			for crowd: SpawnBudgetCrowd in _game.attackers + [_game.guards]:
				crowd.died.connect(_note_kill.bind(crowd.name).unbind(2))
			tap(KEY_C)
		JOINS_AT:
			_host_and_join()
		SAVES_AT:
			_left_at_save = _game.attackers_left
			tap(KEY_K)
		LOADS_AT:
			expect(_game.attackers_left < _left_at_save - 30, "the fight would go on after the save")
			tap(KEY_L)
		LOADS_AT + 30:
			expect(absi(_game.attackers_left - _left_at_save) < 30, "a load would bring the fight back")
	_throw_in(_game)
	if _guest:
		_throw_in(_guest)


func report() -> String:
	expect(_game.gate_health <= 0.0 and _guest.gate_health <= 0.0, "the gate would break, for the guest too")
	expect(_kinds_killed.size() == 7, "some of each kind would fall")
	expect(_deaths_seen_by_guest > 1500, "the guest would see them fall")
	expect(_game.get_node(^"Captains").get_child_count() == 2, "the guest would have a captain")
	return "the keep has %d left, and the guest saw %d fall" % [_game.keep_health, _deaths_seen_by_guest]


func _host_and_join() -> void:
	var lobby: SiegeLobby = _game.get_node(^"Scoreboard/Lobby")
	lobby.bind_address = "127.0.0.1"
	lobby.port = 0
	lobby.host()
	var machine: SubViewport = SubViewport.new()
	machine.own_world_3d = true
	get_tree().root.add_child(machine)
	get_tree().set_multiplayer(SceneMultiplayer.new(), machine.get_path())
	var level: PackedScene = load(_game.scene_file_path)
	_guest = level.instantiate()
	machine.add_child(_guest)
	for crowd: SpawnBudgetCrowd in _guest.attackers:
		crowd.died.connect(_count_deaths.unbind(1))
	var server: ENetMultiplayerPeer = multiplayer.multiplayer_peer
	lobby = _guest.get_node(^"Scoreboard/Lobby")
	lobby.port = server.host.get_local_port()
	lobby.join()


func _throw_in(game: SiegeGame) -> void:
	var captain: SiegeCaptain = game.get_node_or_null("Captains/%d" % game.multiplayer.get_unique_id())
	if not captain:
		return
	# Once the gate is down, the host goes for the warlord.
	var prey: Array[Node] = game.attackers.duplicate()
	if game == _game and game.gate_health <= 0.0:
		prey.push_front(game.warlord)
	for crowd: SpawnBudgetCrowd in prey:
		var member: int = crowd.get_nearest_member(KEEP_DOOR, 70.0)
		if member and crowd.fly_height == 0.0:
			captain.throw_at(crowd.get_member_position(member) + Vector3(sin(ticks), 0.0, 1.0))
			return


func _note_kill(kind: StringName) -> void:
	_kinds_killed[kind] = true


func _count_deaths(ids: PackedInt64Array) -> void:
	_deaths_seen_by_guest += ids.size()
