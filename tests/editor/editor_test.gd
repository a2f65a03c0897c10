@tool
extends "driver.gd"
## Runs inside the editor, on a project that holds only the addon. The tests build on each other, in order.

const NODES = [
	"SpawnSource",
	"SpawnBudgetDirector",
	"SpawnBudgetPoolOptions",
	"TickGroupClient",
	"TickGroupVolume",
	"SweptProjectiles",
	"SpawnSource2D",
	"SpawnBudgetDirector2D",
	"TickGroupClient2D",
	"TickGroupVolume2D",
	"SweptProjectiles2D",
	"SpawnBudgetCrowd",
	"SpawnBudgetCrowd2D",
	"SpawnBudgetHitbox",
	"SpawnBudgetHitbox2D",
	"SpawnBudgetStreamer",
	"SpawnBudgetStreamer2D",
	"SpawnBudgetMemory",
	"SpawnBudgetSynchronizer",
	"SweptProjectileEmitter",
	"SweptProjectileEmitter2D",
]

const INTERNAL = [
	"SpawnBudgetCallbackReceiver",
	"SpawnBudgetSentinel",
	"SpawnBudgetContainer",
	"SpawnBudgetTickGate",
	"SpawnBudgetNetworkHub"
]

var _has_failed = false
var _scene


func _drive():
	_save(_named(Node3D.new(), "Wolf"), "res://wolf.tscn")
	for method in get_script().get_script_method_list():
		if method.name.begins_with("test_"):
			print("RUN ", method.name)
			_has_failed = false
			var has_finished = await call(method.name)
			print("PASS " if has_finished and not _has_failed else "FAIL ", "editor/" + method.name)


func test_the_checkbox_adds_and_removes_the_autoload():
	for enabled in [true, false, true]:
		EditorInterface.set_plugin_enabled(PLUGIN, enabled)
		await _frames(5)
		_expect("SpawnBudget=" in FileAccess.get_file_as_string("res://project.godot"), enabled)
		var client = TickGroupClient.new()
		_expect("Enable the plugin" in "".join(client.get_warnings()), not enabled)
		client.free()
	return true


func test_a_scene_with_every_class_is_saved_and_reopened_intact():
	var top = _named(Node3D.new(), "Level")
	for kind in NODES + ["Path3D", "Path2D", "TileMapLayer"]:
		top.add_child(_named(ClassDB.instantiate(kind), kind))
		top.get_child(-1).owner = top
	var expected = NODES.map(func(kind): return _describe(_change_all(top.get_node(kind), top)))
	_save(top, "res://level.tscn")
	EditorInterface.open_scene_from_path("res://level.tscn")
	await _frames(20)
	# With no thumbnail, which the headless renderer cannot make.
	EditorInterface.save_scene_as("res://level.tscn", false)
	EditorInterface.reload_scene_from_path("res://level.tscn")
	await _frames(20)
	_scene = EditorInterface.get_edited_scene_root()
	_expect(NODES.map(func(kind): return _describe(_scene.get_node(kind))), expected)
	_expect(_scene.find_children("*", "", true, false).size(), NODES.size() + 3)
	return true


func test_nodes_that_were_there_before_the_plugin_get_their_gizmos():
	EditorInterface.set_plugin_enabled(PLUGIN, false)
	var source = _add(SpawnSource.new())
	await _frames(5)
	_expect(source.get_gizmos().size(), 0)
	EditorInterface.set_plugin_enabled(PLUGIN, true)
	await _frames(5)
	_expect(source.get_gizmos().size(), 1)
	return true


