class_name SiegeLobby
extends HBoxContainer
## Hosts or joins, and gives each peer a captain. The synchronizers in the level share all the rest.

const CAPTAIN: PackedScene = preload("res://games/siege/captain.tscn")

@export var captains: Node3D
@export var port: int = 7350
## Where a host listens. `*` is on every address of this machine.
@export var bind_address: String = "*"

@onready var _address: LineEdit = $Address
@onready var _board: Scoreboard = get_parent()


func _ready() -> void:
	multiplayer.peer_connected.connect(_add_captain)
	multiplayer.peer_disconnected.connect(_remove_captain)
	multiplayer.connection_failed.connect(_go_on_alone.bind("No host has answered"), CONNECT_DEFERRED)
	multiplayer.server_disconnected.connect(_go_on_alone.bind("The host has left"))
	_add_captain(1)


func _exit_tree() -> void:
	multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()


func host() -> void:
	var peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
	peer.set_bind_ip(bind_address)
	if peer.create_server(port, 3) != OK:
		_board.announce("Port %d is taken" % port)
		return
	multiplayer.multiplayer_peer = peer
	hide()


func join() -> void:
	var peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
	if peer.create_client(_address.text.strip_edges(), port) != OK:
		_board.announce("That is no address")
		return
	_remove_captain(1)
	multiplayer.multiplayer_peer = peer
	hide()


func _add_captain(peer: int) -> void:
	if multiplayer.is_server():
		var captain: Node = CAPTAIN.instantiate()
		captain.name = str(peer)
		captains.add_child(captain)


func _remove_captain(peer: int) -> void:
	if multiplayer.is_server():
		captains.get_node(str(peer)).free()


func _go_on_alone(why: String) -> void:
	multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()
	for captain: Node in captains.get_children():
		captain.free()
	_add_captain(1)
	_board.announce(why)
	show()
