extends TestCase
## The renderer keeps a node's instance uniforms even after their material has gone.

const SHADER = "shader_type %s;\ninstance uniform float flash = 0.25;\ninstance uniform float tint = 0.0;\n"


func setups():
	return ["display"]


func _material(kind):
	return Make.node(ShaderMaterial.new(), {shader = Make.node(Shader.new(), {code = SHADER % kind})})


## The uniforms at the start of the second life, in a scene whose one child is dressed anew in each.
func _uniforms_after_a_flash(part, dress):
	var scene = Make.scene(Make.node(Node3D.new(), {}, [part]))
	var uniforms
	var hits = gained("pool_hits")
	for life in 2:
		var instance = SpawnBudget.spawn_now(scene, Transform3D())
		var child = instance.get_child(0)
		dress.call(child)
		await frames(2)
		uniforms = [child.get_instance_shader_parameter("flash"), child.get_instance_shader_parameter("tint")]
		child.set_instance_shader_parameter("flash", 1.0)
		SpawnBudget.release(instance)
		await frames(3)
	equal(gained("pool_hits"), hits + 1)
	return uniforms


func test_a_uniform_of_a_material_from_code_starts_each_life_at_its_default():
	var flashing = _material("spatial")
	for values in [
		{material_override = flashing},
		{material_overlay = Make.node(StandardMaterial3D.new(), {next_pass = flashing})},
		{"surface_material_override/0": flashing},
		{mesh = Make.node(BoxMesh.new(), {material = flashing})},
	]:
		var mesh = Make.node(MeshInstance3D.new(), {mesh = BoxMesh.new()})
		equal(await _uniforms_after_a_flash(mesh, Make.node.bind(values)), [0.25, 0.0], str(values.keys()))
	equal(
		await _uniforms_after_a_flash(ColorRect.new(), Make.node.bind({material = _material("canvas_item")})),
		[0.25, 0.0]
	)


func test_an_authored_uniform_outlasts_a_change_of_material():
	var mesh = Make.node(MeshInstance3D.new(), {mesh = Make.node(BoxMesh.new(), {material = _material("spatial")})})
	mesh.set_instance_shader_parameter("tint", 0.5)
	var dress = Make.node.bind({"surface_material_override/0": _material("spatial")})
	equal(await _uniforms_after_a_flash(mesh, dress), [0.25, 0.5])
