class_name LevelPlainSide
extends LevelSide
## CharacterBodies that follow their NavigationAgents, or head straight for the target where there is no navmesh.
##
## A shove leaves a body and a member in different places. So the bodies set out at the last action, when the members
## start afresh too.

const MOST_FRAMES = 900


func set_up(its_game):
	twin.arrivals = []
	await super(its_game)


func let_them_arrive():
	var bodies = range(game.starts.size()).map(func(index): return _walker(spot_in(game.starts[index], index)))
	twin.arrivals = bodies.map(func(_body): return false)
	for frame in MOST_FRAMES:
		await tick()
		for index in bodies.size():
			if not twin.arrivals[index]:
				twin.arrivals[index] = _walk(bodies[index])
		if not twin.arrivals.has(false):
			break
	twin.arrival_count += twin.arrivals.count(true)


func _walker(position):
	var shape = (
		make.ball(game.radius) if make.is_2d else Make.node(CapsuleShape3D.new(), {radius = game.radius, height = 1.8})
	)
	var body = make.solid("CharacterBody", shape, {position = position, collision_layer = 0})
	var agent = make.create("NavigationAgent", {path_desired_distance = 0.25 * make.metre})
	if make.is_2d:
		body.motion_mode = CharacterBody2D.MOTION_MODE_FLOATING
	else:
		body.get_child(0).position.y = 0.91
		agent.path_desired_distance = 0.6
	make.add(Make.node(body, {}, [agent]))
	agent.target_position = target.position
	return body


## True once it could strike the target.
func _walk(body):
	var aim = body.get_child(1).get_next_path_position() if game.has_navmesh else target.position
	var way = make.from_above(aim - body.position).normalized() * SPEED
	body.velocity = make.at(way.x, way.y, -1.0 if make.is_2d or body.is_on_floor() else -6.0)
	# It steps up a stair.
	if not make.is_2d and body.is_on_wall() and body.is_on_floor():
		if not body.test_move(body.transform.translated(Vector3.UP * 0.25), make.at(way.x, way.y) * 0.04):
			body.position.y += 0.25
	body.move_and_slide()
	var offset = body.position - target.position
	var is_near = offset.length() < 1.1 * make.metre and (make.is_2d or absf(offset.y) < 0.5)
	var line = make.ray(body.position + make.at(0, 0, 0.9), target.position + make.at(0, 0, 0.15), 1)
	return is_near and not make.world().direct_space_state.intersect_ray(line)
