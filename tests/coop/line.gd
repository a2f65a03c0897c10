class_name LinePeer
extends MultiplayerPeerExtension
## A peer with no socket, whose packets are late and lost by the frame and by a seed, so that a run can be repeated.

var id
var peers = {}
var frames_of_delay = 6
var share_lost = 0.05
## What it has sent to each peer.
var bytes_to = {}
var _random = RandomNumberGenerator.new()
var _inbox = []
var _target = 0
var _mode = TRANSFER_MODE_RELIABLE
var _channel = 0
var _status = CONNECTION_CONNECTED


func _init(own_id, random_seed = 0):
	id = own_id
	_random.seed = hash([own_id, random_seed])


func link(other):
	for ends in [[self, other], [other, self]]:
		ends[0].peers[ends[1].id] = ends[1]
	for ends in [[self, other], [other, self]]:
		ends[0].peer_connected.emit(ends[1].id)


func _close():
	_status = CONNECTION_DISCONNECTED
	for other in peers.values():
		other.peers.erase(id)
		other._inbox = other._inbox.filter(func(it): return it.from != id)
		other.peer_disconnected.emit(id)
	peers.clear()


func _put_packet_script(buffer):
	for other in peers.values().filter(func(it): return _target == it.id or (_target <= 0 and _target != -it.id)):
		var is_reliable = _mode == TRANSFER_MODE_RELIABLE
		bytes_to[other.id] = bytes_to.get(other.id, 0) + buffer.size()
		if is_reliable or _random.randf() >= share_lost:
			var due = Engine.get_process_frames() + frames_of_delay + (0 if is_reliable else _random.randi_range(-2, 2))
			var place = other._inbox.bsearch_custom({due = due}, func(a, b): return a.due < b.due, false)
			other._inbox.insert(place, {due = due, from = id, bytes = buffer, mode = _mode, channel = _channel})
	return OK


func _get_available_packet_count():
	return int(not _inbox.is_empty() and _inbox[0].due <= Engine.get_process_frames())


func _get_packet_script():
	return _inbox.pop_front().bytes


func _get_packet_peer():
	return _inbox[0].from


func _get_packet_mode():
	return _inbox[0].mode


func _get_packet_channel():
	return _inbox[0].channel


func _get_max_packet_size():
	return 1 << 20


func _set_target_peer(peer):
	_target = peer


func _set_transfer_mode(mode):
	_mode = mode


func _get_transfer_mode():
	return _mode


func _set_transfer_channel(channel):
	_channel = channel


func _get_transfer_channel():
	return _channel


func _get_unique_id():
	return id


func _is_server():
	return id == 1


func _is_server_relay_supported():
	return false


func _get_connection_status():
	return _status


func _poll():
	pass
