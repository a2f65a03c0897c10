extends ScriptedPlayer
## Walks up and down the paved way, and spends each level on the next weapon.

var _most_alive: int = 0
var _least_health: float = INF
var _kinds_met: Dictionary[StringName, bool] = {}

@onready var _game: SurvivorsGame = get_parent()


func play() -> void:
	steer(((Vector2(sin(ticks / 400.0) * 350.0, 0.0) - _game.wizard.position) / 20.0).limit_length())
	if _game.unspent_levels > 0 and ticks % 10 == 0:
		tap(KEY_1 + _game.level % 4 as Key)
	_most_alive = maxi(_most_alive, _game.director.get_live_count())
	_least_health = minf(_least_health, _game.health)
	for crowd: SpawnBudgetCrowd2D in _game.get_node(^"Horde").get_children():
		if crowd.get_nearest_member(_game.wizard.position, 400.0):
			_kinds_met[crowd.name] = true


func report() -> String:
	expect(_kinds_met.size() == 8, "all eight kinds would come near")
	expect(_most_alive >= 19900, "20,000 would be alive at once")
	expect(_game.level > 10, "gems would bring levels")
	expect(SpawnBudget.get_stats().pool_hits > 1000, "damage numbers would be reused")
	var figures: Array[float] = [_most_alive, _game.kills, _game.level, _least_health]
	return "%d alive at most, %d kills, level %d, health down to %d" % figures
