extends Benchmark
## Each scene has shaders of its own, which no cache has seen.


func _shader(code):
	return Make.node(ShaderMaterial.new(), {shader = Make.node(Shader.new(), {code = code % randf()})})


func _new_scene():
	var paint = "shader_type spatial;\nvoid fragment() { ALBEDO = vec3(%.9f); }"
	var sparks = {
		process_material = _shader("shader_type particles;\nvoid process() { VELOCITY.y = %.9f; }"),
		draw_pass_1 = Make.node(QuadMesh.new(), {material = _shader(paint)}),
	}
	var body = Make.node(MeshInstance3D.new(), {mesh = BoxMesh.new(), material_override = _shader(paint)})
	return Make.scene(Make.node(Node3D.new(), {}, [body, Make.node(GPUParticles3D.new(), sparks), OmniLight3D.new()]))


func _draw_one(scene):
	var instance = SpawnBudget.spawn_now(scene, Transform3D())
	var worst = (await frame_times(5)).max()
	SpawnBudget.release(instance)
	await frames(3)
	return worst


## The worst frame of the first draw, and of a later one.
func _first_and_later(warms):
	set_setting("pool/warm_shaders", warms)
	await frames(2)
	var scene = _new_scene()
	SpawnBudget.prewarm(scene, 2)
	await SpawnBudget.prewarm_finished
	await frames(3)
	return [await _draw_one(scene), await _draw_one(scene)]


func bench_first_draw():
	get_window().size = Vector2i(320, 180)
	add(Camera3D.new(), Vector3(0, 0, 4))
	add(Make.node(DirectionalLight3D.new(), {shadow_enabled = true}))
	var runs = [[], []]
	for round in 6:
		runs[round % 2].append(await _first_and_later(round % 2 == 1))
	var typical = func(way, draw): return median(runs[way].map(func(it): return it[draw]))
	var title = "The first draw after `prewarm`: worst frame, against no warm-up"
	report_gain(title, typical.call(0, 0), typical.call(1, 0), "ms")
	report_figure("For scale: a later draw", typical.call(1, 1), " ms")
