@tool
extends EditorPlugin

const AUTOLOAD: String = "SpawnBudget"


func _enable_plugin() -> void:
	var folder: String = (get_script() as Script).resource_path.get_base_dir().get_base_dir()
	add_autoload_singleton(AUTOLOAD, folder.path_join("spawn_budget.gd"))
	ProjectSettings.save()


func _disable_plugin() -> void:
	remove_autoload_singleton(AUTOLOAD)
	ProjectSettings.save()
