@tool
extends Button
## Each entry's scene and share. Scenes that are dropped on it, or picked with a click, become entries.

const INVITATION: String = "+ Drop a scene here, or click"

var _owner_of_entries: Node


func _init(edited: Node = null) -> void:
	_owner_of_entries = edited
	alignment = HORIZONTAL_ALIGNMENT_LEFT
	clip_text = true
	theme_type_variation = &"InspectorActionButton"


func _process(_delta: float) -> void:
	if is_instance_valid(_owner_of_entries):
		text = "\n".join(_shares() + PackedStringArray([INVITATION]))


func _pressed() -> void:
	EditorInterface.popup_quick_open(func(path: String) -> void: add_scenes([path]), [&"PackedScene"])


func _can_drop_data(_at: Vector2, data: Variant) -> bool:
	return not _scenes_in(data).is_empty()


func _drop_data(_at: Vector2, data: Variant) -> void:
	add_scenes(_scenes_in(data))


func add_scenes(paths: PackedStringArray) -> void:
	var entries: Array[SpawnBudgetEntry] = _entries().duplicate()
	for path: String in paths:
		if not path.is_empty():
			entries.append(SpawnBudgetEntry.new())
			entries[-1].scene = load(path)
	if entries == _entries():
		return
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action("Add Spawn Entries")
	history.add_do_property(_owner_of_entries, &"entries", entries)
	history.add_undo_property(_owner_of_entries, &"entries", _entries())
	history.commit_action()


func _entries() -> Array[SpawnBudgetEntry]:
	return _owner_of_entries.get(&"entries")


func _shares() -> PackedStringArray:
	var total: float = 0.0
	for entry: SpawnBudgetEntry in _entries():
		total += entry.weight if entry and entry.is_usable() and entry.exact_count <= 0 else 0.0
	var lines: PackedStringArray = []
	for entry: SpawnBudgetEntry in _entries():
		var title: String = (
			entry.scene.resource_path.get_file().get_basename() if entry and entry.scene else "(no scene)"
		)
		var share: String = "skipped"
		if entry and entry.is_usable():
			share = (
				"exactly %d" % entry.exact_count if entry.exact_count > 0 else "%.0f%%" % (100 * entry.weight / total)
			)
		lines.append("%d.  %s:  %s" % [lines.size(), title, share])
	return lines


func _scenes_in(data: Variant) -> PackedStringArray:
	var dragged: Dictionary = data if data is Dictionary else {}
	var scenes: PackedStringArray = []
	for path: String in dragged.get("files", []):
		if EditorInterface.get_resource_filesystem().get_file_type(path) == "PackedScene":
			scenes.append(path)
	return scenes
