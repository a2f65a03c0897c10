extends TestCase
## What a script's own things are called changes nothing.

const ARCHER = "var %s := 0.4\nfunc die():\n\tqueue_free()"


func _scene(body, base = "Node3D"):
	return Make.scene(Make.script("extends %s\n%s\n" % [base, body]).new())


func _is_freed_when_despawned(scene):
	var viewer = add(Make.viewer())
	var instance = SpawnBudget.spawn_now(scene, Transform3D())
	await frames(10)
	viewer.position.x = 900
	await frames(4)
	viewer.free()
	equal(SpawnBudget.get_population(), 0)
	return not is_instance_valid(instance)


func test_a_name_that_is_spelled_like_a_release_is_none():
	for variable in ["let_go", "release", "release_after", "_on_returned_to_pool"]:
		check(await _is_freed_when_despawned(_scene(ARCHER % variable)), variable)
	check(await _is_freed_when_despawned(_scene("func release():\n\tqueue_free()\nfunc shoot():\n\trelease()")))
	check(not await _is_freed_when_despawned(_scene(ARCHER % "a" + "\n\tSpawnBudget.release(self)")))


func test_queue_free_counts_where_it_names_the_method():
	for line in ['call_deferred("queue_free")', "ready.connect(queue_free)", 'Callable(self, "queue_free").call()']:
		check(await _is_freed_when_despawned(_scene("func die():\n\t" + line)), line)
	for line in ['print("queue_free")', "var queue_free = 1"]:
		check(not await _is_freed_when_despawned(_scene("func die():\n\t" + line)), line)


func test_queue_free_counts_on_a_method_track():
	var death = Animation.new()
	death.track_set_path(death.add_track(Animation.TYPE_METHOD), ^".")
	death.track_insert_key(0, 0.5, {"method": &"queue_free", "args": []})
	var library = AnimationLibrary.new()
	library.add_animation("death", death)
	var player = AnimationPlayer.new()
	player.add_animation_library("", library)
	check(await _is_freed_when_despawned(Make.scene(Make.node(Node3D.new(), {}, [player]))))


func test_a_bodys_contact_count_is_found_whatever_it_is_stored_in():
	for variable in ["touches", "ground_state"]:
		var scene = _scene("var {0}\nfunc look():\n\t{0} = get_contact_count()".format([variable]), "RigidBody3D")
		contains("".join(SpawnBudget.check_scene(scene)), "get_contact_count()")
	var of_the_step = _scene("func _integrate_forces(s):\n\tprint(s.get_contact_count())", "RigidBody3D")
	equal(SpawnBudget.check_scene(of_the_step), PackedStringArray())
