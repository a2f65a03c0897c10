extends RefCounted
## All that can be read of an instance, as plain data. It needs nothing else of the tests, so that
## `tools/compare-staging` can copy it into a game.

var _root
## Resources without a file are numbered as they are met, which shows which are shared.
var _numbers = {}
var _stored_names = {}


## By path. Without `has_values` it is only the shape, which time does not change.
static func of(root, has_values = true):
	var printer = new()
	printer._root = root
	var nodes = {}
	var pending = [root]
	while pending:
		var node = pending.pop_back()
		pending.append_array(node.get_children())
		var facts = printer._shape_of(node)
		if has_values:
			facts.values = printer._values_of(node)
			facts.connections = printer._connections_of(node)
		nodes[printer._path_of(node)] = facts
	return nodes


## A name that Godot made up has another number in each instance.
func _path_of(node):
	if node == _root:
		return "."
	if not _root.is_ancestor_of(node):
		return "outside"
	var name = "#%d" % node.get_index(true) if node.name.begins_with("@") else str(node.name)
	return _path_of(node.get_parent()).path_join(name)


func _shape_of(node):
	var groups = node.get_groups().map(str).filter(func(group): return not group.begins_with("_"))
	groups.sort()
	var is_below = node != _root
	return {
		kind = node.get_class(),
		index = node.get_index() if is_below else 0,
		owner = _path_of(node.owner) if is_below and node.owner else "",
		groups = groups,
		file = node.scene_file_path,
		is_unique = is_below and node.owner != null and node.owner.get_node_or_null("%" + node.name) == node,
		is_editable = is_below and _root.is_editable_instance(node),
		is_ready = node.is_node_ready(),
		is_processing = [node.is_processing(), node.is_physics_processing()],
	}


func _values_of(object):
	var values = {}
	var kind = [object.get_class(), object.get_script()]
	if not kind in _stored_names:
		var stored = object.get_property_list().filter(func(it): return it.usage & PROPERTY_USAGE_STORAGE)
		_stored_names[kind] = stored.map(func(it): return it.name).filter(func(it): return not "/" in it)
	for name in _stored_names[kind]:
		values[name] = _plain(object.get(name))
	for name in object.get_meta_list():
		values["metadata/" + name] = _plain(object.get_meta(name))
	if object is Node3D or object is Node2D:
		values.global_transform = object.global_transform
	if object is CollisionObject3D or object is CollisionObject2D:
		values.shapes = Array(object.get_shape_owners()).map(func(it): return _plain(object.shape_owner_get_owner(it)))
	return values


## Those of the scene's files.
func _connections_of(node):
	var found = []
	for connection in node.get_incoming_connections():
		if connection.flags & CONNECT_PERSIST:
			var callable = connection.callable
			var from = [_plain(connection.signal.get_object()), connection.signal.get_name()]
			found.append(from + [callable.get_method(), _plain(callable.get_bound_arguments()), connection.flags])
	return found


func _plain(value):
	if value is Array:
		return [value.get_typed_builtin()] + Array(value).map(_plain)
	if value is Dictionary:
		return [value.is_typed()] + value.keys().map(func(key): return [_plain(key), _plain(value[key])])
	if typeof(value) != TYPE_OBJECT:
		return type_string(typeof(value)) if typeof(value) in [TYPE_RID, TYPE_CALLABLE, TYPE_SIGNAL] else value
	if not is_instance_valid(value):
		return null
	return "node " + _path_of(value) if value is Node else _plain_object(value)


func _plain_object(object):
	if object is Resource and object.resource_path:
		return object.resource_path
	if object in _numbers:
		return _numbers[object]
	_numbers[object] = "%s %d" % [object.get_class(), _numbers.size()]
	if object is Resource and object.resource_local_to_scene:
		return [_numbers[object], _plain(object.get_local_scene()), _values_of(object)]
	return _numbers[object]
