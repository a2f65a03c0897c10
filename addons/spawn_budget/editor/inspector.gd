@tool
extends EditorInspectorPlugin

const EntriesSummary: GDScript = preload("entries_summary.gd")
const RampPlot: GDScript = preload("ramp_plot.gd")


func _can_handle(object: Object) -> bool:
	return object.get_class().trim_suffix("2D") in ["SpawnSource", "SpawnBudgetDirector"]


func _parse_property(
	object: Object, _type: Variant.Type, name: String, _hint: PropertyHint, _hint_text: String, _usage: int, _wide: bool
) -> bool:
	var control: Control
	if name == "entries":
		control = EntriesSummary.new(object)
	elif name == "ramp_initial_max_alive":
		control = RampPlot.new(object)
	if control:
		add_custom_control(control)
	return false
