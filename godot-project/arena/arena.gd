extends Node3D
## An endless horde. Creatures that reach the player raise the intensity, and the pacing then grants a rest.

const PHASES: PackedStringArray = ["Build-up", "PEAK", "Fade", "Relax"]
const REACH: float = 1.8

var _kills: int = 0
var _bites: int = 0

@onready var _director: SpawnBudgetDirector = $Director
@onready var _player: Player = $Player
@onready var _hud: Hud = $Hud
@onready var _meter: ProgressBar = $Hud/Intensity


func _physics_process(_delta: float) -> void:
	for creature: Node3D in _director.get_instances():
		if creature.position.distance_to(_player.position) < REACH:
			SpawnBudget.release(creature)
			_bites += 1
			_director.add_intensity(0.06)


func _process(_delta: float) -> void:
	var lines: PackedStringArray = [
		"Pacing: %s" % PHASES[_director.get_phase()],
		"Alive: %d of %d" % [_director.get_live_count(), _director.get_current_max_alive()],
		"Rate: %.1f a second" % _director.get_current_rate(),
		"Shot: %d   Bitten: %d" % [_kills - _bites, _bites],
	]
	_hud.status = "\n".join(lines)
	_meter.value = _director.get_intensity()


func _on_director_despawned(_node: Node3D, reason: int) -> void:
	if reason == SpawnBudgetServer.REASON_RELEASED:
		_kills += 1
		_director.add_intensity(0.01)
