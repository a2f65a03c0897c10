extends Node3D
## A game that was written against 0.1. Each `:=` stops compiling if a declared type widens, and each subclass if its
## base gains a member with one of its names.


class Camp:
	extends SpawnSource
	signal emptied
	signal alarm_raised(by: Node3D)
	const KIND := &"wolves"
	var kills := 0
	var level := 3
	var faction := &"wild"
	var radius := 4.0
	var group := &"camps"
	var count := 0
	var active := true

	func _ready() -> void:
		despawned.connect(on_kill)

	func on_kill(_node: Node3D, reason: int) -> void:
		kills += int(reason == SpawnBudgetServer.REASON_RELEASED)
		if get_live_count() == 0:
			emptied.emit()

	func spawn() -> void:
		enabled = true

	func reset() -> void:
		kills = 0

	func save() -> Dictionary:
		return {"kills": kills}


class Wave:
	extends SpawnBudgetDirector
	signal finished
	var wave := 0
	var delay := 2.0
	var warning := "They come"
	var boss: Node3D
	var state := &"idle"

	func start() -> void:
		wave += 1
		trigger()

	func pause() -> void:
		stop()


class Loot:
	extends SpawnBudgetEntry
	var count := 2
	var limit := 5
	var rarity := 0.5


class Summon:
	extends SpawnBudgetRequest
	var caster := &"witch"
	var priority := 1
	var deadline := 3.0


class Rifle:
	extends SweptProjectiles
	var damage := 7
	var speed := 300.0
	var target: Node3D

	func shoot() -> int:
		return fire(Vector3.UP, Vector3.DOWN * speed)


class Brain:
	extends TickGroupClient
	var tier := -1
	var reason := "far"

	func sleep() -> void:
		enabled = false


class Room:
	extends TickGroupVolume
	var title := "Hall"
	var clients := 0


class Options:
	extends SpawnBudgetPoolOptions
	var size := 8


class Calm:
	extends SpawnBudgetPacing
	var mood := 0.0


class Distant:
	extends TickGroupProfile
	var label := "Distant"


## What happened, by name.
var seen := {}


func spawn_from_code(scene: PackedScene) -> void:
	var enemy := SpawnBudget.spawn_now(scene, Transform3D(Basis(), Vector3(1, 2, 3)))
	var place := enemy.global_position
	var life := SpawnBudget.get_life_id(enemy)
	var source := SpawnBudget.get_source_of(enemy)
	seen.now = [place, life != 0, source == null]

	var summon := Summon.new()
	summon.scene = scene
	summon.transform.origin.x = summon.deadline
	var summoned := SpawnBudget.submit_now(summon)
	var again := summon.get_instance()
	var x := summoned.position.x + again.position.x
	seen.summoned = x

	var request := SpawnBudget.request_spawn(scene, Transform3D(Basis(), Vector3.UP))
	var height := request.transform.origin.y
	request.finished.connect(func(node: Node3D) -> void: seen.queued = [node.position.y, height])


func build_level(scene: PackedScene) -> void:
	var loot := Loot.new()
	loot.scene = scene
	var camp := Camp.new()
	camp.entries = [loot]
	camp.max_alive = loot.count
	camp.respawn_delay = -1
	camp.scatter = SpawnSource.SCATTER_POINT
	camp.ground_mode = SpawnSource.GROUND_NONE
	camp.emptied.connect(func() -> void: seen.camp = camp.save())
	var wave := Wave.new()
	wave.auto_start = false
	wave.initial_batch = 3
	wave.pacing = Calm.new()
	wave.add_child(camp.duplicate(0))
	wave.cleared.connect(func() -> void: seen.wave = [wave.wave, wave.get_total_spawned()])
	var rifle := Rifle.new()
	rifle.hit.connect(_on_hit.bind(rifle))
	var brain := Brain.new()
	brain.profile = Distant.new()
	for node: Node in [camp, wave, rifle, brain, Room.new(), Options.new()]:
		add_child(node)
	wave.start()
	rifle.shoot()


func kill_all() -> void:
	for source in SpawnBudget.get_sources():
		var ring := source.ring_despawn
		for instance in source.get_instances():
			var distance := instance.global_position.length()
			if distance < ring:
				SpawnBudget.release_or_free(instance)
	var stats := SpawnBudget.get_stats()
	var left := stats.population
	seen.left = left


func _on_hit(hit: SweptProjectileHit, rifle: Rifle) -> void:
	var up := hit.normal.y
	var at := rifle.get_projectile_position(hit.id).z
	seen.hit = [roundi(up), roundi(at), rifle.damage]
