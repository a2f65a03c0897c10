class_name StagingFiles
## Writes the files of a `StagingTwin`'s game as text, which can say all that the editor saves.

var _resources = []
var _lines = []


## The last of the game's files, which may instance the others. Nothing of an earlier game is in the cache.
static func write(game):
	var scenes = []
	for index in game.files.size():
		var file = FileAccess.open(path_of(index), FileAccess.WRITE)
		file.store_string(new()._text_of(game.files[index]))
		file.close()
		scenes.append(ResourceLoader.load(path_of(index), "", ResourceLoader.CACHE_MODE_IGNORE))
		# It has the path already, and would then not be put in the cache.
		scenes[-1].resource_path = ""
		scenes[-1].take_over_path(path_of(index))
	return scenes[-1]


static func path_of(index):
	return "user://staging_twin_%d.tscn" % index


func _text_of(file):
	for node in file.nodes:
		for copy in node.get("count", 1):
			_add_node(node, node.name + (str(copy) if copy else ""))
	for link in file.connections:
		_lines.append('[connection signal="%s" from="%s" to="%s" method="hear" flags=%d]' % link)
	for path in file.editable:
		_lines.append('[editable path="%s"]' % path)
	var external = _resources.filter(func(it): return it.begins_with("[ext"))
	var internal = _resources.filter(func(it): return it.begins_with("[sub"))
	return "\n".join(["[gd_scene format=3]"] + external + internal + _lines) + "\n"


func _add_node(node, name):
	var head = '[node name="%s"' % name
	for key in ["type", "parent", "index"]:
		if key in node:
			head += ' %s="%s"' % [key, node[key]]
	if "id" in node and name == node.name:
		head += " unique_id=%d" % node.id
	if node.references:
		head += " node_paths=%s" % var_to_str(PackedStringArray(node.references.keys()))
	if "group" in node:
		head += ' groups=["%s"]' % node.group
	if "instance" in node:
		head += " instance=%s" % _external("PackedScene", path_of(node.instance))
	if "placeholder" in node:
		head += ' instance_placeholder="%s"' % path_of(node.placeholder)
	_lines.append(head + "]")
	if "script" in node:
		_lines.append("script = %s" % _external("Script", StagingScripts.path_of(node.script)))
	for property in node.values:
		var value = node.values[property]
		_lines.append("%s = %s" % [property, _internal(value) if value is Dictionary else var_to_str(value)])
	for property in node.references:
		_lines.append("%s = %s" % [property, var_to_str(node.references[property])])


func _external(kind, path):
	var id = path.get_file().validate_node_name()
	_add_resource('[ext_resource type="%s" path="%s" id="%s"]' % [kind, path, id])
	return 'ExtResource("%s")' % id


## Nodes that draw the same kind share it.
func _internal(value):
	var is_local = value.get("is_local", false)
	var id = "%s_%s" % [value.resource, is_local]
	_add_resource('[sub_resource type="%s" id="%s"]\nresource_local_to_scene = %s' % [value.resource, id, is_local])
	return 'SubResource("%s")' % id


func _add_resource(text):
	if not text in _resources:
		_resources.append(text)
