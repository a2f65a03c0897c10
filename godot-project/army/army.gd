extends Node3D
## 50,000 soldiers in ranks. Each shot bursts where it lands.

const RANKS: int = 200
const FILES: int = 250
const SPACING: float = 1.3
const BURST_RADIUS: float = 2.5

var _kills: int = 0

@onready var _crowd: SpawnBudgetCrowd = $Crowd
@onready var _hud: Hud = $Hud


func _ready() -> void:
	_crowd.model = SpawnBudgetCrowdModel.bake(_crowd.scene, ["idle", "walk", "attack", "death"])
	var places: PackedVector3Array = []
	for rank: int in RANKS:
		for file: int in FILES:
			places.append(Vector3(file - FILES / 2.0, 0, -rank - 12) * SPACING)
	_crowd.add_members(places)


func _process(_delta: float) -> void:
	_hud.status = "%d standing, %d fallen" % [_crowd.get_count(), _kills]


func _on_bullets_hit(hit: SweptProjectileHit) -> void:
	_crowd.damage_in_radius(hit.position, BURST_RADIUS, 1.0)
	_crowd.push_in_radius(hit.position, 2.0 * BURST_RADIUS, 8.0)


func _on_crowd_died(ids: PackedInt64Array, _positions: PackedVector3Array) -> void:
	_kills += ids.size()
