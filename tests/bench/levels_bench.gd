extends "res://bench/level_benchmark.gd"
## Crowds among walls, doors, targets and weapons, in 3D and in 2D.

const TOWN = 340.0


func _scripted_2d(points):
	var crowd = _make.add(Make.node(preload("res://bench/scripted_crowd_2d.gd").new(), {target = _target}))
	crowd.add_members(points)
	return crowd


func bench_spread_out_in_2d():
	_furnish(true)
	var measures = [
		_cost.bind(_crowd.bind(_spread(100000))), _cost.bind(_scripted_2d.bind(_spread(10000)), func(_frame): pass, 2)
	]
	var costs = await in_turns(3, measures)
	report_gain(
		"100,000 members spread out, per member, against 10,000 in GDScript, 2D",
		costs[1] * 100,
		costs[0] * 10,
		"ns",
		100
	)


## 100 houses of five walls, half of them with a door, on a baked navmesh. Returns the doors.
func _build_town():
	var doorways = []
	for index in 100:
		var corner = (Vector2(index % 10, index / 10) - Vector2.ONE * 4.7) * TOWN / 11
		var sides = [
			Rect2(0, 0, 12, 0.3),
			Rect2(0, 0, 0.3, 9),
			Rect2(11.7, 0, 0.3, 9),
			Rect2(0, 8.7, 5, 0.3),
			Rect2(7, 8.7, 5, 0.3)
		]
		sides.map(func(side): _make.wall(Rect2(side.position + corner, side.size)))
		if index % 2:
			doorways.append(Rect2(corner + Vector2(5, 8.7), Vector2(2, 0.3)))
	await frames(2)
	_make.bake(Rect2(-200, -200, 400, 400))
	return doorways.map(func(area): return _make.door(area))


## Each slides open and shut once in four seconds, and moves for half of that time.
func _work_doors(_frame, doors, homes):
	for index in doors.size():
		var opening = clampf(pingpong(Engine.get_process_frames() / 60.0 + index * 0.08, 2.0) - 0.5, 0, 1)
		doors[index].position = homes[index] + _make.at(2 * opening, 0)


func _in_a_town(is_2d):
	_furnish(is_2d)
	if not is_2d:
		_make.level.get_child(0).free()
		_make.ground()
	var doors = await _build_town()
	return _work_doors.bind(doors, doors.map(func(door): return door.position))


func bench_town():
	for is_2d in [false, true]:
		var in_the_open = func():
			_furnish(is_2d)
			return await _cost(_crowd.bind(_spread(20000)))
		var in_the_town = func():
			var work_doors = await _in_a_town(is_2d)
			return await _cost(_crowd.bind(_spread(20000)), work_doors)
		_report_pair(
			"20,000 in a town of 500 walls and 50 working doors, against the open",
			await in_turns(3, [in_the_town, in_the_open]),
			1.5
		)


func bench_changes():
	for is_2d in [false, true]:
		var work_doors = await _in_a_town(is_2d)
		var region = (
			_make.level.find_children("*", "NavigationRegion2D" if is_2d else "NavigationRegion3D", false, false)[0]
		)
		var property = "navigation_polygon" if is_2d else "navigation_mesh"
		var meshes = [region.get(property), region.get(property).duplicate()]
		var build = func(frame):
			if frame == 20:
				_make.wall(Rect2(-30, _random.randf_range(5, 15), 60, 0.3))
		var swap = func(frame):
			if frame == 20:
				region.set(property, meshes[int(region.get(property) == meshes[0])])
		var changes = {"working doors": work_doors, "a new wall": build, "a new navmesh": swap}
		for change in changes:
			var measure = func():
				var crowd = _crowd(_spread(20000))
				await frames(150)
				var times = await frame_times(120, changes[change])
				crowd.free()
				return times.max() / median(times)
			report_figure(
				"The town with %s: worst frame, in medians%s" % [change, _suffix],
				(await in_turns(5, [measure]))[0],
				"×",
				2
			)


func bench_targets():
	for is_2d in [false, true]:
		_furnish(is_2d)
		var many = range(200).map(func(_index): return _make.add(_make.create("Node", {position = _anywhere(190)})))
		var measures = [many, [_target]].map(
			func(targets): return _cost.bind(_crowd.bind(_spread(20000), {targets = targets}))
		)
		_report_pair("20,000 with 200 targets, against one", await in_turns(3, measures), 2)


func _scatter_blocks():
	for index in 100:
		_make.wall(Rect2(_make.from_above(_anywhere(280)), Vector2(2, 2)))


func _cast(_frame, queries, cast):
	for query in queries:
		cast.call(query)


func bench_rays():
	for is_2d in [false, true]:
		_furnish(is_2d)
		_scatter_blocks()
		var shot = func(from): return _make.ray(from, from + _anywhere(1).normalized() * 100 * _make.metre)
		var queries = range(1000).map(func(_index): return shot.call(_anywhere(250, 1)))
		var measure = func(count):
			var crowd = _crowd(_spread(count), {behavior = 3})
			var cast = SpawnBudget.intersect_ray_2d if is_2d else SpawnBudget.intersect_ray
			await frames(60)
			var cost = await typical_frame(40, _cast.bind(queries, cast)) - await typical_frame(40)
			crowd.free()
			return cost
		_report_pair(
			"1,000 rays of 100 m into 50,000 members, against no crowd",
			await in_turns(5, [measure.bind(50000), measure.bind(0)]),
			2
		)


func _keep_firing(_frame, gun, times):
	for shot in 5000 - gun.get_count():
		gun.fire(_anywhere(280, 1), _anywhere(1).normalized() * 40 * _make.metre)
	times.append(SpawnBudget.get_stats().projectile_milliseconds)


func _projectile_cost(count):
	var crowd = _crowd(_spread(count), {behavior = 3})
	var rules = {capacity = 5000, mesh = BoxMesh.new(), texture = MakeOnly2D.texture(Vector2i(4, 4)), lifetime = 1.0}
	var gun = _make.add(Make.node(SweptProjectiles2D.new() if _make.is_2d else SweptProjectiles.new(), rules))
	var times = []
	await frame_times(90, _keep_firing.bind(gun, times))
	[crowd, gun].map(func(it): it.free())
	return median(times.slice(20))


func bench_projectiles():
	for is_2d in [false, true]:
		_furnish(is_2d)
		_scatter_blocks()
		var costs = await in_turns(3, [_projectile_cost.bind(50000), _projectile_cost.bind(0)])
		_report_pair("5,000 projectiles into 50,000 members, against the empty arena", costs, 3)


func _armed(points):
	var body = Make.scene(_make.solid("StaticBody", _make.ball(0.4), {collision_layer = 2}))
	var crowd = _crowd(points, {body_scene = body})
	for index in 50:
		var area = _make.solid("Area", _make.ball(1.5), {position = _anywhere(40), collision_mask = 1})
		crowd.add_child(Make.node(area, {}, [_make.hitbox()]))
	return crowd


func bench_bodies_and_hitboxes():
	for is_2d in [false, true]:
		_furnish(is_2d)
		var costs = await in_turns(
			5, [_cost.bind(_armed.bind(_spread(20000))), _cost.bind(_crowd.bind(_spread(20000)))]
		)
		_report_pair("64 bodies and 50 hitboxes among 20,000, against the crowd alone", costs, 1.5)
