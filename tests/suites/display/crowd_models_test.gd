extends "res://fixtures/picture_case.gd"

const WOBBLE = """shader_type spatial;
render_mode %s; // void vertex() {
uniform vec3 glow : source_color;
instance uniform float width : instance_index(3) = 1.0;
varying float height;
void vertex() {
	height = VERTEX.y;
	VERTEX += normalize(NORMAL) * 0.1 * width * (MODEL_MATRIX * vec4(0.0, 0.0, 0.0, 1.0)).y;
}
void fragment() { /* } */
	ALBEDO = glow * fract(height * 2.0);
}"""


func open_level():
	super()
	add(Make.node(Camera3D.new(), {}, [DirectionalLight3D.new()]), Vector3(0, 1.2, 3))


func _shaded(code, uniforms = {}):
	var material = Make.node(ShaderMaterial.new(), {shader = Make.node(Shader.new(), {code = code})})
	for uniform in uniforms:
		material.set_shader_parameter(uniform, uniforms[uniform])
	return material


## It stands at the origin, and is turned as its scene is.
func _member_of(properties, position = Vector3.ZERO):
	var crowd = add(Make.node(SpawnBudgetCrowd.new(), properties.merged({behavior = 3, use_navigation = false})))
	var id = crowd.add_member(position)
	crowd.set_member_velocity(id, Vector3.FORWARD * 0.001)
	await frames(60)
	return crowd


func _check_bake(name, root):
	var empty = await _picture("empty")
	var scene = Make.scene(root)
	var plain = add(scene.instantiate())
	var wanted = await _picture(name + "-scene")
	plain.free()
	var copies = Make.node(MultiMesh.new(), {transform_format = 1, use_colors = true, use_custom_data = true})
	Make.node(copies, {mesh = SpawnBudgetCrowdModel.bake(scene, []).mesh, instance_count = 1})
	copies.set_instance_transform(0, Transform3D())
	copies.set_instance_color(0, Color.WHITE)
	copies.set_instance_custom_data(0, Color(0, 0, 0, 0))
	var baked = add(Make.node(MultiMeshInstance3D.new(), {multimesh = copies}))
	check(_difference(wanted, empty) > 2000)
	near(_difference(await _picture(name + "-baked"), wanted), 0, 60, name)
	baked.free()


func test_a_shader_keeps_its_code_and_its_uniforms_on_a_part_that_is_moved_and_posed():
	for mode in ["cull_back", "world_vertex_coords"]:
		var puppet = MakeCrowd.puppet()
		puppet.get_node("Skeleton").set_bone_pose_rotation(1, Quaternion(Vector3.BACK, 0.6))
		puppet.get_node("Hat").scale = Vector3(2, 3, 1)
		for part in [puppet.get_node("Hat"), puppet.get_node("Skeleton/Body")]:
			part.material_override = _shaded(WOBBLE % mode, {glow = Color.GOLD})
			part.set_instance_shader_parameter("width", 0.5)
		await _check_bake("shader-" + mode, puppet)


func test_so_do_a_mirrored_part_an_outline_and_an_attachment_outside_its_skeleton():
	var puppet = MakeCrowd.puppet()
	var hat = puppet.get_node("Hat")
	Make.node(hat, {scale = Vector3(-3, 2, 1), rotation = Vector3(0.6, 0.5, 0)})
	var outline = {grow = true, grow_amount = 0.08, cull_mode = 1, shading_mode = 0, albedo_color = Color.MAGENTA}
	puppet.get_node("Skeleton/Body").material_overlay = Make.node(StandardMaterial3D.new(), outline)
	var hand = puppet.get_node("Skeleton/Hand")
	hand.reparent(puppet, false)
	Make.node(hand, {use_external_skeleton = true, external_skeleton = ^"../Skeleton", bone_name = "chest"})
	await _check_bake("mirrored", puppet)


