@tool
extends EditorExportPlugin
## Gives an export the scenes that its levels stream, and their measures as they are now.
##
## A level names those scenes only in text, so that loading it does not load them. To Godot that is no dependency.

const WITH_DEPENDENCIES: Array[EditorExportPreset.ExportFilter] = [
	EditorExportPreset.EXPORT_SELECTED_SCENES, EditorExportPreset.EXPORT_SELECTED_RESOURCES
]
const MANIFEST: String = "res://addons/spawn_budget/spawn_budget.gdextension"
const STREAMERS: Array[StringName] = [&"SpawnBudgetStreamer", &"SpawnBudgetStreamer2D"]

var _measured: Dictionary[String, bool] = {}


## Godot asks every loader of a file for its dependencies. This one loads nothing.
class DependencyLister:
	extends ResourceFormatLoader

	var by_file: Dictionary[String, PackedStringArray] = {}

	func _recognize_path(path: String, _type: StringName) -> bool:
		return by_file.has(path)

	func _get_dependencies(path: String, _add_types: bool) -> PackedStringArray:
		return by_file[path]


func _get_name() -> String:
	return "SpawnBudgetStreamedScenes"


func _export_begin(_features: PackedStringArray, _is_debug: bool, _path: String, _flags: int) -> void:
	_measured.clear()
	if get_export_preset().get_export_filter() not in WITH_DEPENDENCIES:
		return
	var lister: DependencyLister = DependencyLister.new()
	var selected: PackedStringArray = get_export_preset().get_files_to_export()
	lister.by_file = _streamed_from(selected + _autoloads())
	# Nothing depends on the library either.
	for file: String in selected:
		if file.get_extension() in ["tscn", "scn"]:
			var streamed: PackedStringArray = lister.by_file.get(file, PackedStringArray())
			lister.by_file[file] = streamed + PackedStringArray([MANIFEST])
			break
	ResourceLoader.add_resource_format_loader(lister)
	for file: String in lister.by_file:
		EditorInterface.get_resource_filesystem().update_file(file)
	ResourceLoader.remove_resource_format_loader(lister)


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	for scene: String in _streamed_by(path):
		if _measured.has(scene):
			continue
		_measured[scene] = true
		for streamer: StringName in STREAMERS:
			var files: Dictionary = ClassDB.class_call_static(streamer, &"_files_to_export", scene)
			for file: String in files:
				var bytes: PackedByteArray = files[file]
				add_file(file, bytes, false)


## For each level that these files lead to, the paths of the scenes that it streams.
func _streamed_from(files: PackedStringArray) -> Dictionary[String, PackedStringArray]:
	var by_level: Dictionary[String, PackedStringArray] = {}
	var seen: Dictionary[String, bool] = {}
	var waiting: Array[String] = []
	waiting.assign(files)
	while waiting:
		var next: String = waiting.pop_back()
		var path: String = _path_of(next)
		if seen.has(path) or not ResourceLoader.exists(path):
			continue
		seen[path] = true
		var streamed: PackedStringArray = PackedStringArray(Array(_streamed_by(path)).map(_path_of))
		if streamed:
			by_level[path] = streamed
		waiting.append_array(streamed + ResourceLoader.get_dependencies(path))
	return by_level


## As the file names them: by UID, or by path.
func _streamed_by(path: String) -> PackedStringArray:
	if not _may_stream(path):
		return []
	var level: PackedScene = load(path) as PackedScene
	if not level:
		return []
	var state: SceneState = level.get_state()
	var scenes: Dictionary[String, bool] = {}
	for node: int in state.get_node_count():
		if state.is_node_instance_placeholder(node):
			scenes[state.get_node_instance_placeholder(node)] = true
			continue
		for property: int in state.get_node_property_count(node):
			var value: Variant = state.get_node_property_value(node, property)
			if state.get_node_property_name(node, property) == &"addable_scenes" and value is PackedStringArray:
				for scene: String in value:
					scenes[scene] = true
	return PackedStringArray(scenes.keys())


## Spares loading most scenes.
func _may_stream(path: String) -> bool:
	if path.get_extension() != "tscn":
		return path.get_extension() == "scn"
	var text: String = FileAccess.get_file_as_string(path)
	return "instance_placeholder" in text or "addable_scenes" in text


## From a path, a UID, or a dependency as Godot lists it: a UID, a type and a path.
func _path_of(file: String) -> String:
	var parts: PackedStringArray = file.split("::")
	var id: int = ResourceUID.text_to_id(parts[0])
	return ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else parts[-1]


func _autoloads() -> PackedStringArray:
	var files: PackedStringArray = []
	for setting: Dictionary in ProjectSettings.get_property_list():
		var setting_name: String = setting["name"]
		if setting_name.begins_with("autoload/"):
			files.append(str(ProjectSettings.get_setting(setting_name)).trim_prefix("*"))
	return files
