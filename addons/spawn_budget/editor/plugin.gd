@tool
extends EditorPlugin
## It names no class of the library, so that it can say why one did not load.

const Gizmo: GDScript = preload("gizmo.gd")
const CanvasGizmos: GDScript = preload("canvas_gizmos.gd")
const Debugger: GDScript = preload("debugger.gd")
const ExportCheck: GDScript = preload("export_check.gd")
const PatternPreview: GDScript = preload("pattern_preview.gd")
const StreamedExport: GDScript = preload("streamed_export.gd")
const AUTOLOAD: String = "SpawnBudget"
const FOLDER: String = "res://addons/spawn_budget/editor/"

var _gizmos: Array[EditorNode3DGizmoPlugin] = []
var _canvas_gizmos: CanvasGizmos
var _pattern_preview: PatternPreview
var _inspector: EditorInspectorPlugin
var _debugger: EditorDebuggerPlugin
var _export_plugins: Array[EditorExportPlugin] = []


func _enable_plugin() -> void:
	add_autoload_singleton(AUTOLOAD, "res://addons/spawn_budget/spawn_budget.gd")
	_autoload_changed()
	_give_gizmos_to_the_open_scene()


func _disable_plugin() -> void:
	remove_autoload_singleton(AUTOLOAD)
	_autoload_changed()


func _enter_tree() -> void:
	if not _has_library():
		push_error(_why_there_is_no_library())
		return
	var source_sketch: GDScript = load(FOLDER + "source_sketch.gd")
	var volume_sketch: GDScript = load(FOLDER + "volume_sketch.gd")
	_gizmos = [Gizmo.new("SpawnSource", source_sketch), Gizmo.new("TickGroupVolume", volume_sketch)]
	var sketchers: Dictionary[String, GDScript] = {"SpawnSource2D": source_sketch, "TickGroupVolume2D": volume_sketch}
	_canvas_gizmos = CanvasGizmos.new(sketchers)
	_inspector = (load(FOLDER + "inspector.gd") as GDScript).new()
	_pattern_preview = PatternPreview.new()
	add_child(_pattern_preview)
	_debugger = Debugger.new()
	_export_plugins = [ExportCheck.new(), StreamedExport.new()]
	for gizmo: EditorNode3DGizmoPlugin in _gizmos:
		add_node_3d_gizmo_plugin(gizmo)
	set_force_draw_over_forwarding_enabled()
	get_undo_redo().version_changed.connect(update_overlays)
	add_inspector_plugin(_inspector)
	add_debugger_plugin(_debugger)
	for plugin: EditorExportPlugin in _export_plugins:
		add_export_plugin(plugin)
	EditorInterface.get_inspector().property_edited.connect(_on_property_edited)
	EditorInterface.get_selection().selection_changed.connect(_redraw_sources)


func _exit_tree() -> void:
	if not _inspector:
		return
	for gizmo: EditorNode3DGizmoPlugin in _gizmos:
		remove_node_3d_gizmo_plugin(gizmo)
	get_undo_redo().version_changed.disconnect(update_overlays)
	_pattern_preview.free()
	remove_inspector_plugin(_inspector)
	remove_debugger_plugin(_debugger)
	for plugin: EditorExportPlugin in _export_plugins:
		remove_export_plugin(plugin)
	EditorInterface.get_inspector().property_edited.disconnect(_on_property_edited)
	EditorInterface.get_selection().selection_changed.disconnect(_redraw_sources)


func _handles(object: Object) -> bool:
	return object.is_class("SpawnSource2D") or object.is_class("TickGroupVolume2D")


func _forward_canvas_force_draw_over_viewport(overlay: Control) -> void:
	_canvas_gizmos.draw(overlay)


func _forward_canvas_gui_input(event: InputEvent) -> bool:
	var was_used: bool = _canvas_gizmos.take_input(event)
	if was_used:
		update_overlays()
	return was_used


func _has_library() -> bool:
	return ClassDB.class_exists(&"SpawnBudgetServer")


func _why_there_is_no_library() -> String:
	if OS.has_feature("double"):
		return "SpawnBudget does not work in a double-precision build of Godot. Use a standard build."
	var platform: String = "%s on %s" % [OS.get_name(), Engine.get_architecture_name()]
	return "SpawnBudget's library for %s did not load. See Platforms in addons/spawn_budget/README.md." % platform


## An entry or a profile is edited without its node hearing of it.
func _on_property_edited(_property: String) -> void:
	update_overlays()
	var node: Node = EditorInterface.get_inspector().get_edited_object() as Node
	if node and node.has_method(&"get_warnings"):
		node.update_configuration_warnings()


## Selecting a director shows its sources, which do not hear of it.
func _redraw_sources() -> void:
	update_overlays()
	var scene: Node = EditorInterface.get_edited_scene_root()
	if scene:
		for source: Node3D in scene.find_children("*", "SpawnSource"):
			source.update_gizmos()


## A node asks for its gizmo once, and those that are there already were told that there is none.
func _give_gizmos_to_the_open_scene() -> void:
	var scene: Node = EditorInterface.get_edited_scene_root()
	if not scene:
		return
	for node: Node in scene.find_children("*", "Node3D") + [scene]:
		if node.is_class("SpawnSource") or node.is_class("TickGroupVolume"):
			(node as Node3D).clear_gizmos()
			(node as Node3D).update_gizmos()


func _autoload_changed() -> void:
	ProjectSettings.save()
	var scene: Node = EditorInterface.get_edited_scene_root()
	if scene:
		scene.propagate_call(&"update_configuration_warnings")
