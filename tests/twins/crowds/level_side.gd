class_name LevelSide
extends TwinSide
## Builds a `LevelTwin`'s level, and does its actions to it.

const ROOM = LevelTwin.ROOM
const SIDE = ROOM * LevelTwin.ROOMS
const SPEED = 6.0
const DECK_HEIGHT = 1.0
const BRIDGE_HEIGHT = 2.5

var twin
var make: MakeLevel
var game
var target
## For how many more frames a change to the level may go unnoticed.
var frames_of_grace = 0
var faults = []
var _doors = []
var _cells = []


func _init(its_twin):
	twin = its_twin


func set_up(its_game):
	game = its_game
	make = MakeLevel.new(level)
	_build_ground()
	make.house(Rect2(-0.2, -0.2, SIDE + 0.4, SIDE + 0.4))
	var doorways = []
	for wall in game.walls:
		_build_wall(wall, doorways)
	if _cells:
		make.grid(_cells)
	var link_ends = _build_deck() if game.ground == "flat" else []
	await test.frames(3)
	if game.has_navmesh:
		await _bake(link_ends)
	_doors = doorways.map(func(area): return make.door(area))
	var is_on_the_deck = game.deck in ["ramp", "stairs", "link"] and game.ground == "flat"
	target = make.marker(0, 0)
	target.position = _on_the_deck() if is_on_the_deck else spot_in(game.target, 0)
	await test.frames(2)


func apply(action):
	match action.what:
		"doors":
			for index in range(action.room.x % 2, _doors.size(), 1 + action.room.y % 2):
				var shape = _doors[index].get_child(0)
				shape.disabled = not shape.disabled
		"build":
			var corner = Vector2(action.room * ROOM) + Vector2(1.5, 3.3)
			make.wall(
				Rect2(corner, Vector2(4, 0.3)), {rotation = action.angle if make.is_2d else Vector3.UP * action.angle}
			)
		"move":
			target.position = spot_in(action.room, 0)
		"shove":
			shove(spot_in(action.room, 2))
	frames_of_grace = 15 if action.what in ["doors", "build"] else frames_of_grace
	if action.what == "arrive":
		await let_them_arrive()
	for frame in action.get("frames", 0):
		await tick()


func observe():
	return faults


func shove(_centre):
	pass


func tick():
	await test.get_tree().physics_frame
	frames_of_grace -= 1


func let_them_arrive():
	pass


## Near a corner of the room, where nothing is built.
func spot_in(room, index):
	var point = Vector2(room * ROOM) + Vector2(1.8, 1.7) + Vector2(0.9 * (index % 5), 0)
	return make.at(point.x, point.y, _hill_at(point))


func _hill_at(point):
	return 0.5 * sin(point.x * 0.5) * cos(point.y * 0.4) if game.ground == "hills" else 0.0


func _build_ground():
	if game.ground != "hills":
		make.ground(Rect2(-1, -1, SIDE + 2, SIDE + 2))
		return
	var heights = range(33 * 33).map(func(it): return _hill_at(Vector2(it % 33 - 2, it / 33 - 2)))
	var shape = Make.node(HeightMapShape3D.new(), {map_width = 33, map_depth = 33, map_data = heights})
	make.add(make.solid("StaticBody", shape, {position = Vector3(14, 0, 14)}))


func _build_wall(wall, doorways):
	var thickness = {thin = 0.04, thick = 0.5, mesh = 0.2, csg = 0.2, grid = 1.0}[game.material]
	var part = func(from, to):
		var start = Vector2(wall.room * ROOM) + (Vector2(0, from) if wall.axis == 0 else Vector2(from, 0))
		return Rect2(start, Vector2(thickness, to - from) if wall.axis == 0 else Vector2(to - from, thickness))
	var gap = part.call(wall.offset, wall.offset + 2)
	for area in (
		[part.call(0, wall.offset), part.call(wall.offset + 2, ROOM)] + ([gap] if wall.opening == "none" else [])
	):
		_build_piece(area)
	if wall.opening == "door":
		doorways.append(gap)


