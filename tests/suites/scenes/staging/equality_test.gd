extends TestCase
## What could tell a staged instance from a plain one. The budget fits nothing, so that each frame does one step.
## Runs in 2D too.

const LAMP = """[gd_scene format=3]
[sub_resource type="Gradient" id="white"]
resource_local_to_scene = true
[node name="Lamp" type="Node3D"]
metadata/glow = SubResource("white")
[node name="Halo" type="Node3D" parent="." unique_id=2]
metadata/glow = SubResource("white")
"""
const STREET = """[gd_scene format=3]
[ext_resource type="PackedScene" path="user://lamp.tscn" id="1"]
[sub_resource type="Gradient" id="red"]
resource_local_to_scene = true
colors = PackedColorArray(1, 0, 0, 1, 1, 0, 0, 1)
[node name="Street" type="Node3D"]
[node name="Lamp" parent="." instance=ExtResource("1")]
%s
[node name="Rock" type="Node3D" parent="."]
"""


func setups():
	return BOTH_ENGINES


func _named(made, title, children = []):
	return Make.node(made, {name = title}, children)


func _scripted(source, title, children = []):
	return _named(Make.script("extends Node3D\n" + source).new(), title, children)


func _with_rocks(root):
	return Make.scene(Make.node(root, {}, range(60).map(func(_index): return Node3D.new())))


func _write(file_name, text):
	var file = FileAccess.open("user://" + file_name, FileAccess.WRITE)
	file.store_string(text)
	return file.get_path()


func _street(lines):
	_write("lamp.tscn", LAMP)
	return ResourceLoader.load(_write("street.tscn", STREET % lines), "", ResourceLoader.CACHE_MODE_IGNORE)


func _staged(scene):
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	var request = Make.request(scene, {staged = true})
	SpawnBudget.submit(request)
	return await request.finished


func test_a_script_hears_its_children_enter_and_become_ready():
	var source = """var heard = []
func _enter_tree():
	$Guards.child_entered_tree.connect(func(guard): heard.append(str(guard.name)))
	await $Gate.ready
	heard.append("gate")
"""
	var guards = _named(Node3D.new(), "Guards", [_named(CharacterBody3D.new(), "Ann"), _named(Node3D.new(), "Dummy")])
	var camp = await _staged(_with_rocks(_scripted(source, "Camp", [_named(StaticBody3D.new(), "Gate"), guards])))
	equal(camp.heard, ["Ann", "Dummy", "gate"])


func test_a_script_finds_its_later_siblings_and_waits_for_its_owner():
	var source = """var seen = []
func _ready():
	seen.append(has_node("../Bell"))
	await owner.ready
	seen.append("owner")
"""
	var camp = _named(Node3D.new(), "Camp", [_scripted(source, "Guard"), _named(Timer.new(), "Bell")])
	equal((await _staged(_with_rocks(camp))).get_node("Guard").seen, [true, "owner"])


func test_a_joint_holds_a_body_that_is_listed_after_it():
	var beam = Make.solid(StaticBody3D.new(), Vector3.ONE * 0.2, {name = "Beam", position = Vector3(0, 5, 0)})
	var ends = {node_a = ^"../Beam", node_b = ^"../Lantern", position = Vector3(0, 5, 0)}
	var lantern = Make.solid(RigidBody3D.new(), Vector3.ONE * 0.2, {name = "Lantern", position = Vector3(0, 4, 0)})
	var tavern = await _staged(
		_with_rocks(Make.node(Node3D.new(), {}, [beam, Make.node(PinJoint3D.new(), ends), lantern]))
	)
	await seconds(1)
	near(tavern.get_node("Lantern").position, Vector3(0, 4, 0), 0.1)


func test_an_overridden_local_resource_stays_shared():
	var street = await _staged(_street('metadata/glow = SubResource("red")'))
	var glow = street.get_node("Lamp/Halo").get_meta("glow")
	equal([glow.colors[0], glow.get_local_scene()], [Color.RED, street.get_node("Lamp")])
	equal(street.get_node("Lamp").get_meta("glow"), glow)


func test_an_override_finds_a_renamed_node_by_its_id():
	if Engine.get_version_info().hex < 0x040600:
		why_skipped = "nodes have ids since Godot 4.6"
		return
	var street = await _staged(_street('[node name="Aura" parent="Lamp" unique_id=2]\nvisible = false'))
	equal(street.get_node("Lamp/Halo").visible, false)
	expect_message("recovery process")


func test_a_streamed_scene_gets_its_dictionary_of_nodes():
	# The script stays in Godot's cache, so the 2D copy needs another file.
	var file = "lever_" + level.get_class()
	var script = _write(file + ".gd", "extends Node3D\n@export var targets: Dictionary[String, Node]\n")
	var lever = '[gd_scene format=3]\n[ext_resource type="Script" path="%s" id="1"]\n' % script
	lever = _write(file + ".tscn", lever + '[node name="Lever" type="Node3D"]\nscript = ExtResource("1")\n')
	var text = """[gd_scene format=3]
[node name="Yard" type="Node3D"]
[node name="Gate" type="Node3D" parent="."]
[node name="Props" type="SpawnBudgetStreamer" parent="."]
[node name="Lever" parent="Props" node_paths=PackedStringArray("targets") instance_placeholder="%s"]
targets = {"opens": NodePath("../../Gate")}
"""
	add(Make.viewer())
	var yard = add(
		ResourceLoader.load(_write("yard.tscn", text % lever), "", ResourceLoader.CACHE_MODE_IGNORE_DEEP).instantiate()
	)
	await SpawnBudget.settle()
	equal(yard.get_node("Props/Lever").targets.get("opens"), yard.get_node("Gate"))


func test_a_scene_that_is_packed_again_arrives_as_it_is_then():
	var scene = _with_rocks(Node3D.new())
	await _staged(scene)
	var changed = _with_rocks(_named(Node3D.new(), "Camp", [_named(Marker3D.new(), "Flag")])).instantiate()
	scene.pack(changed)
	changed.free()
	check((await _staged(scene)).has_node("Flag"))


func test_a_script_that_leaves_sees_all_its_scene():
	var source = "func _exit_tree():\n\tBus.event.emit(self, get_parent().get_child_count())"
	var camp = await _staged(
		_with_rocks(_named(Node3D.new(), "Camp", [_scripted(source, "A"), _scripted(source, "B")]))
	)
	var counts = []
	Bus.event.connect(func(guard, count): counts.append([str(guard.name), count]))
	SpawnBudget.release(camp)
	await frames(2)
	equal([counts, is_instance_valid(camp)], [[["B", 62], ["A", 62]], false])


func test_what_the_game_took_out_stays_and_what_it_put_in_goes_at_once():
	var parts = [_named(Node3D.new(), "Wall"), _named(Node3D.new(), "Stone"), _scripted("var charges = 3", "Wand")]
	var camp = await _staged(_with_rocks(_named(Node3D.new(), "Camp", parts)))
	var taken = [camp.get_node("Stone"), camp.get_node("Wand")]
	for node in taken:
		node.reparent(level)
	var fuse = Timer.new()
	camp.get_node("Wall").add_child(fuse)
	SpawnBudget.release(camp)
	await frames(2)
	equal([camp.is_inside_tree(), is_instance_valid(fuse) and fuse.is_inside_tree()], [true, false])
	var id = camp.get_instance_id()
	await until(func(): return not is_instance_id_valid(id))
	equal([taken.map(is_instance_valid), taken[1].get("charges")], [[true, true], 3])
