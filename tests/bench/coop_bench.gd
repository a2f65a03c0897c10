extends Benchmark
## What is sent, counted in one process on a line that is late and loses 5%.


func _make_level():
	var gun = Make.node(SweptProjectiles.new(), {name = "Gun", capacity = 20000})
	var pattern = Make.node(SweptProjectilePattern.new(), {count = 100, volleys = 100, interval = 0.02, spin = 7})
	var emitter = Make.node(SweptProjectileEmitter.new(), {name = "Emitter", projectiles = gun, pattern = pattern})
	var parts = [gun, emitter, Make.node(SpawnBudgetCrowd.new(), {name = "Crowd", behavior = 2, random_seed = 1})]
	parts.map(func(part): part.add_child(Make.node(SpawnBudgetSynchronizer.new(), {name = "Synchronizer"})))
	return Make.node(Node3D.new(), {}, parts)


func bench_pattern():
	var all = add(Machines.new(_make_level))
	var client = all.join()
	await seconds(1)
	var before = all.bytes_to(client)
	all.host.get_node("Level/Emitter").play()
	await seconds(3)
	var details = "the client has %d" % client.get_node("Level/Gun").get_count()
	report_figure("A pattern of 10,000 bullets", all.bytes_to(client) - before, " bytes", 1000, details)


func _bytes_with(far_count):
	var all = add(Machines.new(_make_level))
	var client = all.join()
	var player = Make.viewer()
	player.set_multiplayer_authority(client.multiplayer.get_unique_id())
	all.host.add_child(player)
	for index in 500 + far_count:
		var near_the_player = Vector3(index % 25 * 3 - 37, 0, index / 25 % 20 * 3 - 30)
		all.host.get_node("Level/Crowd").add_member(near_the_player + Vector3.RIGHT * 200 * (index / 500))
	await seconds(10)
	var bytes = all.bytes_to(client)
	all.free()
	return bytes


func bench_beyond_interest():
	var bytes = [await _bytes_with(4500), await _bytes_with(0)]
	var title = "Ten times the members, beyond anyone's interest: bytes"
	report_figure(title, bytes[0] / float(bytes[1]), "×", 1.02, "%d and %d in ten seconds" % bytes)
