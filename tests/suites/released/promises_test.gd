extends TestCase
## What was released keeps working. Nothing in `res://released` is ever changed or removed, only added to.

const LISTING = "res://released/api.txt"
const SCENES = "res://released/scenes"


func _lines_of(path):
	return Array(FileAccess.get_file_as_string(path).strip_edges().split("\n"))


func _scene_files():
	return Array(DirAccess.get_files_at(SCENES)).filter(func(it): return it.ends_with(".tscn")).map(SCENES.path_join)


func _text_of(value):
	if value is Array:
		return str(value.map(_text_of))
	if value is Object:
		return str(value.name) if value is Node else value.get_class()
	return var_to_str(value).replace("\n", " ")


## Each stored property of one of our objects and of those that it holds, as `Class.property = value`.
func _stored_in(object):
	var lines = []
	if object and object.get_class() in PublicApi.classes():
		for property in PublicApi.properties(object.get_class()):
			if property.usage & PROPERTY_USAGE_STORAGE:
				var value = object.get(property.name)
				lines.append("%s.%s = %s" % [object.get_class(), property.name, _text_of(value)])
				for held in value if value is Array else [value]:
					lines += _stored_in(held) if held is Resource else []
	return lines


func _stored_in_scene(path):
	var top = load(path).instantiate()
	var lines = Make.below(top).reduce(func(all, node): return all + _stored_in(node), [])
	top.free()
	return lines


func test_nothing_in_the_listing_has_changed_or_gone():
	var present = PublicApi.lines()
	for line in _lines_of(LISTING):
		check(line in present, "Games depend on this, and it has changed or gone: " + line)


func test_the_listing_holds_all_that_is_public():
	var listed = _lines_of(LISTING)
	for line in PublicApi.lines():
		check(line in listed, "Add to %s: %s" % [LISTING, line])


func test_each_released_scene_opens_with_every_value():
	for path in _scene_files():
		var present = _stored_in_scene(path)
		for line in _lines_of(path.get_basename() + ".txt"):
			check(line in present, "%s no longer gives %s" % [path, line])


func test_every_stored_property_is_set_in_a_released_scene():
	var set_somewhere = _scene_files().reduce(func(all, path): return all + _stored_in_scene(path), [])
	for kind in PublicApi.classes():
		var is_storable = ClassDB.is_parent_class(kind, "Node") or ClassDB.is_parent_class(kind, "Resource")
		var blank = ClassDB.instantiate(kind) if is_storable else null
		for default in _stored_in(blank):
			var differs = func(line): return line != default and line.get_slice(" = ", 0) == default.get_slice(" = ", 0)
			check(set_somewhere.any(differs), "Add a scene to %s that changes %s" % [SCENES, default])
		if blank is Node:
			blank.free()