func test_a_surface_that_cannot_be_kept_is_drawn_plainly_with_a_warning():
	var puppet = MakeCrowd.puppet()
	puppet.get_node("Hat").material_override = _shaded("shader_type spatial; void vertex() { VERTEX += CUSTOM0.xyz; }")
	equal(SpawnBudgetCrowdModel.bake(Make.scene(puppet), []).mesh.get_surface_count(), 4)
	expect_message('"Hat" is drawn plainly')


func test_each_member_is_lit_by_the_lamps_near_it():
	var camera = get_viewport().get_camera_3d()
	camera.get_child(0).free()
	camera.position = Vector3(0, 0, 22)
	var crowd = add(Make.node(SpawnBudgetCrowd.new(), {behavior = 3}))
	var places = range(20).map(func(index): return Vector3(index % 5 * 10 - 20, index / 5 * 7 - 10, 0))
	crowd.mesh = Make.node(SphereMesh.new(), {radius = 1, height = 2})
	var plain = places.map(func(at): return add(Make.node(MeshInstance3D.new(), {mesh = crowd.mesh}), at))
	var dark = await _picture("no-lamps")
	places.map(func(at): add(Make.node(OmniLight3D.new(), {omni_range = 3.5, light_energy = 4}), at + Vector3.BACK * 2))
	var wanted = await _picture("lamps-scene")
	plain.map(func(it): it.free())
	crowd.add_members(places)
	await frames(20)
	check(_difference(dark, wanted) > 600)
	near(_difference(await _picture("lamps-crowd"), wanted), 0, 40)


## The LOD is a sliver, so a member that is drawn with it is not seen.
func test_far_members_are_drawn_with_the_lods_of_their_mesh_and_near_ones_whole():
	var mesh = ArrayMesh.new()
	var arrays = Make.node(BoxMesh.new(), {size = Vector3.ONE * 2}).get_mesh_arrays()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays, [], {0.02: PackedInt32Array([0, 0, 1])})
	var empty = await _picture("empty")
	var model = SpawnBudgetCrowdModel.bake(Make.scene(Make.node(MeshInstance3D.new(), {mesh = mesh})), [])
	var crowd = await _member_of({model = model}, Vector3(-3, 0, -3))
	var only_the_near_one = await _picture("lods-near")
	crowd.add_members(range(20).map(func(index): return Vector3(index * 3, 0, -40)))
	var with_lods = await _picture("lods")
	get_viewport().mesh_lod_threshold = 0
	check(_difference(await _picture("lods-off"), with_lods) > 200)
	get_viewport().mesh_lod_threshold = 1
	check(_difference(only_the_near_one, empty) > 500)
	near(_difference(with_lods, only_the_near_one), 0, 20)


func test_a_member_plays_a_named_animation_once_is_tinted_by_an_effect_and_its_corpse_sinks():
	var model = SpawnBudgetCrowdModel.bake(Make.scene(MakeCrowd.puppet()), ["Walk", "death"])
	var empty = await _picture("empty")
	var crowd = await _member_of({model = model, corpse_seconds = 1, move_animation = &""})
	var id = crowd.get_member_ids()[0]
	crowd.set_member_velocity(id, Vector3.ZERO)
	var standing = await _picture("standing")
	crowd.play_member_animation(id, &"walk")
	await frames(45)
	check(_difference(await _picture("gesture"), standing) > 500)
	await frames(20)
	near(_difference(await _picture("standing-again"), standing), 0, 20)
	crowd.apply_effect([id], Make.node(SpawnBudgetCrowdEffect.new(), {color = Color.BLUE, duration = 0.2}))
	check(_difference(await _picture("tinted"), standing) > 500)
	await frames(15)
	crowd.damage(id, 1)
	await frames(45)
	var corpse = await _picture("corpse")
	await frames(30)
	near(_difference(await _picture("corpse-later"), corpse), 0, 20)
	await frames(50)
	check(_difference(corpse, empty) > 1000 and _difference(await _picture("sinking"), corpse) > 1000)
