class_name WizardWeapons
extends Node2D
## An aura, orbiting blades, frost and homing bolts. The addon finds whom they hit.

enum Weapon { AURA, BLADES, FROST, BOLTS }

const BLADE: PackedScene = preload("res://games/survivors/blade.tscn")

@export var frost: SpawnBudgetCrowdEffect
## The parent of the crowds.
@export var horde: Node2D

var _frost_radius: float = 220.0

@onready var _aura: Area2D = $Aura
@onready var _aura_hitbox: SpawnBudgetHitbox2D = $Aura/Hitbox
@onready var _orbit: Node2D = $Orbit
@onready var _frost_ring: ShockWave = $Frost
@onready var _bolts: SweptProjectiles2D = $Bolts
@onready var _wand: SweptProjectileEmitter2D = $Wand


func _ready() -> void:
	upgrade(Weapon.BLADES)


func _physics_process(delta: float) -> void:
	_orbit.rotation += 2.6 * delta
	for blade: Node2D in _orbit.get_children():
		blade.position = Vector2.from_angle(TAU * blade.get_index() / _orbit.get_child_count()) * 85.0 * _aura.scale
		blade.rotation += 12.0 * delta


func upgrade(weapon: Weapon) -> void:
	match weapon:
		Weapon.AURA:
			_aura.scale += Vector2.ONE * 0.1
			_aura_hitbox.damage += 1.0
		Weapon.BLADES:
			_orbit.add_child(BLADE.instantiate())
		Weapon.FROST:
			_frost_radius += 22.0
		Weapon.BOLTS:
			_wand.pattern.count += 1
			_bolts.set_damage_per_hit(_bolts.get_damage_per_hit() + 2.0)


func _on_frost_timer_timeout() -> void:
	for crowd: SpawnBudgetCrowd2D in horde.get_children():
		crowd.apply_effect_in_radius(global_position, _frost_radius, frost)
	_frost_ring.spread_to(_frost_radius)
