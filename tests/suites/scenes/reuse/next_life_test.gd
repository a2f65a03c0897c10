extends TestCase

const TIMED_BULLET = """extends Node3D
func _ready():
	await get_tree().create_timer(2.0).timeout
	SpawnBudget.release_or_free(self)
"""
const HOOKED = """extends Node3D
func _enter_tree():
	Bus.event.emit(self, "enter")
func _ready():
	Bus.event.emit(self, "ready")
func _exit_tree():
	Bus.event.emit(self, "exit")
func _on_spawned_from_pool(_source, was_pooled):
	Bus.event.emit(self, "reused" if was_pooled else "new")
func _on_returned_to_pool():
	Bus.event.emit(self, "returned")
"""


func setups():
	return BOTH_ENGINES + RELEASE


func _spawn(scene):
	return SpawnBudget.spawn_now(scene, Transform3D())


func _with_options(root, options):
	return Make.scene(Make.node(root, {}, [Make.node(SpawnBudgetPoolOptions.new(), options)]))


func _hooked_family():
	var script = Make.script(HOOKED)
	var part = func(title): return Make.node(script.new(), {editor_description = title})
	return Make.node(part.call("R"), {}, [part.call("A"), part.call("B")])


func _callbacks_of_two_lives(scene):
	var steps = []
	Bus.event.connect(func(node, what): steps.append(node.editor_description + " " + what))
	var lives = []
	for life in 2:
		SpawnBudget.release(_spawn(scene))
		await frames(2)
		lives.append(", ".join(steps))
		steps.clear()
	return lives


func test_callbacks_and_hooks_come_in_the_engines_order_on_every_life():
	var lives = await _callbacks_of_two_lives(Make.scene(_hooked_family()))
	var start = "R enter, A enter, B enter, A ready, B ready, R ready, A new, B new, R new, "
	var end = "A returned, B returned, R returned, B exit, A exit, R exit"
	equal(lives, [start + end, start.replace("new", "reused") + end])
	var events = record(Bus.event)
	level.free()
	equal(events, [], "a parked instance's life has ended already")


func test_without_the_reset_ready_runs_once_and_the_hooks_on_every_life():
	var lives = await _callbacks_of_two_lives(
		_with_options(_hooked_family(), {reset = SpawnBudgetPoolOptions.RESET_NONE})
	)
	equal(lives[1], "A reused, B reused, R reused, A returned, B returned, R returned")


func test_without_the_reset_it_comes_back_as_it_left_but_for_its_properties():
	var root = Make.node(Make.PROBE.new(), {}, [Node.new()])
	var scene = _with_options(root, {reset = SpawnBudgetPoolOptions.RESET_NONE})
	var node = SpawnBudget.submit_now(Make.request(scene, {properties = {"health": 50}}))
	var guest = Make.block(Vector3.ONE)
	guest.process_mode = PROCESS_MODE_ALWAYS
	node.add_child(guest)
	node.tags.append("scar")
	node.get_child(0).process_mode = PROCESS_MODE_DISABLED
	SpawnBudget.release(node)
	await frames(3)
	check(not guest.can_process())
	equal([_spawn(scene), node.health, node.tags], [node, 10, ["scar"]])
	equal([node.get_child(0).can_process(), guest.process_mode], [false, PROCESS_MODE_ALWAYS])


func test_the_last_lifes_await_never_ends_the_next():
	var scene = Make.scene(Make.script(TIMED_BULLET).new())
	var bullet = _spawn(scene)
	await seconds(0.5)
	SpawnBudget.release(bullet)
	await seconds(0.5)
	equal(_spawn(scene), bullet)
	await seconds(1.9)
	check(SpawnBudget.is_alive(bullet))
	await seconds(0.2)
	check(not SpawnBudget.is_alive(bullet))


