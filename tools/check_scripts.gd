extends SceneTree
## Compiles every script of the project that it is run in. Godot prints what it finds.


func _process(_delta: float) -> bool:
	if _compile_below("res://") == 0:
		push_error("No script was found.")
	return true


func _compile_below(folder: String) -> int:
	var count: int = 0
	for file: String in DirAccess.get_files_at(folder):
		if file.get_extension() == "gd":
			count += 1
			if not load(folder.path_join(file)):
				push_error("%s does not compile." % file)
	for child: String in DirAccess.get_directories_at(folder):
		if not child.begins_with("."):
			count += _compile_below(folder.path_join(child))
	return count
