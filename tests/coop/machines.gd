class_name Machines
extends Node
## A host and its clients in one tree. Each machine is a viewport with a world and a MultiplayerAPI of its own.

var host
var clients = []
var random_seed = 0
var _apis = {}
var _make_level
var _last_id = 1


## `make_level` gives a new copy of the level.
func _init(make_level):
	_make_level = make_level


func _ready():
	host = _add_machine(1)


func _exit_tree():
	for path in _apis:
		_apis[path].multiplayer_peer.peers.clear()
		get_tree().set_multiplayer(null, path)


func join():
	_last_id += 1
	var client = _add_machine(_last_id)
	clients.append(client)
	host.multiplayer.multiplayer_peer.link(client.multiplayer.multiplayer_peer)
	return client


func leave(client):
	var path = client.get_path()
	clients.erase(client)
	_apis.erase(path)
	client.multiplayer.multiplayer_peer.close()
	client.free()
	get_tree().set_multiplayer(null, path)


func change_level(machine):
	machine.get_node("Level").free()
	machine.add_child(Make.node(_make_level.call(), {name = "Level"}))


func bytes_to(client):
	return host.multiplayer.multiplayer_peer.bytes_to.get(client.multiplayer.get_unique_id(), 0)


func _add_machine(id):
	var machine = Make.node(SubViewport.new(), {name = "Machine%d" % id, own_world_3d = true})
	machine.add_to_group("spawn_viewers_ignored")
	add_child(machine)
	get_tree().set_multiplayer(_apis.get_or_add(machine.get_path(), SceneMultiplayer.new()), machine.get_path())
	machine.multiplayer.multiplayer_peer = LinePeer.new(id, random_seed)
	machine.add_child(Make.node(_make_level.call(), {name = "Level"}))
	return machine
