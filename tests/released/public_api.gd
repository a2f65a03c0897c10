class_name PublicApi
## The whole public API as the engine reports it, one line for each thing that a game can depend on.

## The editor hides these, but ClassDB does not tell a script so.
const INTERNAL = [
	"SpawnBudgetContainer",
	"SpawnBudgetContainer2D",
	"SpawnBudgetCallbackReceiver",
	"SpawnBudgetNetworkHub",
	"SpawnBudgetSentinel",
	"SpawnBudgetTickGate"
]


static func lines():
	var found = []
	for kind in classes():
		found.append("class %s extends %s" % [kind, ClassDB.get_parent_class(kind)])
		found.append_array(_members(kind).map(func(member): return "%s %s" % [kind, member]))
	for setting in ProjectSettings.get_property_list():
		if setting.name.begins_with("spawn_budget/") and not "." in setting.name:
			found.append("setting " + _declare(setting, [ProjectSettings.property_get_revert(setting.name)]))
	for line in SpawnBudget.run_command("help").split("\n"):
		found.append("command " + line.get_slice(":", 0))
	return found


static func classes():
	var is_public = func(kind):
		return ClassDB.class_get_api_type(kind) == ClassDB.API_EXTENSION and not kind in INTERNAL
	return Array(ClassDB.get_class_list()).filter(is_public)


static func properties(kind):
	var headings = PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP | PROPERTY_USAGE_CATEGORY
	return ClassDB.class_get_property_list(kind, true).filter(func(it): return not it.usage & headings)


static func _members(kind):
	var members = []
	var accessors = []
	# The server's properties start from the project settings.
	var sample = null if kind == "SpawnBudgetServer" else ClassDB.instantiate(kind)
	for property in properties(kind):
		var setter = ClassDB.class_get_property_setter(kind, property.name)
		var getter = ClassDB.class_get_property_getter(kind, property.name)
		accessors += [setter, getter] if not property.name.begins_with("status_") else []
		var default = [sample.get(property.name)] if sample and setter else []
		members.append("property " + _declare(property, default) + ("" if setter else "  # read-only"))
	if sample is Node:
		sample.free()
	var public = ClassDB.class_get_method_list(kind, true).filter(func(it): return not it.name.begins_with("_"))
	var methods = public.map(func(it): return ("accessor " if it.name in accessors else "method ") + _signature(it))
	methods.sort()
	members += methods
	for declared in ClassDB.class_get_signal_list(kind, true):
		members.append("signal %s(%s)" % [declared.name, _parameters(declared)])
	for constant in ClassDB.class_get_integer_constant_list(kind, true):
		members.append("constant %s = %d" % [constant, ClassDB.class_get_integer_constant(kind, constant)])
	return members


static func _signature(method):
	var prefix = "static " if method.flags & METHOD_FLAG_STATIC else ""
	var returns_nothing = method.return.type == TYPE_NIL and not method.return.usage & PROPERTY_USAGE_NIL_IS_VARIANT
	return (
		"%s%s(%s) -> %s"
		% [prefix, method.name, _parameters(method), "void" if returns_nothing else _type(method.return)]
	)


static func _parameters(method):
	var first_optional = method.args.size() - method.default_args.size()
	var default = func(index): return [method.default_args[index - first_optional]] if index >= first_optional else []
	return ", ".join(
		range(method.args.size()).map(func(index): return _declare(method.args[index], default.call(index)))
	)


## `default` holds one value, or none. What is stored of a choice is its number, so the choices are listed too.
static func _declare(info, default):
	var declaration = "%s: %s" % [info.name, _type(info)]
	for value in default:
		var is_a_list = value is Array or typeof(value) >= TYPE_PACKED_BYTE_ARRAY
		declaration += " = " + (str(Array(value)) if is_a_list else var_to_str(value))
	if info.hint == PROPERTY_HINT_ENUM and default:
		var choices = Array(info.hint_string.split(","))
		var number = func(index): return choices[index].get_slice(":", 1) if ":" in choices[index] else str(index)
		var numbered = range(choices.size()).map(func(it): return number.call(it) + " " + choices[it].get_slice(":", 0))
		declaration += "  # " + ", ".join(numbered)
	return declaration


static func _type(info):
	if info.type == TYPE_ARRAY and info.hint_string:
		return "Array[%s]" % info.hint_string.split(":")[-1]
	if info.class_name:
		return info.class_name
	return "Variant" if info.type == TYPE_NIL else type_string(info.type)
