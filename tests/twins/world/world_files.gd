class_name WorldFiles
extends RefCounted
## Writes the scene files of a world twin's game, as the editor would have.

const ZONE_WIDTH = 400
const THING = """[gd_scene format=3]
[ext_resource type="Script" path="res://twins/world/thing.gd" id="1"]
[node name="Thing" type="Node{d}" groups=["things"]]
script = ExtResource("1")
kind = "{kind}"
[node name="Key" type="Node{d}" parent="."]
[node name="Door" type="AnimatableBody{d}" parent="."]
sync_to_physics = false
"""
const SOURCE = """max_alive = 3
respawn_delay = -1.0
ground_mode = 0
ring_spawn_in = {near}
ring_keep_alive = {near}
ring_despawn = {far}
"""
const MEMORY = """[node name="Memory" type="SpawnBudgetMemory" parent="%s"]
remembered_properties = PackedStringArray("label", "health", "luck")
"""

var metre
var _is_2d
var _unloads
## Kept loaded, so that no file has to come from a thread, in real time.
var _scenes = {}


func _init(is_2d, unloads):
	_is_2d = is_2d
	_unloads = unloads
	metre = 32.0 if is_2d else 1.0
	for kind in ["grunt", "boss", "half", "prop"]:
		_scenes[kind] = _write(kind, _filled(THING, {kind = kind}))
	var house = _header() + '[ext_resource type="Script" path="res://twins/world/thing.gd" id="1"]\n'
	house += _filled('[node name="House" type="Node{d}"]\nscript = ExtResource("1")\n')
	_scenes.house = _write("house", house + _camp("Camp", ".", 1, 0, false))


func scene(kind):
	return _scenes[kind]


func point(x, z = 0.0):
	return Vector2(x, z) * metre if _is_2d else Vector3(x, 0, z)


## Each patch renames every part, and swaps the entries and the order of the parts.
func level(game, patches):
	var text = _header() + '[ext_resource type="PackedScene" path="%s" id="house"]\n' % _path("house")
	text += _filled('[node name="World" type="Node{d}"]\n')
	var streamer = _filled("SpawnBudgetStreamer{s}" if _unloads else "Node{d}")
	text += '[node name="Streamer%d" type="%s" parent="." unique_id=100]\n' % [patches, streamer]
	if _unloads:
		text += MEMORY % ("Streamer%d" % patches)
	text += _filled('[node name="Group" type="Node{d}" parent="Streamer%d" unique_id=101]\n' % patches)
	text += "position = %s\n" % var_to_str(point(0, 7))
	var parts = game.parts.duplicate()
	if patches % 2:
		parts.reverse()
	for part in parts:
		text += _part(part, patches, game.as_placeholders and _unloads)
	return _write("level", text)


func _part(part, patches, as_placeholder):
	var name = "Part%d_%d" % [part.id, patches]
	var x = part.zone * ZONE_WIDTH + part.id
	var is_swapped = patches % 2 == 1
	match part.kind:
		"camp":
			return _camp(name, ".", part.id, x, is_swapped)
		"wave":
			return _wave(name, part.id, x, is_swapped)
		"herd":
			return _herd(name, part.id, x)
	var parent = "Streamer%d%s" % [patches, "/Group" if part.in_group else ""]
	var placed = 'instance_placeholder="%s"' % _path(part.kind) if as_placeholder else 'instance=ExtResource("%s")'
	if not as_placeholder:
		placed %= part.kind
	var text = '[node name="%s" parent="%s" unique_id=%d %s]\n' % [name, parent, part.id, placed]
	text += "position = %s\nmetadata/part = %d\n" % [var_to_str(point(x)), part.id]
	return text + ('label = "%d.0"\n' % part.id if part.kind == "prop" else "")


func _camp(name, parent, id, x, is_swapped):
	var text = _filled('[node name="%s" type="SpawnSource{s}" parent="%s" unique_id=%d]\n' % [name, parent, id])
	text += "position = %s\nmetadata/part = %d\n" % [var_to_str(point(x)), id]
	return text + _filled(SOURCE) + _entries(is_swapped) + MEMORY % name


## A director has no position, so its source stands beside it.
func _wave(name, id, x, is_swapped):
	var text = _filled('[node name="%sGate" type="SpawnSource{s}" parent="."]\n' % name)
	text += "position = %s\n" % var_to_str(point(x)) + _filled(SOURCE)
	var paths = 'node_paths=PackedStringArray("sources")'
	text += _filled('[node name="%s" type="SpawnBudgetDirector{s}" parent="." unique_id=%d %s]\n' % [name, id, paths])
	text += 'sources = [NodePath("../%sGate")]\n' % name
	text += "mode = 3\ntotal_limit = 3\ninitial_batch = 3\nmetadata/part = %d\n" % id + _entries(is_swapped)
	return text + "dormant_distance = %f\n" % (100 * metre if _unloads else 0.0) + MEMORY % name


func _herd(name, id, x):
	var text = _filled('[node name="%sCrowd" type="SpawnBudgetCrowd{s}" parent="."]\n' % name)
	text += "behavior = 3\nmax_health = 100.0\nuse_navigation = false\nradius = %f\n" % (0.02 * metre)
	text += "metadata/part = %d\n" % id
	var paths = 'node_paths=PackedStringArray("target_crowd")'
	text += _filled('[node name="%s" type="SpawnSource{s}" parent="." unique_id=%d %s]\n' % [name, id, paths])
	text += 'position = %s\ntarget_crowd = NodePath("../%sCrowd")\n' % [var_to_str(point(x)), name]
	return text + _filled(SOURCE) + MEMORY % name


func _entries(is_swapped):
	var kinds = ["boss", "grunt"] if is_swapped else ["grunt", "boss"]
	return 'entries = Array[SpawnBudgetEntry]([SubResource("%s"), SubResource("%s")])\n' % kinds


func _header():
	var text = "[gd_scene format=3]\n"
	for kind in ["grunt", "boss", "prop"]:
		text += '[ext_resource type="PackedScene" path="%s" id="%s"]\n' % [_path(kind), kind]
	return text


func _with_entries(text):
	var entries = ""
	for kind in ["grunt", "boss"]:
		entries += '[sub_resource type="SpawnBudgetEntry" id="%s"]\n' % kind
		entries += 'scene = ExtResource("%s")\nexact_count = %d\n' % [kind, 2 if kind == "grunt" else 1]
	return text.insert(text.find("[node"), entries) if "SubResource" in text else text


func _filled(text, more = {}):
	var reach = metre if _unloads else metre * 1000
	var words = {d = "2D" if _is_2d else "3D", s = "2D" if _is_2d else "", near = 60.0 * reach, far = 80.0 * reach}
	return text.format(words.merged(more))


func _path(name):
	return "user://world_twin_%s_%s_%s.tscn" % [name, _is_2d, _unloads]


func _write(name, text):
	FileAccess.open(_path(name), FileAccess.WRITE).store_string(_with_entries(text))
	var mode = ResourceLoader.CACHE_MODE_IGNORE if name == "level" else ResourceLoader.CACHE_MODE_REUSE
	return ResourceLoader.load(_path(name), "", mode)
