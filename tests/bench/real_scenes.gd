class_name RealScenes
## Scenes with the shapes that public games give theirs.

const ENEMY = """extends CharacterBody3D
signal died
@export var health := 3
@export var speed := 2.0
var target: Node3D
@onready var _tree: AnimationTree = $AnimationTree
@onready var _sight: Area3D = $Sight
func _ready() -> void:
	_sight.body_entered.connect(func(body: Node3D) -> void: target = body)
	_tree["parameters/playback"].start("idle")
"""
const ENEMY_2D = "extends CharacterBody2D\nvar health = 3\n@onready var sprite = $Sprite\n"
const BULLET = """extends Area3D
@export var damage := 1
var velocity := Vector3.ZERO
var _age := 0.0
func _ready() -> void:
	body_entered.connect(func(_body: Node3D) -> void: _age = 9.0)
	$Sound.pitch_scale = randfn(1.0, 0.1)
	$Sound.play()
"""
const EFFECT = 'extends AnimatedSprite3D\nfunc _ready() -> void:\n\tplay("default")\n'
const PICKUP = """extends RigidBody3D
var value := 1
@onready var _magnet: Area3D = $Magnet
func _ready() -> void:
	apply_central_impulse(Vector3.UP)
"""
const RAGDOLL = "extends Node3D\nfunc _ready() -> void:\n\t$Rig/Skeleton3D/Bones.physical_bones_start_simulation()\n"
const DOOR = """extends AnimatableBody3D
@onready var _closed := rotation.y
func _ready() -> void:
	$Timer.timeout.connect(close)
func close() -> void:
	rotation.y = _closed
"""
const COIN = """extends Area3D
func _ready() -> void:
	collision_mask = 2
	body_entered.connect(_on_body_entered)
func _on_body_entered(body: Node3D) -> void:
	Bus.event.emit(body, "picked up")
	queue_free()
"""


static func all():
	var made = {
		"skinned enemy": [_enemy(), ENEMY],
		"bullet": [_bullet(), BULLET],
		"sprite effect": [_effect(), EFFECT],
		"rigid pickup": [_pickup(), PICKUP],
		"ragdoll": [_ragdoll(), RAGDOLL],
	}
	for title in made:
		made[title][0].set_script(Make.script(made[title][1]))
		made[title] = Make.scene(made[title][0])
	return made


static func enemy_2d():
	var sprite = {name = "Sprite", sprite_frames = MakeOnly2D.sprite_frames(4, 8)}
	var hurtbox = Make.node(Area2D.new(), {collision_mask = 0}, [MakeOnly2D.shape(Vector2(24, 24))])
	var parts = [MakeOnly2D.shape(Vector2(20, 20)), Make.node(AnimatedSprite2D.new(), sprite), hurtbox]
	parts += [Sprite2D.new(), Timer.new(), AudioStreamPlayer2D.new(), ProgressBar.new()]
	return Make.scene(Make.node(Make.script(ENEMY_2D).new(), {}, parts))


## Houses of 20 nodes: a script, a collider and meshes.
static func chunk(node_count):
	var mesh = BoxMesh.new()
	var shape = BoxShape3D.new()
	var script = Make.script("extends Node3D\nvar rooms := 0\nfunc _ready() -> void:\n\trooms = get_child_count()\n")
	var root = Node3D.new()
	for index in node_count / 20:
		var body = Make.node(StaticBody3D.new(), {}, [Make.node(CollisionShape3D.new(), {shape = shape})])
		var parts = range(17).map(
			func(it): return Make.node(MeshInstance3D.new(), {mesh = mesh, position = Vector3.UP * it})
		)
		root.add_child(
			Make.node(script.new(), {position = Vector3(index % 12, 0, index / 12) * 8}, parts + [body]), true
		)
	return Make.scene(root)


## Houses of scenery, of which every tenth has a scripted door, and scripted pickups after them.
static func village(node_count):
	var mesh = BoxMesh.new()
	var shape = BoxShape3D.new()
	var door = Make.script(DOOR)
	var pickup = Make.script(COIN)
	var model = func(height): return Make.node(MeshInstance3D.new(), {mesh = mesh, position = Vector3.UP * height})
	var collider = func(): return Make.node(CollisionShape3D.new(), {name = "Shape", shape = shape})
	var houses = _named(Node3D.new(), "Houses")
	var pickups = _named(Node3D.new(), "Pickups")
	for index in node_count / 21:
		var place = {position = Vector3(index % 12, 0, index / 12) * 8}
		var parts = range(17).map(model) + [Make.node(StaticBody3D.new(), {}, [collider.call()])]
		if index % 10 == 0:
			parts.insert(5, Make.node(door.new(), {}, [collider.call(), model.call(0), _named(Timer.new(), "Timer")]))
		if index % 7 == 0:
			pickups.add_child(Make.node(pickup.new(), place, [collider.call(), model.call(0), OmniLight3D.new()]), true)
		houses.add_child(Make.node(Node3D.new(), place, parts), true)
	return Make.scene(Make.node(Node3D.new(), {}, [houses, pickups]))