func _build_piece(area):
	var centre = make.at(area.get_center().x, area.get_center().y, 1.0)
	var size = Vector3(area.size.x, 4, area.size.y)
	match game.material:
		"grid":
			for index in int(area.get_area()):
				_cells.append(Vector2i(area.position) + Vector2i(index % int(area.size.x), index / int(area.size.x)))
		"csg":
			make.add(Make.node(CSGBox3D.new(), {size = size, position = centre, use_collision = true}))
		"mesh" when make.is_2d:
			var corners = [
				area.position, area.position + area.size * Vector2.RIGHT, area.end, area.end - area.size * Vector2.RIGHT
			]
			var outline = {
				build_mode = CollisionPolygon2D.BUILD_SOLIDS, polygon = corners.map(func(it): return it * make.metre)
			}
			make.add(make.create("StaticBody", {}, [make.create("CollisionPolygon", outline)]))
		"mesh":
			make.add(
				make.solid(
					"StaticBody", Make.node(BoxMesh.new(), {size = size}).create_trimesh_shape(), {position = centre}
				)
			)
		_:
			make.wall(area, {position = centre}, 4.0)


func _on_the_deck():
	var corner = Vector2(game.deck_room * ROOM)
	return Vector3(corner.x + 5.2, DECK_HEIGHT, corner.y + 4.6)


## Returns the ends of the links that it needs.
func _build_deck():
	var corner = Vector2(game.deck_room * ROOM)
	if game.deck == "bridge":
		var area = Rect2(corner + Vector2(0, 3), Vector2(ROOM, 2))
		make.wall(area, {position = Vector3(area.get_center().x, BRIDGE_HEIGHT, area.get_center().y)}, 0.2)
	elif game.deck != "none":
		make.wall(Rect2(corner + Vector2(4, 3.2), Vector2(2.6, 2.8)), {}, DECK_HEIGHT)
	if game.deck == "ramp":
		var corners = [Vector3(1.8, 0, 3.2), Vector3(4, 0, 3.2), Vector3(4, DECK_HEIGHT, 3.2)]
		var points = corners + corners.map(func(it): return it + Vector3.BACK * 2.8)
		make.add(
			make.solid(
				"StaticBody",
				Make.node(ConvexPolygonShape3D.new(), {points = points}),
				{position = make.at(corner.x, corner.y)}
			)
		)
	elif game.deck == "stairs":
		for step in range(1, 5):
			make.wall(Rect2(corner + Vector2(4 - 0.5 * step, 3.2), Vector2(0.5, 2.8)), {}, DECK_HEIGHT - 0.2 * step)
	if game.deck != "link":
		return []
	return [[make.at(corner.x + 3, corner.y + 4.6, 0.3), _on_the_deck() + Vector3(-0.3, 0.3, 0)]]


## A moat is a strip that the navmesh leaves out, with a link over it in each row of rooms.
func _bake(link_ends):
	var moat = make.wall(Rect2(2 * ROOM + 3.4, 0, 0.2, SIDE), {}, 6.0) if game.moat != "none" else null
	make.bake(Rect2(0, 0, SIDE, SIDE), ceilf(game.radius * 4) / 4)
	# Baking CSG earns this.
	test.errors.take("had to parse RenderingServer meshes")
	if moat:
		moat.free()
		for row in LevelTwin.ROOMS:
			var ends = [2.3, 4.7].map(func(x): return Vector2(2 * ROOM + x, row * ROOM + 2.0))
			ends = ends.map(func(end): return make.at(end.x, end.y, _hill_at(end) + 0.3))
			if game.moat == "wrong_way":
				ends.reverse()
			make.link(ends[0], ends[1], {bidirectional = game.moat == "link"})
	for ends in link_ends:
		make.link(ends[0], ends[1])
	# The server builds its map on a thread, by the wall clock.
	for frame in 30:
		OS.delay_usec(700)
		await test.frames()