func test_each_warning_appears_and_clears():
	var source = _add(SpawnSource.new())
	var good = [_entry(load("res://wolf.tscn"))]
	source.entries = good
	var soft = _named(Node3D.new(), "Soft")
	soft.add_child(SoftBody3D.new())
	soft.get_child(0).owner = soft
	var director = _add(SpawnBudgetDirector.new())
	director.sources = [_add(SpawnSource.new())]
	director.entries = good
	var cases = [
		[source, "entries", [], "No usable entries"],
		[source, "entries", good + [_entry(_save(_named(Node2D.new(), "Card"), "res://card.tscn"))], "Node2D root"],
		[source, "entries", [_entry(_save(soft, "res://soft.tscn"))], "SoftBody3D"],
		[source, "ring_keep_alive", 10, "out of order"],
		[source, "scatter_radius", 70, "beyond the despawn ring"],
		[source, "scatter", SpawnSource.SCATTER_PATH, "No path"],
		[director, "mode", SpawnBudgetDirector.MODE_FINITE, "total_limit"],
		[director, "sources", [], "no sources"],
		[source, "properties", {"helth": 1}, "helth"],
		[source, "max_alive", 5000, "max_population"],
		[good[0], "exact_count", 30, "exact counts add up", source],
		[good[0], "exact_count", 30, "Raise initial_batch", director],
		[good[0], "active_from_seconds", 3, "director's clock", source],
		[good[0], "death_signal_name", &"died", "died", director],
		[director, "initial_batch", 5000, "max_population"],
		[director, "warning_scene", load("res://wolf.tscn"), "warning_seconds"],
		[_add(TickGroupVolume.new()), "size", Vector3.ZERO, "no inside"],
		[_add(SweptProjectiles.new()), "collision_mask", 0, "hit nothing"],
	]
	source.ring_keep_alive = 30
	cases.append([source, "ring_despawn", 32, "flicker"])
	for case in cases:
		var before = case[0].get(case[1])
		var node = case[4] if case.size() > 4 else case[0]
		case[0].set(case[1], case[2])
		_expect(case[3] in "".join(node.get_warnings()), true, case[3])
		case[0].set(case[1], before)
		_expect(node.get_warnings(), PackedStringArray())
	return true


func test_a_handle_drag_snaps_and_can_be_undone():
	var camera = _add(Camera3D.new())
	camera.look_at_from_position(Vector3(0, 50, 50), Vector3.ZERO)
	for case in [[SpawnSource.new(), "ring_spawn_in", 12.3], [TickGroupVolume.new(), "size", Vector3(24.6, 10, 20)]]:
		var node = _add(case[0])
		await _frames(3)
		var gizmo = node.get_gizmos()[0]
		var plugin = gizmo.get_plugin()
		var before = plugin._get_handle_value(gizmo, 0, false)
		plugin._set_handle(gizmo, 0, false, camera, camera.unproject_position(Vector3(12.32, 0, 0)))
		plugin._commit_handle(gizmo, 0, false, before, false)
		_expect(str(node.get(case[1])), str(case[2]))
		_undo()
		_expect(node.get(case[1]), before)
	return true


func test_a_2d_handle_is_dragged_cancelled_and_undone():
	var plugin = _find_script(get_tree().root, "editor/plugin.gd")
	var view = EditorInterface.get_editor_viewport_2d().global_canvas_transform
	var send = func(event, at, properties = {}):
		event.position = view * at
		for key in properties:
			event.set(key, properties[key])
		return plugin._forward_canvas_gui_input(event)
	for case in [
		[SpawnSource2D.new(), "scatter_radius", 256, 100.0], [TickGroupVolume2D.new(), "size", 320, Vector2(640, 200)]
	]:
		var node = _add(case[0])
		var before = node.get(case[1])
		EditorInterface.get_selection().add_node(node)
		_expect(send.call(InputEventMouseButton.new(), Vector2(50, 50), {pressed = true, button_index = 1}), false)
		for last_button in [MOUSE_BUTTON_RIGHT, MOUSE_BUTTON_LEFT]:
			send.call(InputEventMouseButton.new(), Vector2(0, case[2]), {pressed = true, button_index = 1})
			send.call(InputEventMouseMotion.new(), Vector2(7, 100.1))
			send.call(InputEventMouseButton.new(), Vector2(7, 100.1), {button_index = last_button})
			_expect(node.get(case[1]), case[3] if last_button == MOUSE_BUTTON_LEFT else before)
		_undo()
		_expect(node.get(case[1]), before)
		EditorInterface.get_selection().clear()
	return true


