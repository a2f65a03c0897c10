class_name ShmupGame
extends Node2D
## A boss with three phases. Each is a pattern: select Boss/Emitter to see one play in the editor.

const FIELD: Rect2 = Rect2(-620, -340, 1240, 670)
const SPEED: float = 280.0
const HEALTH_PER_PHASE: float = 800.0
const GRAZES_PER_BOMB: int = 60
const MOST_BOMBS: int = 3
const BOMB_RADIUS: float = 420.0

@export var phases: Array[SweptProjectilePattern] = []

var phase: int = 0
var lives: int = 3
var bombs: int = 2
var grazes: int = 0
var score: int = 0

var _boss_health: float = HEALTH_PER_PHASE
var _seconds: float = 0.0
var _safe_until: float = 0.0

@onready var ship: Area2D = $Ship
@onready var boss: Area2D = $Boss
@onready var bullets: SweptProjectiles2D = $Bullets
@onready var _emitter: SweptProjectileEmitter2D = $Boss/Emitter
@onready var _guns: SweptProjectileEmitter2D = $Ship/Guns
@onready var _stars: SpawnBudgetCrowd2D = $Stars
@onready var _sparks: CPUParticles2D = $Sparks
@onready var _blast: ShockWave = $Blast
@onready var _board: Scoreboard = $Scoreboard


func _physics_process(delta: float) -> void:
	_seconds += delta
	boss.position.x = sin(_seconds * 0.35) * 130.0
	boss.modulate = boss.modulate.lerp(Color.WHITE, 0.2)
	var speed: float = SPEED * (0.45 if Input.is_action_pressed(&"run") else 1.0)
	var step: Vector2 = Input.get_vector(&"left", &"right", &"forward", &"back") * speed * delta
	ship.position = (ship.position + step).clamp(FIELD.position, FIELD.end)
	ship.modulate.a = 0.5 if _seconds < _safe_until else 1.0
	if Input.is_action_just_pressed(&"shoot") and bombs > 0 and not _board.is_over:
		bombs -= 1
		_clear_around(ship.position, BOMB_RADIUS)
	_board.headline.text = "Score %d · Ships %d · Bombs %d · Grazes %d" % [score, lives, bombs, grazes]
	var left: float = (phases.size() - phase - 1 + _boss_health / HEALTH_PER_PHASE) / phases.size()
	_board.show_bar("The Eye", left if phase < phases.size() else 0.0, Color.DEEP_PINK)


## The bullets turn into stars, which fly to the ship.
func _clear_around(center: Vector2, radius: float) -> void:
	_stars.add_members(bullets.cancel_in_radius(center, radius))
	_safe_until = _seconds + 1.5
	_blast.position = center
	_blast.spread_to(radius)


func _on_lasers_hit(hit: SweptProjectileHit2D) -> void:
	if _board.is_over:
		return
	boss.modulate = Color(1.25, 1.15, 1.15)
	_boss_health -= hit.damage
	if _boss_health > 0.0:
		return
	phase += 1
	_boss_health = HEALTH_PER_PHASE
	_clear_around(boss.position, 1500.0)
	if phase < phases.size():
		_emitter.pattern = phases[phase]
		_board.announce("Phase %d" % (phase + 1))
	else:
		_end(boss, "The Eye is shut")


func _on_bullets_hit(_hit: SweptProjectileHit2D) -> void:
	if _seconds < _safe_until or _board.is_over:
		return
	lives -= 1
	_clear_around(ship.position, 160.0)
	if lives == 0:
		_end(ship, "Shot down")


func _on_bullets_grazed(id: int, _ship: Object) -> void:
	grazes += 1
	score += 50
	if grazes % GRAZES_PER_BOMB == 0:
		bombs = mini(bombs + 1, MOST_BOMBS)
	bullets.set_projectile_color(id, Color.WHITE)
	_sparks.position = ship.position
	_sparks.restart()


func _on_stars_collected(_ship: Node2D, ids: PackedInt64Array) -> void:
	score += 10 * ids.size()


func _end(loser: Area2D, text: String) -> void:
	_emitter.stop()
	_guns.stop()
	loser.hide()
	loser.collision_layer = 0
	_board.end(loser == boss, text)