static func _named(node, name, properties = {}, children = []):
	return Make.node(node, properties.merged({name = name}), children)


static func _sensor(name, radius):
	var shape = Make.node(CollisionShape3D.new(), {shape = Make.node(SphereShape3D.new(), {radius = radius})})
	return _named(Area3D.new(), name, {collision_layer = 0, collision_mask = 2}, [shape])


static func _sound(name):
	var data = PackedByteArray()
	data.resize(44100)
	return _named(AudioStreamPlayer3D.new(), name, {stream = Make.node(AudioStreamWAV.new(), {data = data})})


## As the glTF importer lays one out.
static func _rig(bone_count):
	var skeleton = _named(Skeleton3D.new(), "Skeleton3D")
	for bone in bone_count:
		skeleton.add_bone("bone%d" % bone)
		skeleton.set_bone_parent(bone, (bone - 1) / 2 if bone > 0 else -1)
		skeleton.set_bone_rest(bone, Make.at(Vector3(bone % 2 - 0.5, 0.4, 0)))
	skeleton.reset_bone_poses()
	var skinned = {mesh = CapsuleMesh.new(), skin = skeleton.create_skin_from_rest_transforms(), skeleton = ^".."}
	Make.node(skeleton, {}, ["Body", "Head", "Armour"].map(func(it): return _named(MeshInstance3D.new(), it, skinned)))
	return _named(Node3D.new(), "Rig", {}, [skeleton])


static func _enemy():
	var library = AnimationLibrary.new()
	var machine = AnimationNodeStateMachine.new()
	for clip in ["idle", "walk", "attack", "die"]:
		var animation = Make.node(Animation.new(), {loop_mode = Animation.LOOP_LINEAR})
		for bone in 30:
			animation.track_set_path(animation.add_track(Animation.TYPE_ROTATION_3D), "Rig/Skeleton3D:bone%d" % bone)
			for key in 4:
				animation.rotation_track_insert_key(bone, key / 4.0, Quaternion(Vector3.UP, key * 0.1))
		library.add_animation(clip, animation)
		machine.add_node(clip, Make.node(AnimationNodeAnimation.new(), {animation = clip}))
		if clip != "idle":
			machine.add_transition("idle", clip, AnimationNodeStateMachineTransition.new())
	var player = _named(AnimationPlayer.new(), "AnimationPlayer")
	player.add_animation_library("", library)
	var tree = _named(AnimationTree.new(), "AnimationTree", {tree_root = machine, anim_player = ^"../AnimationPlayer"})
	var parts = [_rig(30), player, tree, _sensor("Sight", 2), _sound("Cry"), NavigationAgent3D.new(), Timer.new()]
	return Make.node(Make.solid(CharacterBody3D.new()), {}, parts)


static func _bullet():
	var trail = {process_material = ParticleProcessMaterial.new(), draw_pass_1 = QuadMesh.new()}
	var mesh = Make.node(MeshInstance3D.new(), {mesh = SphereMesh.new()})
	var parts = [mesh, Make.node(GPUParticles3D.new(), trail), OmniLight3D.new(), _sound("Sound")]
	return Make.node(_sensor("Bullet", 0.2), {}, parts)


static func _effect():
	var frames = SpriteFrames.new()
	for frame in 4:
		frames.add_frame("default", Make.node(PlaceholderTexture2D.new(), {size = Vector2(64, 64)}))
	return Make.node(AnimatedSprite3D.new(), {sprite_frames = frames, billboard = BaseMaterial3D.BILLBOARD_ENABLED})


static func _pickup():
	var parts = [Make.node(MeshInstance3D.new(), {mesh = CylinderMesh.new()}), _sensor("Magnet", 1), _sound("Chime")]
	return Make.node(Make.solid(RigidBody3D.new(), Vector3.ONE * 0.4), {}, parts)


static func _ragdoll():
	var rig = _rig(11)
	var bone = func(index):
		var jointed = {bone_name = "bone%d" % index, joint_type = PhysicalBone3D.JOINT_TYPE_CONE if index else 0}
		return Make.solid(PhysicalBone3D.new(), Vector3.ONE * 0.2, jointed)
	rig.get_child(0).add_child(_named(PhysicalBoneSimulator3D.new(), "Bones", {}, range(11).map(bone)))
	return Make.node(Node3D.new(), {}, [rig])
