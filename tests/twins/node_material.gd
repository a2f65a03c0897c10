class_name NodeMaterial
extends RefCounted
## Draws node classes, their properties and values for those from ClassDB, as plain data.

## By a part of their names. They need a device, a network or a window, or leak in any scene.
const UNFIT_CLASSES = ["XR", "MissingNode", "StatusIndicator", "HTTPRequest", "Window", "Dialog", "Popup", "GraphEdit"]
## By the start of their names. They run the node on another thread, or are the editor's.
const UNFIT_PROPERTIES = ["process_thread", "unique_name_in_owner"]
## A resource is drawn from these, where one fits the property.
const RESOURCES = [
	"BoxShape3D",
	"SphereShape3D",
	"RectangleShape2D",
	"CircleShape2D",
	"BoxMesh",
	"StandardMaterial3D",
	"CanvasItemMaterial",
	"PhysicsMaterial",
	"PlaceholderTexture2D",
	"Gradient",
	"Curve",
]
const PLAIN_TYPES = [TYPE_BOOL, TYPE_INT, TYPE_FLOAT, TYPE_STRING, TYPE_VECTOR2, TYPE_VECTOR3, TYPE_COLOR]

var _classes = {}
var _properties = {}


static func pick(random, items):
	return items[random.randi() % items.size()]


## Turns a value from `draw_property` into what the property takes.
static func build(value):
	return ClassDB.instantiate(value.resource) if value is Dictionary else value


## The classes that extend `base` and not `but`, in a fixed order.
func classes(base, but = ""):
	if not [base, but] in _classes:
		var all = [base] + Array(ClassDB.get_inheriters_from_class(base))
		all = all.filter(func(kind): return _is_fit(kind) and not (but and ClassDB.is_parent_class(kind, but)))
		all.sort()
		_classes[[base, but]] = all
	return _classes[[base, but]]


## `{name, value}`. Half of them are the class's own, which its many inherited ones would crowd out.
func draw_property(random, kind):
	var own = _properties_of(kind, true)
	var info = pick(random, own if own and random.randi() % 2 else _properties_of(kind, false))
	return {name = info.name, value = _draw_value(random, info)}


func _is_fit(kind):
	var is_core = ClassDB.class_get_api_type(kind) == ClassDB.API_CORE
	return is_core and ClassDB.can_instantiate(kind) and not UNFIT_CLASSES.any(func(part): return part in kind)


func _properties_of(kind, only_own):
	if not [kind, only_own] in _properties:
		_properties[[kind, only_own]] = ClassDB.class_get_property_list(kind, only_own).filter(_can_draw)
	return _properties[[kind, only_own]]


func _can_draw(info):
	var is_for_games = info.usage & (PROPERTY_USAGE_STORAGE | PROPERTY_USAGE_EDITOR)
	if not is_for_games or info.usage & PROPERTY_USAGE_READ_ONLY or UNFIT_PROPERTIES.any(info.name.begins_with):
		return false
	return info.type in PLAIN_TYPES or not _resources_for(info).is_empty()


func _resources_for(info):
	if info.hint != PROPERTY_HINT_RESOURCE_TYPE:
		return []
	var wanted = Array(info.hint_string.split(","))
	return RESOURCES.filter(func(kind): return wanted.any(func(base): return ClassDB.is_parent_class(kind, base)))


func _draw_value(random, info):
	var sizes = range(3).map(func(_axis): return random.randi_range(1, 8) / 4.0)
	var by_type = {
		TYPE_BOOL: random.randi() % 2 == 0,
		TYPE_STRING: "word",
		TYPE_VECTOR2: Vector2(sizes[0], sizes[1]),
		TYPE_VECTOR3: Vector3(sizes[0], sizes[1], sizes[2]),
		TYPE_COLOR: Color(sizes[0] / 2, sizes[1] / 2, sizes[2] / 2),
	}
	if info.type in by_type:
		return by_type[info.type]
	if info.type == TYPE_OBJECT:
		return {resource = pick(random, _resources_for(info))}
	if info.hint == PROPERTY_HINT_ENUM:
		return pick(random, _values_of_enum(info.hint_string))
	var number = sizes[0] * (4 if info.type == TYPE_INT else 1)
	if info.hint == PROPERTY_HINT_RANGE:
		var unit = deg_to_rad(1) if "radians_as_degrees" in info.hint_string else 1.0
		var limits = info.hint_string.split_floats(",")
		number = clampf(number, limits[0] * unit, limits[1] * unit)
	return type_convert(number, info.type)


## From a hint such as "Off,On,Automatic:5".
func _values_of_enum(hint):
	var values = []
	for option in hint.split(","):
		var next = values[-1] + 1 if values else 0
		values.append(int(option.get_slice(":", 1)) if ":" in option else next)
	return values
