@tool
extends "sketch.gd"
## A source's scatter shape. While it or its director is selected, also its rings and some sample points.

const RING_COLORS: Dictionary[StringName, Color] = {
	&"ring_spawn_in": Color(0.2, 0.9, 0.45),
	&"ring_keep_alive": Color(1.0, 0.75, 0.15),
	&"ring_despawn": Color(1.0, 0.35, 0.35),
}
const DIRECTOR_COLORS: Dictionary[StringName, Color] = {
	&"activation_distance": Color(0.2, 0.9, 0.45),
	&"dormant_distance": Color(1.0, 0.35, 0.35),
}
const SCATTER_COLOR: Color = Color(0.2, 0.6, 1.0)
const REFUSED_COLOR: Color = Color(1.0, 0.1, 0.1)
const LINK_COLOR: Color = Color(0.9, 0.45, 1.0)
const SAMPLES: int = 32


func _init(source: Node) -> void:
	super(source)
	_add_stroke(_marker(_frame.origin, 1.0) + _shape(), SCATTER_COLOR, true)
	for ring: StringName in RING_COLORS:
		_add_handle(ring, Vector3.RIGHT)
	_add_shape_handles()
	# The rings of dozens of sources at once would hide the level.
	var directors: Array[Node] = EditorInterface.get_selection().get_selected_nodes().filter(_directs_it)
	if _is_selected(source) or directors:
		_add_samples()
	for ring: StringName in RING_COLORS:
		if _is_selected(source) and ring in _shown:
			_add_stroke(_ring(source, ring), RING_COLORS[ring])
	for director: Node in directors:
		_add_director(director)


func _shape() -> PackedVector3Array:
	match _node.get(&"scatter"):
		SpawnSource.SCATTER_BOX:
			return _box(lifted(_node.get(&"scatter_extents")))
		SpawnSource.SCATTER_CIRCLE:
			return _ring(_node, &"scatter_radius") + _ring(_node, &"scatter_inner_radius")
	return []


func _add_shape_handles() -> void:
	if _node.get(&"scatter") == SpawnSource.SCATTER_CIRCLE:
		_add_handle(&"scatter_radius", Vector3.BACK)
		if _node.get(&"scatter_inner_radius") > 0:
			_add_handle(&"scatter_inner_radius", Vector3.FORWARD)
	for axis: int in 3:
		_add_handle(&"scatter_extents", _frame.basis[axis] * (-1 if axis == 0 else 1), axis)


func _add_samples() -> void:
	var preview: Dictionary = _node.call(&"get_placement_preview", SAMPLES)
	for kind: String in preview:
		var lines: PackedVector3Array = []
		for point: Variant in preview[kind]:
			lines += _marker(lifted(point), 0.4)
		_add_stroke(lines, REFUSED_COLOR if kind == "refused" else SCATTER_COLOR)


## Its distances are measured to each source, and a line from each to their middle ties them together.
func _add_director(director: Node) -> void:
	var sources: Array[Node] = _sources_of(director)
	var middle: Vector3 = Vector3.ZERO
	for source: Node in sources:
		middle += _frame_of(source).origin / sources.size()
	_add_stroke([_frame.origin, middle], LINK_COLOR)
	for distance: StringName in DIRECTOR_COLORS:
		if distance != &"activation_distance" or director.get(&"auto_start"):
			_add_stroke(_ring(director, distance), DIRECTOR_COLORS[distance])


func _directs_it(node: Node) -> bool:
	return (node is SpawnBudgetDirector or node is SpawnBudgetDirector2D) and _node in _sources_of(node)


func _sources_of(director: Node) -> Array[Node]:
	var is_source: Callable = func(it: Node) -> bool:
		return it and it.is_class(_node.get_class()) and it.is_inside_tree()
	var listed: Array = director.get(&"sources")
	var sources: Array[Node] = []
	sources.assign(listed.filter(is_source))
	return sources if sources else director.get_children().filter(is_source)


## Rings are level, however the source is turned or scaled.
func _ring(owner: Node, property: StringName) -> PackedVector3Array:
	var radius: float = owner.get(property)
	return _circle(Vector3.RIGHT * radius, Vector3.BACK * radius)


func _marker(at: Vector3, size: float) -> PackedVector3Array:
	var axes: Basis = Basis.IDENTITY * size * (20.0 if _is_flat else 1.0)
	return [at, at + axes.y * 3, at - axes.x, at + axes.x, at - axes.z, at + axes.z]
