extends TestCase

const STRIDER = preload("res://fixtures/strider.gd")
const ATTACKER = """extends Node3D
var strikes = 0
var travelled = Vector3.ZERO
func _process(_delta):
	travelled += $Mixer.get_root_motion_position()
func strike():
	strikes += 1
"""


func setups():
	return BOTH_ENGINES


## At full rate, throttled with an unchanged script, and throttled with the client's slide.
func _walkers(height):
	add(Make.viewer(Vector3(0, 0, 900)))
	var walkers = []
	for way in 3:
		var shape = Make.node(CollisionShape3D.new(), {shape = CapsuleShape3D.new()})
		var walker = Make.throttled(Make.node(STRIDER.new(), {}, [shape]), {enabled = way > 0})
		walker.client = walker.get_node("Client") if way == 2 else null
		walkers.append(add(walker, Vector3(0, height, way * 4)))
	return walkers


func _expect_same_way(height):
	var walkers = _walkers(height)
	await seconds(10)
	var full = (walkers[0].position - Vector3(0, height, 0)) * Vector3(1, 1, 0)
	check(full.length() > 20)
	for way in [1, 2]:
		near((walkers[way].position - Vector3(0, height, 0)) * Vector3(1, 1, 0), full, full.length() * 0.03)
		equal(walkers[way].get_node("Client").get_tier(), 2)


func test_walkers_cover_the_same_distance_on_the_flat():
	add(Make.ground(0, 100))
	await _expect_same_way(1.01)


func test_walkers_cover_the_same_distance_up_a_slope():
	add(Make.ground(0, 100)).rotation.z = 0.3
	await _expect_same_way(1.2)


func test_walkers_cover_the_same_distance_down_a_slope():
	add(Make.ground(0, 100)).rotation.z = -0.3
	await _expect_same_way(1.2)


func test_walkers_fall_the_same_distance():
	await _expect_same_way(0)


func test_walkers_stop_at_a_thin_wall():
	add(Make.ground(0, 100))
	add(Make.block(Vector3(0.02, 6, 40), Vector3(10, 3, 0)))
	var walkers = _walkers(1.01)
	walkers.map(func(it): it.speed = 30.0)
	await seconds(2)
	walkers.map(func(it): near(it.position.x, 9.49, 0.05))


func test_the_smooth_node_glides_and_comes_back_to_rest():
	var walker = _walkers(0)[1]
	var model = Make.node(Node3D.new(), {position = Vector3.UP})
	walker.add_child(model)
	walker.get_node("Client").smooth_node = model
	await frames(20)
	for frame in 20:
		var before = model.global_position.x
		await frames()
		near(model.global_position.x - before, 0.05, 0.005)
	walker.get_node("Client").enabled = false
	equal(model.position, Vector3.UP)


func _attacker(as_tree):
	var attack = Make.node(Animation.new(), {length = 5.0})
	attack.add_track(Animation.TYPE_METHOD)
	attack.track_set_path(0, ^".")
	for key in 30:
		attack.track_insert_key(0, 0.1 + key * 0.15, {"method": &"strike", "args": []})
	attack.add_track(Animation.TYPE_POSITION_3D)
	attack.track_set_path(1, ^"Bone")
	attack.position_track_insert_key(1, 0, Vector3.ZERO)
	attack.position_track_insert_key(1, 5, Vector3(10, 0, 0))
	var library = AnimationLibrary.new()
	library.add_animation("attack", attack)
	var mixer = Make.node(
		AnimationTree.new() if as_tree else AnimationPlayer.new(), {name = "Mixer", root_motion_track = ^"Bone"}
	)
	mixer.add_animation_library("", library)
	if as_tree:
		mixer.tree_root = AnimationNodeStateMachine.new()
		mixer.tree_root.add_node("attack", Make.node(AnimationNodeAnimation.new(), {animation = "attack"}))
		mixer.tree_root.add_transition(
			"Start", "attack", Make.node(AnimationNodeStateMachineTransition.new(), {advance_mode = 2})
		)
	else:
		mixer.autoplay = "attack"
	return add(
		Make.throttled(Make.node(Make.script(ATTACKER).new(), {}, [Make.node(Node3D.new(), {name = "Bone"}), mixer]))
	)


func test_crossing_a_tier_boundary_in_mid_attack_restarts_nothing():
	add(Make.viewer())
	var attackers = [_attacker(false), _attacker(true)]
	var changes = record(attackers[0].get_node("Client").tier_changed)
	var advances = record(attackers[1].get_node("Mixer").mixer_applied)
	for crossing in 20:
		attackers.map(func(it): it.position.x = 0 if crossing % 2 else 90)
		await frames(14)
	equal([changes.size(), attackers[0].strikes, attackers[1].strikes], [20, 30, 30])
	equal(advances.size(), 280, "with root motion, the tree ran at full rate")
	attackers.map(func(it): near(it.travelled.x, 280 / 60.0 * 2, 0.1))