func test_a_connection_made_on_each_spawn_fires_once():
	var scene = load("res://zoo/walker.tscn")
	var deaths = []
	var exits = []
	for life in 3:
		var mob = _spawn(scene)
		mob.died.connect(deaths.append.bind(life))
		mob.tree_exited.connect(exits.append.bind(life))
		mob.die()
		SpawnBudget.release(mob)
		await frames(4)
	equal([deaths, exits, gained("pool_hits")], [[0, 1, 2], [0, 1, 2], 2])


func test_a_call_deferred_by_a_timer_still_finds_its_script():
	var node = _spawn(load("res://zoo/walker.tscn"))
	await get_tree().create_timer(0.05).timeout
	var deaths = record(node.died)
	SpawnBudget.release(node)
	node.die.call_deferred()
	await frames(2)
	equal(deaths.size(), 1)


func test_only_the_released_instances_tweens_die():
	var nodes = range(3).map(func(_index): return _spawn(load("res://zoo/pickup.tscn")))
	var tweens = nodes.map(func(it): return it.get_node("Mesh").create_tween())
	tweens.map(func(it): it.tween_interval(9.0))
	await frames(2)
	for index in [1, 0]:
		SpawnBudget.release(nodes[index])
		await frames(2)
	equal(tweens.map(func(it): return it.is_valid()), [false, false, true])
	equal(nodes[1].get_node("Mesh").name, &"Mesh")


func test_sound_and_particles_stop_and_only_autoplay_starts_again():
	var player = func(autoplay):
		return Make.node(AudioStreamPlayer.new(), {stream = load("res://zoo/beep.tres"), autoplay = autoplay})
	var burst = Make.node(GPUParticles3D.new(), {emitting = false, one_shot = true})
	var scene = Make.scene(Make.node(Node3D.new(), {}, [player.call(true), player.call(false), burst]))
	var node = _spawn(scene)
	node.get_child(1).play()
	node.get_child(2).emitting = true
	await frames(10)
	var last_playback = node.get_child(0).get_stream_playback()
	SpawnBudget.release(node)
	await frames(2)
	equal([node.get_child(0).has_stream_playback(), node.get_child(1).has_stream_playback()], [false, false])
	_spawn(scene)
	equal([node.get_child(0).playing, node.get_child(1).playing, node.get_child(2).emitting], [true, false, false])
	check(node.get_child(0).get_stream_playback() != last_playback, "from the start")


func test_after_a_death_animation_it_is_idle_whole_and_hittable_at_once():
	var scene = load("res://zoo/slime.tscn")
	var slime = _spawn(scene)
	slime.die()
	await seconds(0.5)
	check(slime.get_node("Shape").disabled)
	SpawnBudget.release(slime)
	await frames(4)
	equal(_spawn(scene), slime)
	equal([slime.get_node("Mesh").scale, slime.get_node("Player").current_animation], [Vector3.ONE, &"idle"])
	near((await cast_ray(Vector3.UP * 3, Vector3.ZERO)).position.y, 0.5, 0.01)


func test_with_interpolation_it_is_first_drawn_at_the_target():
	get_tree().physics_interpolation = true
	Engine.physics_ticks_per_second = 10
	var scene = Make.scene(MeshInstance3D.new())
	var node = _spawn(scene)
	for frame in 15:
		node.get_global_transform_interpolated()
		await frames()
	SpawnBudget.release(node)
	await frames(2)
	equal(SpawnBudget.spawn_now(scene, Make.at(Vector3(100, 0, 0))), node)
	for frame in 8:
		near(node.get_global_transform_interpolated().origin, Vector3(100, 0, 0), 0.001)
		await frames()


func test_one_that_lost_an_authored_child_is_freed():
	var scene = Make.scene(Make.node(Node3D.new(), {}, [Node3D.new()]))
	var nodes = range(3).map(func(_index): return _spawn(scene))
	nodes[0].get_child(0).queue_free()
	nodes[1].get_child(0).reparent(level)
	nodes.map(SpawnBudget.release)
	await frames(2)
	nodes[2].get_child(0).free()
	check(_spawn(scene) != nodes[2])
	await frames(2)
	equal([nodes.map(is_instance_valid), gained("pool_hits")], [[false, false, false], 0])


