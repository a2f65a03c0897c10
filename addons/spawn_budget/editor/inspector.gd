@tool
extends EditorInspectorPlugin

const BakeButton: GDScript = preload("bake_button.gd")
const EntriesSummary: GDScript = preload("entries_summary.gd")
const RampPlot: GDScript = preload("ramp_plot.gd")


func _can_handle(object: Object) -> bool:
	return object.get_class().trim_suffix("2D") in ["SpawnSource", "SpawnBudgetDirector", "SpawnBudgetCrowd"]


func _parse_property(
	object: Object, _type: Variant.Type, name: String, _hint: PropertyHint, _hint_text: String, _usage: int, _wide: bool
) -> bool:
	var control: Control
	if name == "entries":
		control = EntriesSummary.new(object)
	elif name == "ramp_initial_max_alive":
		control = RampPlot.new(object)
	elif name == "model" and object is SpawnBudgetCrowd:
		control = BakeButton.new(object)
	if control:
		add_custom_control(control)
	return false
