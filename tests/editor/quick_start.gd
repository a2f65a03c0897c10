@tool
extends "driver.gd"
## Follows the README's quick start. A step whose words have changed fails, until it is followed here as it now reads.

const ENEMY = """extends Node3D

var target: Node3D


func _on_spawned_from_pool(_source: SpawnSource, was_pooled: bool) -> void:
	print("reused" if was_pooled else "new", " on the ground" if absf(global_position.y + 3) < 0.01 else " in the air")
	get_tree().create_timer(0.5).timeout.connect(_as_in_the_readme)


"""

var _source


func _drive():
	var steps = {
		"Enable **SpawnBudget** in Project > Project Settings > Plugins.": _enable,
		"Add a **SpawnSource** to a level that has a camera, and ground with a collider on layer 1.": _add_source,
		"Drop a scene whose root is a Node3D on the box above its **Entries**. Run the game.": _drop_scene,
	}
	for step in RegEx.create_from_string(r"(?m)^\d\. (.*)$").search_all(OS.get_environment("QUICK_START")):
		await steps[step.get_string(1)].call()
	# With no thumbnail, which the headless renderer cannot make.
	EditorInterface.save_scene_as("res://level.tscn", false)
	ProjectSettings.set_setting("application/run/main_scene", "res://level.tscn")
	ProjectSettings.set_setting("editor_plugins/enabled", PackedStringArray(_enabled_plugins_but_this()))
	ProjectSettings.save()


func _enabled_plugins_but_this():
	return Array(ProjectSettings.get_setting("editor_plugins/enabled")).filter(func(it): return not "driver" in it)


func _enable():
	EditorInterface.set_plugin_enabled(PLUGIN, true)
	await _frames(5)


func _add_source():
	_save(_named(Node3D.new(), "Level"), "res://level.tscn")
	EditorInterface.open_scene_from_path("res://level.tscn")
	await _frames(20)
	var level = EditorInterface.get_edited_scene_root()
	_add(level, "Camera3D").position = Vector3(0, 5, 10)
	var ground = _add(level, "CSGBox3D")
	ground.use_collision = true
	ground.size = Vector3(100, 2, 100)
	ground.position.y = -4
	_source = _add(level, "SpawnSource")


func _drop_scene():
	FileAccess.open("res://enemy.gd", FileAccess.WRITE).store_string(ENEMY + OS.get_environment("QUICK_START_CODE"))
	EditorInterface.get_resource_filesystem().update_file("res://enemy.gd")
	var enemy = _named(Node3D.new(), "Enemy")
	enemy.set_script(load("res://enemy.gd"))
	_save(enemy, "res://enemy.tscn")
	EditorInterface.get_resource_filesystem().update_file("res://enemy.tscn")
	EditorInterface.inspect_object(_source)
	await _frames(3)
	var box = _find_script(EditorInterface.get_inspector(), "entries_summary.gd")
	box._drop_data(Vector2.ZERO, {type = "files", files = ["res://enemy.tscn"]})
	await _frames(3)


func _add(level, kind):
	var node = _named(ClassDB.instantiate(kind), kind)
	level.add_child(node)
	node.owner = level
	return node
