@tool
extends Node
## Has each selected emitter play its pattern in the viewport.

const EMITTERS: Array[String] = ["SweptProjectileEmitter", "SweptProjectileEmitter2D"]

## How many the last frame showed.
var projectile_count: int = 0
var _emitters: Array[Node] = []
# These are drawn for a projectile node that has no texture or mesh.
var _dot: GradientTexture2D = GradientTexture2D.new()
var _ball: SphereMesh = SphereMesh.new()


func _ready() -> void:
	_dot.width = 12
	_dot.height = 12
	_dot.fill = GradientTexture2D.FILL_RADIAL
	_dot.fill_from = Vector2(0.5, 0.5)
	_dot.fill_to = Vector2(1.0, 0.5)
	_dot.gradient = Gradient.new()
	_dot.gradient.offsets = [0.7, 1.0]
	_dot.gradient.colors = [Color.WHITE, Color(Color.WHITE, 0.0)]
	_ball.radius = 0.12
	_ball.height = 0.24
	_ball.radial_segments = 8
	_ball.rings = 4
	EditorInterface.get_selection().selection_changed.connect(_follow_selection)
	_follow_selection()


func _process(delta: float) -> void:
	projectile_count = 0
	for emitter: Variant in _emitters:
		if is_instance_valid(emitter):
			var node: Node = emitter
			if node.is_inside_tree():
				projectile_count += node.call(&"_show_preview", delta, _dot as Resource if node is Node2D else _ball)


func _exit_tree() -> void:
	_play([])


func _follow_selection() -> void:
	_play(EditorInterface.get_selection().get_selected_nodes().filter(_is_an_emitter))


func _is_an_emitter(node: Node) -> bool:
	return node.get_class() in EMITTERS


func _play(emitters: Array[Node]) -> void:
	for emitter: Variant in _emitters:
		if is_instance_valid(emitter) and not emitter in emitters:
			var node: Node = emitter
			node.call(&"_end_preview")
	_emitters = emitters
	projectile_count = 0
	set_process(not emitters.is_empty())
