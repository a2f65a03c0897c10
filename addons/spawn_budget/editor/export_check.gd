@tool
extends EditorExportPlugin
## Says so when a game is exported to a platform that the addon has no library for.

const FOLDER: String = "res://addons/spawn_budget"
const PROCESSORS: PackedStringArray = ["x86_64", "x86_32", "arm64", "arm32", "rv64", "ppc64", "loongarch64", "wasm32"]


func _get_name() -> String:
	return "SpawnBudget"


func _export_begin(features: PackedStringArray, _is_debug: bool, _path: String, _flags: int) -> void:
	var platforms: Array[String] = _platforms_with_a_library()
	for platform: String in platforms:
		if Array(platform.split(".")).all(func(tag: String) -> bool: return tag in features):
			if "web" in features and not get_option(&"variant/extensions_support"):
				_report("The web needs Extensions Support. Turn it on under Variant in the export preset.")
			return
	var processors: Array = Array(PROCESSORS).filter(func(tag: String) -> bool: return tag in features)
	var target: String = " on ".join([get_export_platform().get_os_name()] + processors.slice(0, 1))
	var problem: String = "There is no library for %s, so this game will not work there." % target
	var fix: String = (
		"Export to one of: %s. See Platforms in %s/README.md." % [", ".join(platforms).replace(".single", ""), FOLDER]
	)
	_report(problem + " " + fix)


func _report(text: String) -> void:
	get_export_platform().add_message(EditorExportPlatform.EXPORT_MESSAGE_ERROR, "SpawnBudget", text)


## Each as its feature tags, such as "linux.single.x86_64".
func _platforms_with_a_library() -> Array[String]:
	var manifest: ConfigFile = ConfigFile.new()
	var platforms: Array[String] = []
	if manifest.load(FOLDER.path_join("spawn_budget.gdextension")) == OK and manifest.has_section("libraries"):
		for platform: String in manifest.get_section_keys("libraries"):
			var library: String = manifest.get_value("libraries", platform)
			if FileAccess.file_exists(library if library.is_absolute_path() else FOLDER.path_join(library)):
				platforms.append(platform)
	return platforms
