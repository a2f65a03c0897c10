class_name Differences
## Compares plain data. Floats, and the vectors and transforms that are made of them, may differ by a tolerance.

const MISSING = "nothing"


## One line for each place where `actual` is not `expected`, such as `wolf/position: (1, 0), not (2, 0)`.
static func between(expected, actual, tolerance, path = ""):
	if typeof(expected) == typeof(actual):
		if expected == actual or _is_close(expected, actual, tolerance):
			return []
		if expected is Dictionary:
			return _between_dictionaries(expected, actual, tolerance, path)
		if expected is Array and expected.size() == actual.size():
			var found = []
			for index in expected.size():
				found += between(expected[index], actual[index], tolerance, "%s[%d]" % [path, index])
			return found
	return [_line(path, _text_of(expected), _text_of(actual))]


static func _between_dictionaries(expected, actual, tolerance, path):
	var found = []
	for key in expected.merged(actual):
		if not key in actual:
			found.append(_line(path.path_join(str(key)), _text_of(expected[key]), MISSING))
		elif not key in expected:
			found.append(_line(path.path_join(str(key)), MISSING, _text_of(actual[key])))
		elif not is_same(expected[key], actual[key]):
			found += between(expected[key], actual[key], tolerance, path.path_join(str(key)))
	return found


static func _is_close(one, other, tolerance):
	var parts = []
	match typeof(one):
		TYPE_FLOAT:
			return absf(one - other) <= tolerance or (is_nan(one) and is_nan(other))
		TYPE_VECTOR2, TYPE_VECTOR3, TYPE_VECTOR4:
			return one.distance_to(other) <= tolerance
		TYPE_QUATERNION:
			parts = [0, 1, 2, 3]
		TYPE_TRANSFORM2D, TYPE_BASIS:
			parts = [0, 1, 2]
		TYPE_TRANSFORM3D:
			parts = ["basis", "origin"]
		TYPE_RECT2, TYPE_AABB:
			parts = ["position", "size"]
	return not parts.is_empty() and parts.all(func(part): return _is_close(one[part], other[part], tolerance))


static func _line(path, expected, actual):
	return "%s: %s, not %s" % [path, actual, expected]


static func _text_of(value):
	return JSON.stringify(value) if value is String else str(value)
