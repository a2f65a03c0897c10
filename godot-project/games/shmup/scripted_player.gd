extends ScriptedPlayer
## Keeps under the boss, takes the way that is clearest of bullets, and bombs when none is.

const SECONDS_AHEAD: float = 0.3
const CLOSE: float = 7.5

var _bombs_used: int = 0
var _most_bullets: int = 0

@onready var _game: ShmupGame = get_parent()


func play() -> void:
	var near: PackedInt64Array = _game.bullets.get_projectiles_in_radius(_game.ship.position, 130.0)
	var home: Vector2 = Vector2(_game.boss.position.x, 230.0)
	var best: Vector2 = Vector2.ZERO
	var least_cost: float = INF
	for index: int in 17:
		var way: Vector2 = Vector2.from_angle(TAU * index / 8.0) * ceilf(index / 8.0) / 2.0
		var goal: Vector2 = _game.ship.position + way * ShmupGame.SPEED * SECONDS_AHEAD
		if not ShmupGame.FIELD.has_point(goal):
			continue
		var cost: float = goal.distance_to(home) / 100.0
		for id: int in near:
			cost += _danger_of(id, way * ShmupGame.SPEED)
		if cost < least_cost:
			least_cost = cost
			best = way
	steer(best)
	_most_bullets = maxi(_most_bullets, _game.bullets.get_count())
	var is_last_chance: bool = _bombs_used == 0 and _game.phase == 2 and near.size() > 20
	if _game.bombs > 0 and (least_cost > 50.0 or is_last_chance) and ticks % 2 == 0:
		_bombs_used += 1
		tap(KEY_SPACE)


func report() -> String:
	expect(_game.phase == 3, "it would get through three phases")
	expect(_game.grazes > 0, "it would graze")
	expect(_bombs_used > 0 and _game.score > 50 * _game.grazes, "a bomb would turn bullets into points")
	var figures: Array[int] = [_most_bullets, _game.grazes, _bombs_used, _game.lives]
	return "%d bullets at most, %d grazes, %d bombs, %d ships left" % figures


func _danger_of(id: int, velocity: Vector2) -> float:
	var from: Vector2 = _game.bullets.get_projectile_position(id) - _game.ship.position
	var to: Vector2 = from + (_game.bullets.get_projectile_velocity(id) - velocity) * SECONDS_AHEAD
	var nearest: Vector2 = Geometry2D.get_closest_point_to_segment(Vector2.ZERO, from, to)
	var room: float = nearest.length() / _game.bullets.get_projectile_scale(id)
	return 3000.0 / (10.0 + from.length()) if room < CLOSE else 40.0 / (room * room)
