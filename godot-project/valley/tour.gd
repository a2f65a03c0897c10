extends Node
## Walks laps of the ring road in the player's place, and prints the statistics. After the first lap the pools are warm,
## so a new allocation is an error.

const LAPS: int = 3
const ROAD_RADIUS: float = 75.0
const SPEED: float = 24.0

var _steps: int = 0
var _after_last_lap: SpawnBudgetStats


func _physics_process(delta: float) -> void:
	var player: Player = get_tree().get_first_node_in_group(&"spawn_viewers")
	if not player:
		return
	var outward: Vector3 = (player.position * Vector3(1, 0, 1)).normalized()
	var along: Vector3 = Vector3.UP.cross(outward)
	player.autopilot = along * SPEED + outward * (ROAD_RADIUS - player.position.length())
	player.rotation.y = atan2(-along.x, -along.z) + sin(_steps * 0.05) * 0.6
	_steps += 1
	if _steps % 6 == 0:
		player.shoot()
	var steps_per_lap: int = ceili(TAU * ROAD_RADIUS / SPEED / delta)
	if _steps % steps_per_lap == 0:
		_finish_lap(roundi(float(_steps) / steps_per_lap))


func _finish_lap(lap: int) -> void:
	var stats: SpawnBudgetStats = SpawnBudget.get_stats()
	var figures: Array[int] = [lap, stats.population, stats.pool_hits, stats.new_allocations]
	print("Lap %d: %d alive, %d pool hits, %d new allocations" % figures)
	var warm: SpawnBudgetStats = _after_last_lap
	if warm and (stats.new_allocations > warm.new_allocations or stats.pool_hits == warm.pool_hits):
		push_error("A lap with warm pools allocated, or reused nothing.")
	_after_last_lap = stats
	if lap == LAPS:
		print(SpawnBudget.run_command("stats"))
		get_tree().quit()
