@tool
extends EditorPlugin
## Does in the editor what a person would, once it has opened, and then closes it.

const PLUGIN = "spawn_budget"

var _quiet_frames = 0


## It does not wait with `await`: finding a new extension reloads every script, which would cancel that.
func _process(_delta):
	_quiet_frames = 0 if EditorInterface.get_resource_filesystem().is_scanning() else _quiet_frames + 1
	if _quiet_frames < 30:
		return
	set_process(false)
	await call("_drive")
	print("DONE")
	get_tree().quit()


func _find_script(top, file):
	var is_it = func(node): return node.get_script() and node.get_script().resource_path.ends_with(file)
	return top.find_children("*", "", true, false).filter(is_it)[-1]


func _named(node, name):
	node.name = name
	return node


func _save(top, path):
	var packed = PackedScene.new()
	packed.pack(top)
	top.free()
	ResourceSaver.save(packed, path)
	return load(path)


func _frames(count):
	for frame in count:
		await get_tree().process_frame
