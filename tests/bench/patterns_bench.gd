extends Benchmark
## A 2D shmup on a screen of 1,920 by 1,080 pixels, with one ship that weaves about. The figures are whole frames.

const SCRIPTED = preload("res://bench/scripted_bullets.gd")
const COUNT = 20000
const SCREEN = Vector2(1920, 1080)
const CURVING = {turn_rate = SCRIPTED.TURN_RATE, acceleration = SCRIPTED.ACCELERATION, max_speed = SCRIPTED.MAX_SPEED}

var _random = RandomNumberGenerator.new()
var _ship


func new_level():
	return Node2D.new()


func open_level():
	super()
	var shape = Make.node(CollisionShape2D.new(), {shape = Make.node(CircleShape2D.new(), {radius = 4})})
	_ship = add(Make.node(Area2D.new(), {}, [shape]), SCREEN / 2)


func _anywhere():
	return Vector2(_random.randf(), _random.randf()) * SCREEN


func _swept(properties = {}):
	var all = {capacity = 2 * COUNT, lifetime = 1000, radius = 4, graze_radius = 24, collide_with_areas = true}
	all.texture = MakeOnly2D.texture(Vector2i(8, 8))
	return Make.node(SweptProjectiles2D.new(), properties.merged(all))


func _scripted():
	return Make.node(SCRIPTED.new(COUNT), {ship = _ship})


func _play_frame(frame, bullets, count, speed = 100):
	_ship.position = SCREEN / 2 + Vector2(sin(frame / 40.0) * 200, 0)
	for shot in count - bullets.get_count():
		bullets.fire(_anywhere(), Vector2.from_angle(_random.randf() * TAU) * speed)


func _cost(make_bullets):
	_random.seed = 1
	var bullets = add(make_bullets.call())
	[bullets.hit, bullets.grazed].map(func(heard): heard.connect(func(..._arguments): pass))
	var times = await frame_times(120, _play_frame.bind(bullets, COUNT))
	bullets.free()
	return median(times.slice(20))


func bench_curving():
	var costs = await in_turns(5, [_swept.bind(CURVING), _scripted, _swept].map(func(it): return _cost.bind(it)))
	report_gain("20,000 curving, accelerating bullets with grazing, against GDScript", costs[1], costs[0], "ms", 20)
	report_figure(
		"The same, in straight ones", costs[0] / costs[2], "×", 1.3, "%.3f and %.3f ms" % [costs[0], costs[2]]
	)


## With 20,000 in flight: as the emitters go on, or in the first frames after they have stopped.
func _cost_of_emitters(are_stopped):
	_random.seed = 1
	var bullets = add(_swept({lifetime = 2}))
	var pattern = Make.node(SweptProjectilePattern.new(), {count = 10, speed = 100, volleys = 0, spin = 7})
	var emitters = []
	for index in 100:
		var own = Make.node(pattern.duplicate(), {delay = index * 0.001})
		var properties = {projectiles = bullets, pattern = own, autoplay = true}
		emitters.append(add(Make.node(SweptProjectileEmitter2D.new(), properties), _anywhere()))
	await frame_times(150, _play_frame.bind(bullets, 0))
	if are_stopped:
		emitters.map(func(emitter): emitter.stop())
		Array(bullets.get_projectile_ids()).map(bullets.set_projectile_lifetime.bind(1000))
	var cost = await typical_frame(60, _play_frame.bind(bullets, 0))
	(emitters + [bullets]).map(func(node): node.free())
	return cost


func bench_emitters():
	var costs = await in_turns(5, [_cost_of_emitters.bind(false), _cost_of_emitters.bind(true)])
	var title = "100 emitters that fire 10,000 a second, in flying those alone"
	report_figure(title, costs[0] / costs[1], "×", 1.2, "%.3f and %.3f ms" % costs)


## Each member has 6 m², and lives through its hits. One that hits is fired again from somewhere else.
func _cost_in_a_crowd(homing_rate):
	_random.seed = 1
	var crowd = add(Make.node(SpawnBudgetCrowd2D.new(), {capacity = COUNT, behavior = 2, max_health = 1e9}))
	var anywhere = func(): return Vector2(_random.randf(), _random.randf()) * sqrt(COUNT * 6) * 32
	range(COUNT).map(func(_index): crowd.add_member(anywhere.call()))
	var bolts = add(_swept({homing_rate = homing_rate, graze_radius = 0, collide_with_areas = false, damage = 1}))
	var refill = func(_frame):
		for shot in 2000 - bolts.get_count():
			bolts.fire(anywhere.call(), Vector2.from_angle(_random.randf() * TAU) * 300)
	var times = await frame_times(120, refill)
	bolts.free()
	var of_the_crowd = await typical_frame(30)
	crowd.free()
	return [median(times.slice(40)), of_the_crowd]


func bench_homing():
	var costs = []
	for homing_rate in [6, 0, 6, 0, 6, 0]:
		costs.append(await _cost_in_a_crowd(homing_rate))
	var of = func(first, part): return median([0, 2, 4].map(func(index): return costs[first + index][part]))
	var details = "%.2f and %.2f ms, of which the crowd takes %.2f" % [of.call(0, 0), of.call(1, 0), of.call(1, 1)]
	report_figure("2,000 homing on 20,000 members, in straight ones", of.call(0, 0) / of.call(1, 0), "×", 2, details)


func _bomb_in_medians():
	_random.seed = 1
	var bullets = add(_swept(CURVING))
	var usual = median((await frame_times(60, _play_frame.bind(bullets, COUNT))).slice(20))
	var times = await frame_times(1, func(_frame): bullets.cancel_in_radius(SCREEN / 2, 9999)) + await frame_times(10)
	equal(bullets.get_count(), 0)
	bullets.free()
	return times.max() / usual


func bench_cancelling():
	var results = await in_turns(5, [_bomb_in_medians])
	report_figure("Cancelling 20,000: worst frame, in medians", results[0], "×", 2)
