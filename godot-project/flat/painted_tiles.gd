extends TileMapLayer
## Paints rectangles of cells, which keeps the demo's scene files short.

@export var walls: Array[Rect2i] = []
@export var ledges: Array[Rect2i] = []


func _ready() -> void:
	var kinds: Array[Array] = [walls, ledges]
	for kind: int in kinds.size():
		for area: Rect2i in kinds[kind]:
			for y: int in range(area.position.y, area.end.y):
				for x: int in range(area.position.x, area.end.x):
					set_cell(Vector2i(x, y), 0, Vector2i(kind, 0))
