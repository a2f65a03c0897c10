extends TileMapLayer
## Paints the map: grass, paved ways, graves, and ruins with a door on each side.

enum Tile { GRASS, LIGHT_GRASS, FLOWERS, PAVING, WALL_FACE, GRAVE, WALL_TOP }

const HALF_SIZE: int = 110
## One ruin stands in each square of so many tiles, between the ways.
const BLOCK: int = 22

var _random: RandomNumberGenerator = RandomNumberGenerator.new()
var _patches: FastNoiseLite = FastNoiseLite.new()


func _ready() -> void:
	_random.seed = 1
	_patches.frequency = 0.09
	for y: int in range(-HALF_SIZE, HALF_SIZE + 1):
		for x: int in range(-HALF_SIZE, HALF_SIZE + 1):
			set_cell(Vector2i(x, y), 0, Vector2i(_tile_at(x, y), 0))


func _tile_at(x: int, y: int) -> Tile:
	if _is_wall(x, y):
		return Tile.WALL_TOP if _is_wall(x, y + 1) else Tile.WALL_FACE
	if posmod(x + 1, BLOCK) < 2 or posmod(y + 1, BLOCK) < 2:
		return Tile.PAVING
	var chance: float = _random.randf()
	if chance < 0.04 and x % 3 == 0 and y % 3 == 0:
		return Tile.GRAVE
	if chance > 0.94:
		return Tile.FLOWERS
	return Tile.LIGHT_GRASS if _patches.get_noise_2d(x, y) > 0.1 else Tile.GRASS


func _is_wall(x: int, y: int) -> bool:
	if maxi(absi(x), absi(y)) >= HALF_SIZE:
		return true
	var from_middle: Vector2i = (Vector2i(posmod(x, BLOCK), posmod(y, BLOCK)) - Vector2i.ONE * (BLOCK >> 1)).abs()
	return maxi(from_middle.x, from_middle.y) == 5 and mini(from_middle.x, from_middle.y) > 1
