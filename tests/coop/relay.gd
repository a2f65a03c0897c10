class_name Relay
extends Node
## Stands between one ENet client and its host on loopback, as a bad line does: late, uneven and lossy.

var seconds_of_delay = 0.1
var seconds_of_jitter = 0.03
var share_lost = 0.05
## What has gone through towards the client, with the headers of UDP and IP.
var bytes_down = 0
var _near = PacketPeerUDP.new()
var _far = PacketPeerUDP.new()
var _random = RandomNumberGenerator.new()
var _now = 0.0
var _on_the_way = []


func _init(host_port, random_seed = 1):
	_random.seed = random_seed
	_near.bind(0, "127.0.0.1", 1 << 20)
	_far.bind(0, "127.0.0.1", 1 << 20)
	_far.set_dest_address("127.0.0.1", host_port)
	process_mode = PROCESS_MODE_ALWAYS


func _process(delta):
	_now += delta
	while _near.get_available_packet_count() > 0:
		_hold(_near.get_packet(), _far)
		_near.set_dest_address("127.0.0.1", _near.get_packet_port())
	while _far.get_available_packet_count() > 0:
		var packet = _far.get_packet()
		bytes_down += packet.size() + 28
		_hold(packet, _near)
	for held in _on_the_way.filter(func(it): return it[0] <= _now):
		held[2].put_packet(held[1])
	_on_the_way = _on_the_way.filter(func(it): return it[0] > _now)


func port():
	return _near.get_local_port()


func _hold(packet, exit):
	if _random.randf() >= share_lost:
		_on_the_way.append([_now + seconds_of_delay + _random.randf_range(-1, 1) * seconds_of_jitter, packet, exit])
