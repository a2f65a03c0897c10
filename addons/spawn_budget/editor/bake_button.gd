@tool
extends Button
## Bakes a crowd's model from its scene, with the animations that the crowd names.

const ANIMATIONS: Array[StringName] = [&"idle_animation", &"move_animation", &"attack_animation", &"death_animation"]

var _crowd: SpawnBudgetCrowd


func _init(crowd: SpawnBudgetCrowd = null) -> void:
	_crowd = crowd
	theme_type_variation = &"InspectorActionButton"


func _process(_delta: float) -> void:
	disabled = not is_instance_valid(_crowd) or not _crowd.scene
	text = "Set Promotion > Scene to bake it" if disabled else "Bake Model from Scene"


func _pressed() -> void:
	var names: PackedStringArray = []
	for property: StringName in ANIMATIONS:
		var animation: String = _crowd.get(property)
		if animation and not animation in names:
			names.append(animation)
	var model: SpawnBudgetCrowdModel = SpawnBudgetCrowdModel.bake(_crowd.scene, names)
	if model:
		var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
		history.create_action("Bake Crowd Model")
		history.add_do_property(_crowd, &"model", model)
		history.add_undo_property(_crowd, &"model", _crowd.model)
		history.commit_action()
