class_name SiegeGame
extends Node3D
## Hold the keep against 2,500. The armies march, fight and break the gate with no script.

const GATE_HEALTH: float = 150.0
const KEEP_HEALTH: float = 1500.0
const BLAST_RADIUS: float = 2.4
const BOW_RANGE: float = 35.0

@export var burning: SpawnBudgetCrowdEffect
@export var save_file: String = "user://siege.cfg"

var gate_health: float = GATE_HEALTH
var keep_health: float = KEEP_HEALTH
var attackers_left: int = -1

@onready var attackers: Array[Node] = $Attackers.get_children()
@onready var warlord: SpawnBudgetCrowd = $Attackers/Warlord
@onready var guards: SpawnBudgetCrowd = $Guards
@onready var _director: SpawnBudgetDirector = $Director
@onready var _gate: StaticBody3D = $Gate
@onready var _leaves: Node3D = $Gate/Leaves
@onready var _firepots: SweptProjectiles = $Firepots
@onready var _overview: Camera3D = $Overview
@onready var _board: Scoreboard = $Scoreboard


func _ready() -> void:
	for crowd: SpawnBudgetCrowd in attackers + [guards]:
		var figure: PackedScene = crowd.get_meta(&"figure")
		crowd.model = SpawnBudgetCrowdModel.bake(figure, ["idle", "walk", "attack", "fly", "death"])
		crowd.attacked.connect(_on_attacked.bind(crowd.attack_damage))


func _exit_tree() -> void:
	# Or the next game would go on from here.
	SpawnBudget.forget_world.call_deferred()


func _physics_process(delta: float) -> void:
	if multiplayer.is_server():
		attackers_left = _director.total_limit - _director.get_total_spawned() + _director.get_live_count()
		_command_bowmen()
	_gate.collision_layer = 0b1001 if gate_health > 0.0 else 0
	_leaves.rotation.x = move_toward(_leaves.rotation.x, 0.0 if gate_health > 0.0 else -PI / 2.0, 3.0 * delta)
	_board.headline.text = "%d attackers left" % attackers_left
	_board.show_bar("Keep", keep_health / KEEP_HEALTH, Color.ROYAL_BLUE)
	_board.show_bar("Gate", gate_health / GATE_HEALTH, Color.PERU)
	var boss: int = warlord.get_nearest_member(Vector3.ZERO, 200.0)
	_board.show_bar("Warlord", warlord.get_member_health(boss) / warlord.max_health, Color.CRIMSON)
	if keep_health <= 0.0 or attackers_left == 0:
		_board.end(keep_health > 0.0, "The town stands" if keep_health > 0.0 else "The keep has fallen")
	else:
		_board.go_on()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"view"):
		_overview.current = not _overview.current
	elif event.is_action_pressed(&"save") and multiplayer.is_server():
		var file: ConfigFile = ConfigFile.new()
		file.set_value("siege", "world", SpawnBudget.save_world())
		file.set_value("siege", "gate", gate_health)
		file.set_value("siege", "keep", keep_health)
		_board.announce("Saved" if file.save(save_file) == OK else "The game could not be saved")
	elif event.is_action_pressed(&"load") and multiplayer.is_server():
		_board.announce("Loaded" if _load() else "There is no saved game")


func _command_bowmen() -> void:
	for post: SweptProjectileEmitter in $Bowmen.get_children():
		var prey: SpawnBudgetCrowd = post.target
		if not prey.get_nearest_member(post.position, BOW_RANGE):
			post.stop()
		elif not post.is_playing():
			post.play()


func _load() -> bool:
	var file: ConfigFile = ConfigFile.new()
	if file.load(save_file) != OK or SpawnBudget.load_world(str(file.get_value("siege", "world", ""))) != OK:
		return false
	gate_health = file.get_value("siege", "gate", GATE_HEALTH)
	keep_health = file.get_value("siege", "keep", KEEP_HEALTH)
	return true


func _on_attacked(target: Node3D, count: int, damage: float) -> void:
	if target == _gate:
		gate_health -= count * damage
	else:
		keep_health -= count * damage


func _on_firepots_hit(hit: SweptProjectileHit) -> void:
	for crowd: SpawnBudgetCrowd in attackers:
		crowd.damage_in_radius(hit.position, BLAST_RADIUS, 2.0)
		crowd.apply_effect_in_radius(hit.position, BLAST_RADIUS, burning)
		crowd.push_in_radius(hit.position, BLAST_RADIUS, 6.0 if crowd != warlord else 0.0)


func _on_stomp_timer_timeout() -> void:
	for boss: int in warlord.get_member_ids():
		var feet: Vector3 = warlord.get_member_position(boss)
		if multiplayer.is_server() and guards.damage_in_radius(feet, 7.0, 6.0) > 0:
			warlord.play_member_animation(boss, &"attack")
			guards.push_in_radius(feet, 9.0, 14.0)
			SpawnBudget.release_after(SpawnBudget.spawn_at(_firepots.impact_scene, feet), 1.0)
