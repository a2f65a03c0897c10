extends TestCase
## Runs in 2D too.


## 3D only.
func test_spawn_at_keeps_the_scenes_rotation_and_scale_and_passes_the_ceiling():
	var basis = Basis(Vector3.RIGHT, 1.0).scaled(Vector3.ONE * 3)
	var scene = Make.scene(Make.node(Node3D.new(), {transform = Transform3D(basis, Vector3(9, 9, 9))}))
	await analyse(scene)
	SpawnBudget.max_population = 0
	for life in 3:
		var coin = SpawnBudget.spawn_at(scene, Vector3(1, 2, life))
		check(coin.global_transform.is_equal_approx(Transform3D(basis, Vector3(1, 2, life))))
		coin.basis = Basis()
		SpawnBudget.release(coin)
		await frames(3)
	equal(gained("pool_hits"), 2)
	equal(SpawnBudget.spawn_at(scene, Vector3.INF), null)
	expect_message("NaN or infinity")
	equal(SpawnBudget.spawn_at(scene, Vector3(0, 1e30, 0)), null)


func test_what_spawn_at_makes_is_still_left_behind():
	add(Make.viewer())
	SpawnBudget.spawn_at(Make.plain_scene(), Vector3(500, 0, 0))
	equal(SpawnBudget.get_population(), 1)
	await until(func(): return SpawnBudget.get_population() == 0, 10)


func test_shift_origin_moves_requests_announced_points_and_projectiles():
	var offset = Vector3(-1000, 0, 0)
	var director = add(Make.director({initial_batch = 1, warning_seconds = 0.5}))
	var announced = record(director.spawn_announced)
	var shots = add(SweptProjectiles.new())
	var shot = shots.fire(Vector3(5, 0, 0), Vector3.ZERO)
	await frames(5)
	var request = SpawnBudget.request_spawn(Make.plain_scene(), Make.at(Vector3(7, 0, 0)))
	SpawnBudget.shift_origin(offset)
	await seconds(0.6)
	near(request.get_instance().global_position, Vector3(7, 0, 0) + offset, 0.001)
	near(shots.get_projectile_position(shot), Vector3(5, 0, 0) + offset, 0.001)
	near(director.get_instances()[0].global_position, announced[0][0].origin + offset, 0.001)
	SpawnBudget.shift_origin(Vector3.INF)
	expect_message("must be finite")