func test_release_after_counts_game_time_for_one_life():
	var scene = Make.plain_scene()
	var node = _spawn(scene)
	SpawnBudget.release_after(node, 0.5)
	SpawnBudget.release(node)
	await frames()
	equal(_spawn(scene), node)
	await seconds(1)
	SpawnBudget.release_after(node, 0.5)
	get_tree().paused = true
	await seconds(1)
	get_tree().paused = false
	await frames(29)
	check(SpawnBudget.is_alive(node))
	await frames()
	check(not SpawnBudget.is_alive(node))


func test_release_after_holds_for_an_instance_that_the_game_takes_away():
	var node = _spawn(Make.plain_scene())
	SpawnBudget.release_after(node, 0.5)
	node.reparent(level)
	await frames(25)
	check(SpawnBudget.is_alive(node))
	await frames(10)
	check(not is_instance_valid(node))


func test_a_release_that_is_bound_to_one_life_spares_the_next():
	for scene in [Make.plain_scene(), _with_options(Node3D.new(), {reset = SpawnBudgetPoolOptions.RESET_NONE})]:
		var node = _spawn(scene)
		var other = _spawn(scene)
		for each in [node, other]:
			get_tree().create_timer(0.5).timeout.connect(SpawnBudget.release_or_free.bind(each))
		SpawnBudget.release(node)
		await frames(3)
		equal(_spawn(scene), node)
		await seconds(1)
		equal([SpawnBudget.is_alive(node), SpawnBudget.is_alive(other)], [true, false])


func test_a_pool_over_its_limit_or_switched_off_frees_under_the_budget():
	var scene = _with_options(Node3D.new(), {max_parked = 2})
	await analyse(scene)
	var nodes = range(6).map(func(_index): return _spawn(scene))
	SpawnBudget.set_budget(-1, -1, 0.000001)
	nodes.map(SpawnBudget.release)
	await frames()
	equal(
		[SpawnBudget.get_stats().parked, nodes.all(is_instance_valid), nodes.any(SpawnBudget.is_alive)],
		[6, true, false]
	)
	await frames(3)
	check(nodes.filter(is_instance_valid).size() in [4, 5], "restoring and freeing take turns")
	SpawnBudget.pooling_enabled = false
	await frames(6)
	equal([SpawnBudget.get_stats().parked, nodes.any(is_instance_valid)], [0, false])


func test_a_scene_may_opt_out_of_pooling():
	var scene = _with_options(Node3D.new(), {pooled = false})
	var node = _spawn(scene)
	SpawnBudget.release(node)
	await frames()
	equal([is_instance_valid(node), SpawnBudget.check_scene(scene)], [false, PackedStringArray()])
	contains(SpawnBudget.run_command("pools"), "pooled off")


func test_release_after_on_a_child_does_not_reach_the_next_life():
	var scene = Make.scene(Make.node(Node3D.new(), {}, [Make.node(Node3D.new(), {name = "Shield"})]))
	var node = _spawn(scene)
	SpawnBudget.release_after(node.get_node("Shield"), 0.5)
	SpawnBudget.release(node)
	await frames()
	equal(_spawn(scene), node)
	await seconds(1)
	check(node.has_node("Shield"))


func test_processing_that_a_life_switched_on_is_off_in_the_next():
	var scene = Make.scene(Make.node(Node3D.new(), {script = Make.script("extends Node3D")}))
	await analyse(scene)
	var node = _spawn(scene)
	var kinds = ["", "_input", "_shortcut_input", "_unhandled_input", "_unhandled_key_input"]
	for kind in kinds:
		node.call("set_process" + kind, true)
	SpawnBudget.release(node)
	await frames()
	equal(_spawn(scene), node)
	equal(kinds.filter(func(kind): return node.call("is_processing" + kind)), [])
