class_name StagingSide
extends TwinSide
## Instantiates a `StagingTwin`'s scene, meddles with it and frees it.

const ScenePrint = preload("scene_print.gd")

var root
var _log = []
## All its values, read in the frame of its arrival, before time can change them.
var _on_arrival
var _taken = []
var _seen_by_guests = []


## What the game puts into an instance.
class Guest:
	extends Node

	var seen

	func _exit_tree():
		seen.append([get_child_count(), get_parent().get_child_count() if owner else 0])


func set_up(game):
	Engine.set_meta("staging_log", _log)
	Bus.event.connect(_look_around)
	var scene = StagingFiles.write(game)
	if game.is_repacked:
		# `pack` names a parent by its index, where a text file has its path.
		var state = PackedScene.GEN_EDIT_STATE_MAIN if OS.has_feature("editor") else PackedScene.GEN_EDIT_STATE_DISABLED
		var sample = scene.instantiate(state)
		scene = PackedScene.new()
		scene.pack(sample)
		sample.free()
		_log.clear()
	await bring(scene, game.is_streamed)
	await test.frames(2)


func bring(scene, _is_streamed):
	var made = scene.instantiate()
	made.transform = place()
	level.add_child(made)
	note_arrival(made)
	await test.frames()


func take_away():
	root.queue_free()
	await test.frames(2)


func place():
	return Transform2D(0.5, Vector2(3, 4)) if level is Node2D else Transform3D(Basis(Vector3.UP, 0.5), Vector3(3, 0, 4))


func note_arrival(node):
	root = node
	_on_arrival = ScenePrint.of(root)


func apply(action):
	var node = root.get_node_or_null(action[1]) if is_instance_valid(root) else null
	if node == null or (node == root and action[0] in ["free node", "take node", "give script"]):
		return
	match action[0]:
		"add child":
			node.add_child(Make.node(Guest.new(), {name = "Added", seen = _seen_by_guests}), true)
		"free node":
			node.free()
		"take node":
			node.get_parent().remove_child(node)
			level.add_child(node, true)
			_taken.append(node)
		"give script":
			if node.get_script() == null:
				node.set_script(Guest)
				node.seen = _seen_by_guests
		"listen":
			root.tree_exiting.connect(func(): _log.append(ScenePrint.of(root, false).size()))
		"visit":
			root.propagate_call("visit")
		"call":
			if node.has_signal("called"):
				node.called.emit()
		"release":
			await take_away()
		"queue_free":
			root.queue_free()
	await test.frames(2)


func observe():
	var seen = {log = _log.duplicate(), on_arrival = _on_arrival}
	seen.shape = ScenePrint.of(root, false) if is_instance_valid(root) else {}
	seen.taken = _taken.map(func(node): return ScenePrint.of(node, false) if is_instance_valid(node) else {})
	# The engine visits children in the order they were added, so scenery comes before a sibling that entered last.
	_seen_by_guests.sort()
	seen.by_guests = _seen_by_guests.duplicate()
	_on_arrival = null
	_log.clear()
	return seen


## What an autoload sees when a script calls it.
func _look_around(node, _what):
	if not node.is_top:
		_log.append(node.get_parent().get_children().map(node.state_of))