func test_a_selected_emitter_plays_and_follows_edits_and_nothing_of_that_is_saved():
	var preview = _find_script(get_tree().root, "pattern_preview.gd")
	for kinds in [[SweptProjectiles, SweptProjectileEmitter], [SweptProjectiles2D, SweptProjectileEmitter2D]]:
		var emitter = _add(kinds[1].new())
		_expect("Set pattern" in "".join(emitter.get_warnings()), true)
		emitter.pattern = SweptProjectilePattern.new()
		_expect("Set projectiles" in "".join(emitter.get_warnings()), true)
		emitter.projectiles = _add(kinds[0].new())
		var nodes = _scene.find_children("*", "", true, false).size()
		EditorInterface.get_selection().add_node(emitter)
		for count in [8, 30]:
			emitter.pattern.count = count
			await get_tree().create_timer(0.2).timeout
			_expect(preview.projectile_count, count)
		_expect([emitter.is_playing(), emitter.projectiles.get_count()], [false, 0])
		_expect(_scene.find_children("*", "", true, false).size(), nodes)
		EditorInterface.get_selection().clear()
		await _frames(3)
		_expect(preview.projectile_count, 0)
	return true


func test_a_directed_source_hides_its_rings_and_shows_with_its_director():
	var sketcher = load("res://addons/spawn_budget/editor/source_sketch.gd")
	var source = _add(SpawnSource.new())
	var is_ring = func(handle): return handle.property.begins_with("ring_")
	_expect(sketcher.new(source).handles.filter(is_ring).size(), 3)
	var director = _add(SpawnBudgetDirector.new())
	director.sources = [source]
	var strokes = sketcher.new(source).strokes.size()
	EditorInterface.get_selection().add_node(director)
	_expect([sketcher.new(source).handles.any(is_ring), sketcher.new(source).strokes.size() > strokes], [false, true])
	EditorInterface.get_selection().clear()
	return true


func test_a_dropped_scene_becomes_an_entry_and_ignored_fields_are_hidden():
	EditorInterface.get_resource_filesystem().update_file("res://wolf.tscn")
	var source = _add(SpawnSource.new())
	EditorInterface.inspect_object(source)
	await _frames(3)
	var drag = {type = "files", files = ["res://wolf.tscn", "res://project.godot", "res://wolf.tscn"]}
	_find_script(EditorInterface.get_inspector(), "entries_summary.gd")._drop_data(Vector2.ZERO, drag)
	await _frames(3)
	_expect("1.  wolf:  50%" in _find_script(EditorInterface.get_inspector(), "entries_summary.gd").text, true)
	_undo()
	_expect(source.entries.size(), 0)
	for scatter in [SpawnSource.SCATTER_CIRCLE, SpawnSource.SCATTER_BOX]:
		source.scatter = scatter
		var shown = source.get_property_list().filter(func(it): return it.usage & PROPERTY_USAGE_EDITOR)
		_expect(shown.any(func(it): return it.name == "scatter_extents"), scatter == SpawnSource.SCATTER_BOX)
	return true


func test_one_button_bakes_a_crowds_model_and_can_be_undone():
	var crowd = _add(SpawnBudgetCrowd.new())
	var box = MeshInstance3D.new()
	box.mesh = BoxMesh.new()
	box.name = "Box"
	crowd.scene = PackedScene.new()
	crowd.scene.pack(box)
	box.free()
	for action in ["idle", "move", "attack", "death"]:
		crowd.set(action + "_animation", &"")
	EditorInterface.inspect_object(crowd)
	await _frames(5)
	_find_script(EditorInterface.get_inspector(), "bake_button.gd")._pressed()
	_expect([crowd.model.mesh.get_surface_count(), crowd.get_warnings().size()], [1, 0])
	_undo()
	_expect(crowd.model, null)
	return true


