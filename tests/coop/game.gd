class_name CoopGame
extends Node3D
## One peer of a horde game in a process of its own. With `--port` it is a client, which the host's test has started.

const SPIRAL = preload("res://addons/spawn_budget/patterns/spiral.tres")

var crowd = Make.node(SpawnBudgetCrowd.new(), {name = "Crowd", max_health = 2, mesh = CapsuleMesh.new()})
var gun = Make.node(
	SweptProjectiles.new(), {name = "Gun", capacity = 20000, mesh = SphereMesh.new(), collision_mask = 0}
)
var emitter = Make.node(SweptProjectileEmitter.new(), {name = "Emitter", projectiles = gun, pattern = SPIRAL})
var deaths = []
## By peer: what it last answered.
var answers = {}
var players = {}
var _processes = []
var _relay
var _samples = []
var _is_sampling = false


func _ready():
	name = "CoopGame"
	for part in [crowd, gun, emitter]:
		add_child(Make.node(part, {}, [Make.node(SpawnBudgetSynchronizer.new(), {name = "Synchronizer"})]))
	crowd.died.connect(func(ids, _positions): deaths.append_array(ids))
	if Arguments.value("port"):
		_connect_to_the_host(int(Arguments.value("port")))


func _physics_process(_delta):
	if _is_sampling:
		var ids = crowd.get_member_ids()
		var stats = SpawnBudget.get_stats()
		var cost = stats.network_milliseconds + stats.crowd_milliseconds
		var bytes = _relay.bytes_down if _relay else 0
		_samples.append([Time.get_unix_time_from_system(), ids, crowd.get_member_positions(ids), cost, bytes])


func _exit_tree():
	_processes.filter(OS.is_process_running).map(OS.kill)
	multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()


## Returns the port.
func host(over_websocket = false):
	if not over_websocket:
		var peer = ENetMultiplayerPeer.new()
		peer.set_bind_ip("127.0.0.1")
		peer.create_server(0)
		multiplayer.multiplayer_peer = peer
		return peer.host.get_local_port()
	var socket = WebSocketMultiplayerPeer.new()
	var port = 20000 + OS.get_process_id() % 10000
	while socket.create_server(port, "127.0.0.1") != OK and port < 32000:
		port += 1
	multiplayer.multiplayer_peer = socket
	return port


func start_client(port, options = []):
	var arguments = ["--max-fps", "60", "--quit-after", "7200", "--audio-driver", "Dummy", "--quiet"]
	arguments += [] if "--picture" in options else ["--headless"]
	arguments += [] if OS.has_feature("template") else ["--path", ProjectSettings.globalize_path("res://")]
	arguments += ["--", "--run=res://coop/game.gd", "--port=%d" % port] + options
	_processes.append(OS.create_process(OS.get_executable_path(), arguments))


func put_player(id, position):
	if not id in players:
		players[id] = Make.viewer()
		players[id].set_multiplayer_authority(id)
		add_child(players[id])
	players[id].position = position


func state():
	var ids = crowd.get_member_ids()
	var healths = Array(ids).map(crowd.get_member_health)
	var positions = crowd.get_member_positions(ids)
	return {ids = ids, healths = healths, positions = positions, deaths = deaths, bullets = gun.get_count()}


func add_camera():
	var camera = Camera3D.new()
	[camera, Make.node(DirectionalLight3D.new(), {rotation = Vector3(-1, 0.5, 0)})].map(add_child)
	camera.look_at_from_position(Vector3(0, 22, 20), Vector3.ZERO)
	gun.mesh = Make.node(SphereMesh.new(), {radius = 0.2, height = 0.4, radial_segments = 8, rings = 4})
	crowd.mesh = Make.node(CapsuleMesh.new(), {radial_segments = 8, rings = 2})
	gun.material = Make.node(StandardMaterial3D.new(), {shading_mode = 0})
	SpawnBudget.overlay_visible = true


@rpc("reliable")
func ask():
	var errors = get_meta("errors").take("")
	answer.rpc_id(1, state().merged({errors = errors}))


@rpc("any_peer", "reliable")
func answer(what):
	answers[multiplayer.get_remote_sender_id()] = what


@rpc("reliable")
func save_samples(path):
	FileAccess.open(path, FileAccess.WRITE).store_var(_samples)
	answer.rpc_id(1, path)


@rpc("reliable", "call_local")
func save_picture(folder, at_time):
	while Time.get_unix_time_from_system() < at_time:
		await get_tree().process_frame
	var file = "co-op-host.png" if multiplayer.is_server() else "co-op-client.png"
	get_viewport().get_texture().get_image().save_png(folder.path_join(file))


func begin_sampling():
	_is_sampling = true
	return _samples


func _connect_to_the_host(port):
	var options = OS.get_cmdline_user_args()
	set_meta("errors", load("res://runner/error_log.gd").new())
	OS.add_logger(get_meta("errors"))
	if "--websocket" in options:
		var socket = WebSocketMultiplayerPeer.new()
		socket.create_client("ws://127.0.0.1:%d" % port)
		multiplayer.multiplayer_peer = socket
	else:
		_relay = Relay.new(port)
		add_child(_relay)
		var peer = ENetMultiplayerPeer.new()
		peer.create_client("127.0.0.1", _relay.port())
		multiplayer.multiplayer_peer = peer
	if "--picture" in options:
		add_camera()
	if "--sampling" in options:
		multiplayer.connected_to_server.connect(begin_sampling)
	multiplayer.server_disconnected.connect(get_tree().quit)
