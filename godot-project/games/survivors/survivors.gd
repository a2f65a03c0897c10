class_name SurvivorsGame
extends Node2D
## Last five minutes, while a director raises eight kinds of crowd to 20,000.

const NUMBER: PackedScene = preload("res://flat/damage_number.tscn")
const SECONDS: float = 300.0
const FULL_HEALTH: float = 100.0
const HEALING_PER_SECOND: float = 1.5
## More damage numbers than this could not be read.
const NUMBERS_PER_SECOND: float = 30.0

var health: float = FULL_HEALTH
var kills: int = 0
var level: int = 1
var unspent_levels: int = 0

var _gems_held: int = 0
var _numbers_allowed: float = 0.0

@onready var director: SpawnBudgetDirector2D = $Director
@onready var wizard: CharacterBody2D = $Wizard
@onready var gems: SpawnBudgetCrowd2D = $Gems
@onready var _weapons: WizardWeapons = $Wizard/Weapons
@onready var _camera: Camera2D = $Wizard/Camera
@onready var _board: Scoreboard = $Scoreboard


func _ready() -> void:
	for crowd: SpawnBudgetCrowd2D in $Horde.get_children():
		crowd.attacked.connect(_on_attacked)
		crowd.damaged.connect(_on_damaged)
		crowd.died.connect(_on_died)


func _physics_process(delta: float) -> void:
	var seconds: float = director.get_elapsed()
	if health <= 0.0 or seconds >= SECONDS:
		get_tree().paused = true
		_board.end(health > 0.0, "%s, with %d kills" % ["Dawn" if health > 0.0 else "Overrun", kills])
		return
	health = minf(health + HEALING_PER_SECOND * delta, FULL_HEALTH)
	_numbers_allowed = minf(_numbers_allowed + NUMBERS_PER_SECOND * delta, 4.0)
	_camera.zoom = Vector2.ONE * lerpf(1.3, 0.9, seconds / SECONDS)
	var left: int = ceili(SECONDS - seconds)
	var figures: Array[int] = [floori(left / 60.0), left % 60, director.get_live_count(), kills]
	_board.headline.text = "%d:%02d · %d enemies · %d kills" % figures
	if unspent_levels > 0:
		_board.headline.text += "\nLevel up: 1 aura, 2 blade, 3 frost, 4 bolts"
	_board.show_bar("Health", health / FULL_HEALTH, Color.CRIMSON)
	_board.show_bar("Next level", maxf(_gems_held, 0.01) / _gems_for_a_level(), Color.GOLDENROD)


func _unhandled_key_input(event: InputEvent) -> void:
	var key: InputEventKey = event
	var weapon: int = key.physical_keycode - KEY_1
	if key.pressed and not key.echo and unspent_levels > 0 and weapon in WizardWeapons.Weapon.values():
		unspent_levels -= 1
		_weapons.upgrade(weapon)


func _gems_for_a_level() -> int:
	return 6 + 4 * level * level


func _on_toughening_timeout() -> void:
	for crowd: SpawnBudgetCrowd2D in $Horde.get_children():
		crowd.max_health *= 1.2


func _on_attacked(_wizard: Node2D, count: int) -> void:
	health -= 4.0 * count


func _on_damaged(_ids: PackedInt64Array, amounts: PackedFloat32Array, places: PackedVector2Array) -> void:
	for index: int in mini(amounts.size(), int(_numbers_allowed)):
		_numbers_allowed -= 1.0
		var number: SpawnBudgetNodeRequest = SpawnBudget.request_spawn_node(NUMBER, self)
		if number:
			number.properties = {"text": str(roundi(amounts[index])), "position": places[index] - Vector2(8, 36)}


func _on_died(_ids: PackedInt64Array, places: PackedVector2Array) -> void:
	kills += places.size()
	gems.add_members(places.slice(0, gems.capacity - gems.get_count()))


func _on_gems_collected(_wizard: Node2D, ids: PackedInt64Array) -> void:
	_gems_held += ids.size()
	while _gems_held >= _gems_for_a_level():
		_gems_held -= _gems_for_a_level()
		level += 1
		unspent_levels += 1