func test_a_streamers_children_are_saved_as_placeholders_and_reopened_whole():
	var top = _named(Node3D.new(), "Town")
	top.add_child(_named(SpawnBudgetStreamer.new(), "Streamer"))
	top.get_child(0).add_child(_named(load("res://wolf.tscn").instantiate(), "Rex"))
	for node in [top.get_child(0), top.get_child(0).get_child(0)]:
		node.owner = top
	var rex = top.get_node("Streamer/Rex")
	rex.position.x = 7
	rex.add_to_group("pets", true)
	rex.visibility_changed.connect(top.show, CONNECT_PERSIST)
	_save(top, "res://town.tscn")
	var before = _scene.scene_file_path
	EditorInterface.open_scene_from_path("res://town.tscn")
	var texts = []
	for twice in 2:
		await _frames(20)
		EditorInterface.save_scene_as("res://town.tscn", false)
		texts.append(FileAccess.get_file_as_string("res://town.tscn"))
		EditorInterface.reload_scene_from_path("res://town.tscn")
	await _frames(20)
	top = EditorInterface.get_edited_scene_root()
	rex = top.get_node("Streamer/Rex")
	_expect([texts[0] == texts[1], 'instance_placeholder="uid://' in texts[0]], [true, true], texts[0] + texts[1])
	_expect([rex.position.x, rex.is_in_group("pets"), rex.visibility_changed.is_connected(top.show)], [7.0, true, true])
	_expect([rex.scene_file_path, rex.get_scene_instance_load_placeholder()], ["res://wolf.tscn", false])
	EditorInterface.open_scene_from_path(before)
	await _frames(20)
	return true


func test_every_class_has_an_icon_an_example_and_help_for_each_member():
	var extension = ConfigFile.new()
	extension.load("res://addons/spawn_budget/spawn_budget.gdextension")
	var unseen = NODES.duplicate()
	for kind in ClassDB.get_class_list():
		var is_ours = ClassDB.class_get_api_type(kind) in [ClassDB.API_EXTENSION, ClassDB.API_EDITOR_EXTENSION]
		if is_ours and not kind.trim_suffix("2D") in INTERNAL:
			unseen.erase(kind)
			_expect(ResourceLoader.exists(extension.get_value("icons", kind, "")), true, kind)
			EditorInterface.get_script_editor().goto_help("class_name:" + kind)
			await _frames(10)
			var page = EditorInterface.get_script_editor().find_child(kind, true, false)
			var text = "".join(
				page.find_children("*", "RichTextLabel", true, false).map(func(it): return it.get_parsed_text())
			)
			var gap = text.find("There is currently no description")
			_expect(text.substr(maxi(gap - 80, 0), 80) if gap >= 0 else "", "", kind)
			_expect(" := " in text or "SpawnBudget.release_or_free(self)" in text, true, kind + " has an example")
	_expect(unseen, [], "classes that were not looked at")
	return true


