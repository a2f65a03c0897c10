extends TestCase

const WALKER = """extends CharacterBody2D
var calls = 0
func _physics_process(delta):
	calls += 1
	velocity = Vector2(120, 40 if motion_mode == MOTION_MODE_FLOATING else velocity.y + 980 * delta)
	move_and_slide()
"""


func new_level():
	return Node2D.new()


func _tiers(nodes):
	await frames(13)
	return nodes.map(func(it): return it.get_node("Client").get_tier())


func test_tiers_are_in_pixels_and_nothing_in_view_is_throttled():
	var camera = add(Camera2D.new())
	var nodes = [1200, 1300, 2600].map(func(x): return add(Make2D.throttled(Node2D.new()), Vector2(x, 0)))
	equal(await _tiers(nodes), [0, 1, 2])
	camera.zoom = Vector2.ONE * 0.005
	equal(await _tiers(nodes), [0, 0, 0])


func test_walkers_cover_the_same_ground_from_above_and_from_the_side():
	add(MakeOnly2D.block(Vector2(9000, 20), Vector2(9000, 500)))
	for mode in [CharacterBody2D.MOTION_MODE_GROUNDED, CharacterBody2D.MOTION_MODE_FLOATING]:
		var height = 0 if mode == CharacterBody2D.MOTION_MODE_FLOATING else 479
		var walker = func(is_throttled):
			var body = Make.node(
				Make.script(WALKER).new(),
				{motion_mode = mode, collision_layer = 0},
				[MakeOnly2D.shape(Vector2(20, 20))]
			)
			return add(Make2D.throttled(body, {enabled = is_throttled}), Vector2(6000, height))
		var pair = [false, true].map(walker)
		await seconds(5)
		near(pair[1].position, pair[0].position, 15)
		check(pair[1].calls < pair[0].calls / 4)


func test_an_animated_sprite_loses_no_frame():
	var sprite = func(is_throttled):
		var made = Make.node(
			AnimatedSprite2D.new(), {sprite_frames = MakeOnly2D.sprite_frames(2, 50), autoplay = "default"}
		)
		return add(Make2D.throttled(made, {enabled = is_throttled}), Vector2(6000, 0))
	var pair = [false, true].map(sprite)
	var changes = pair.map(func(it): return record(it.frame_changed))
	await seconds(4)
	near(changes[1].size(), changes[0].size(), 6)
	equal([changes[0].size() > 190, pair[1].is_processing_internal(), pair[1].speed_scale], [true, false, 1.0])
	pair[1].pause()
	changes[1].clear()
	await frames(10)
	pair[1].get_node("Client").enabled = false
	await frames(10)
	equal(changes[1], [])


func test_rooms_count_steps():
	add(Make2D.viewer())
	var nodes = []
	for index in 3:
		add(TickGroupVolume2D.new(), Vector2(0, -640 * index))
		nodes.append(add(Make2D.throttled(Node2D.new()), Vector2(300, -640 * index)))
	equal(await _tiers(nodes), [0, 1, 2])