func test_the_debugger_tab_shows_the_game_runs_commands_and_triggers():
	var game = _named(Node3D.new(), "Game")
	game.add_child(_named(SpawnBudgetDirector.new(), "Ambush"))
	game.get_child(0).add_child(_named(SpawnSource.new(), "Den"))
	game.find_children("*", "", true, false).map(func(it): it.owner = game)
	game.get_child(0).auto_start = false
	game.get_node("Ambush/Den").entries = [_entry(load("res://wolf.tscn"))]
	game.get_node("Ambush/Den").ground_mode = SpawnSource.GROUND_NONE
	_save(game, "res://game.tscn")
	EditorInterface.close_scene()
	await _frames(5)
	EditorInterface.play_custom_scene("res://game.tscn")
	var tab = _find_script(get_tree().root, "debugger_tab.gd")
	var directors = tab._tables["Directors"]
	await _frames(120)
	_expect(directors.get_root().get_child_count(), 0, "nothing is asked while it is closed")
	var is_shown = func(column, text):
		tab._send("spawn_budget:report", [])
		return directors.get_root().get_child_count() > 0 and text in directors.get_root().get_child(0).get_text(column)
	await _until(is_shown.bind(4, "trigger()"))
	directors.button_clicked.emit(directors.get_root().get_child(0), 0, 0, MOUSE_BUTTON_LEFT)
	await _until(is_shown.bind(1, "10"))
	_expect(
		[tab._answer.text, tab._tables["Sources"].get_root().get_child(0).get_text(0)],
		["Triggered Ambush.", "Ambush/Den"]
	)
	EditorInterface.stop_playing_scene()
	await _frames(10)
	return true


func _change_all(object, top):
	for property in _stored(object):
		var value = object.get(property.name)
		match property.type:
			TYPE_BOOL:
				value = not value
			TYPE_INT, TYPE_FLOAT:
				value = (int(value) + 1) % 2 if property.hint == PROPERTY_HINT_ENUM else value + 1
			TYPE_VECTOR2, TYPE_VECTOR3:
				value = value * 2 + (Vector3.ONE if value is Vector3 else Vector2.ONE)
			TYPE_STRING, TYPE_STRING_NAME:
				value = "changed"
			TYPE_DICTIONARY:
				value = {"health": 5}
			TYPE_PACKED_FLOAT64_ARRAY:
				value = [0.0, 7.0]
			TYPE_ARRAY:
				value = [_object_of(property.hint_string.get_slice(":", 1), top)]
			TYPE_OBJECT:
				value = _object_of(property.hint_string, top)
		object.set(property.name, value)
	return object


func _object_of(kind, top):
	var others = {PackedScene = load("res://wolf.tscn"), Mesh = BoxMesh.new(), Material = StandardMaterial3D.new()}
	others.Texture2D = PlaceholderTexture2D.new()
	others.merge({SpriteFrames = SpriteFrames.new(), ArrayMesh = ArrayMesh.new()})
	# A pattern holds patterns, so one is not changed in turn.
	others.SweptProjectilePattern = SweptProjectilePattern.new()
	if ClassDB.is_parent_class(kind, "Node"):
		return top.find_children("*", kind)[-1]
	return others[kind] if kind in others else _change_all(ClassDB.instantiate(kind), top)


func _stored(object):
	var is_ours = ClassDB.class_get_api_type(object.get_class()) != ClassDB.API_CORE
	var properties = ClassDB.class_get_property_list(object.get_class(), true) if is_ours else []
	return properties.filter(func(it): return it.usage & PROPERTY_USAGE_STORAGE)


func _describe(value, is_top = true):
	if value is Array:
		return str(value.map(_describe.bind(false)))
	if value is Node and not is_top:
		return str(value.name)
	if value is Object:
		return value.get_class() + str(_stored(value).map(func(it): return _describe(value.get(it.name), false)))
	return str(value)


func _undo():
	var history = EditorInterface.get_editor_undo_redo()
	history.get_history_undo_redo(history.get_object_history_id(_scene)).undo()


func _add(node):
	_scene.add_child(node, true)
	node.owner = _scene
	return node


func _entry(scene):
	var entry = SpawnBudgetEntry.new()
	entry.scene = scene
	return entry


func _until(condition):
	var deadline = Time.get_ticks_msec() + 30000
	while not condition.call() and Time.get_ticks_msec() < deadline:
		await _frames(10)
	_expect(condition.call(), true, "waiting")


func _expect(actual, expected, what = ""):
	if actual != expected:
		_has_failed = true
		print("  %s: expected %s, got %s" % [what, expected, actual])
