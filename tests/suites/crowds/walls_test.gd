extends TestCase
## Runs in 2D too.

const PIXELS_PER_METRE = 32.0
const ACROSS = Rect2(-0.1, -150, 0.2, 300)

var _make: MakeLevel


func setups():
	return BOTH_ENGINES + THREADED


func open_level():
	super()
	_make = MakeLevel.new(level)
	_make.ground()


## Of five chasers, who start 4 m before x = 0.
func _chasers(properties = {}):
	var crowd = _make.crowd(properties.merged({targets = [_make.marker(6, 0)]}))
	crowd.add_members(range(5).map(func(index): return _make.at(-4, index - 2)))
	return crowd


func _xs(crowd):
	return Array(crowd.get_members_in_radius(_make.at(0, 0), INF)).map(
		func(id): return crowd.get_member_position(id).x / metre
	)


func _count_past(crowd):
	return _xs(crowd).filter(func(x): return x > 0).size()


func test_a_wall_stops_them_by_their_radius_unless_it_is_off_their_mask():
	_make.wall(ACROSS, {collision_layer = 2})
	for mask in [3, 1, 0]:
		var crowd = _chasers({wall_mask = mask})
		await seconds(3)
		check_all(_xs(crowd), func(x): return x < -0.49 and x > -1.5 if mask == 3 else x > 1, "mask %d" % mask)
		crowd.free()


func test_characters_and_rigid_bodies_are_no_walls_but_a_frozen_one_is():
	_make.wall(ACROSS, {}, 3.0, "CharacterBody")
	var crate = _make.wall(Rect2(-2, -150, 0.2, 300), {gravity_scale = 0, collision_mask = 0}, 3.0, "RigidBody")
	for is_frozen in [false, true]:
		crate.freeze = is_frozen
		var crowd = _chasers()
		await seconds(2.5)
		equal(_count_past(crowd), 0 if is_frozen else 5)
		crowd.free()


## Each is a pair of callables, which open and shut the wall.
func _ways_to_open(wall):
	var holder = wall.get_child(0)
	var sizes = [holder.shape.size / 1000, holder.shape.size]
	var setter = func(object, property, values): return values.map(func(it): return object.set.bind(property, it))
	return {
		disabled = setter.call(holder, "disabled", [true, false]),
		layer = setter.call(wall, "collision_layer", [4, 1]),
		moved = setter.call(wall, "position", [wall.position + _make.at(0, 170), wall.position]),
		shape_moved = setter.call(holder, "position", [_make.at(0, 170), holder.position]),
		resized = setter.call(holder.shape, "size", [sizes[0], sizes[1]]),
		process_mode = setter.call(wall, "process_mode", [PROCESS_MODE_DISABLED, PROCESS_MODE_INHERIT]),
		removed = [level.remove_child.bind(wall), level.add_child.bind(wall)],
	}


## A member at the wall walks on within a quarter of a second of its opening, and stops as soon for its return.
func _check_opening(what, open, shut):
	var crowd = _make.crowd({behavior = 3})
	var id = crowd.add_member(_make.at(-0.7, 2.5))
	crowd.set_member_velocity(id, _make.at(3, 0))
	await seconds(0.5)
	near(crowd.get_member_position(id).x, -0.5 * metre, 0.11, what + ", shut")
	open.call()
	await seconds(0.25)
	near(crowd.get_member_velocity(id).x, 3 * metre, 0.01, what + ", open")
	await seconds(1)
	crowd.set_member_position(id, _make.at(-1.3, 2.5))
	shut.call()
	await seconds(1)
	near(crowd.get_member_position(id).x, -0.5 * metre, 0.11, what + ", shut again")
	crowd.free()


func test_a_door_counts_within_a_quarter_of_a_second_however_it_opens_and_shuts():
	for stem in ["StaticBody", "AnimatableBody"]:
		var wall = _make.wall(Rect2(-0.1, -10, 0.2, 20), {}, 3.0, stem)
		var ways = _ways_to_open(wall)
		for way in ways:
			await _check_opening("%s, %s" % [stem, way], ways[way][0], ways[way][1])
		wall.free()


func test_so_does_a_cell_of_a_grid():
	var cell = Vector2i(0, 2)
	var grid = _make.grid([cell])
	await _check_opening(
		"a grid's only cell", _make.set_cell.bind(grid, cell, false), _make.set_cell.bind(grid, cell, true)
	)
	_make.set_cell(grid, Vector2i(3, 7), true)
	await _check_opening(
		"one of its cells", _make.set_cell.bind(grid, cell, false), _make.set_cell.bind(grid, cell, true)
	)


## 3D only.
func test_so_do_csg_and_a_mesh_that_is_given_other_faces():
	var size = Vector3(0.2, 6, 20)
	var leaf = Make.node(CSGBox3D.new(), {size = size})
	var root = add(Make.node(CSGCombiner3D.new(), {use_collision = true}, [leaf]))
	await _check_opening("a part of CSG", leaf.set_position.bind(Vector3.UP * 9), leaf.set_position.bind(Vector3.ZERO))
	await _check_opening("CSG", root.set_use_collision.bind(false), root.set_use_collision.bind(true))
	root.free()
	var shape = Make.node(BoxMesh.new(), {size = size}).create_trimesh_shape()
	var faces = shape.get_faces()
	add(_make.solid("StaticBody", shape))
	await _check_opening("a mesh", shape.set_faces.bind(Make.at(Vector3.UP * 9) * faces), shape.set_faces.bind(faces))


func test_each_kind_of_shape_stops_them():
	var stems = (
		["Circle", "Capsule", "WorldBoundary"]
		if level is Node2D
		else ["Sphere", "Capsule", "Cylinder", "WorldBoundary"]
	)
	for stem in stems:
		var shape = _make.create(
			stem + "Shape", {radius = 2 * metre, normal = Vector2.LEFT, plane = Plane(-1, 0, 0, 0)}
		)
		var body = add(_make.solid("StaticBody", shape), _make.at(0 if stem == "WorldBoundary" else 2, 0, 0.9))
		var crowd = _make.crowd({behavior = 3})
		var id = crowd.add_member(_make.at(-2, 0))
		crowd.set_member_velocity(id, _make.at(3, 0))
		await seconds(0.6)
		near(crowd.get_member_position(id).x, -0.4 * metre, 0.06, stem)
		[body, crowd].map(func(it): it.free())


func test_they_find_the_way_round_with_no_navmesh_and_round_a_shut_door_on_one():
	_make.wall(Rect2(-0.1, -7, 0.2, 14))
	for has_navmesh in [false, true]:
		if has_navmesh:
			_make.navmesh([Rect2(-20, -20, 40, 40)])
		var crowd = _chasers()
		await seconds(9)
		equal(_count_past(crowd), 5)
		crowd.free()


func test_those_whom_a_breakable_wall_stops_attack_it_and_go_on_when_it_falls():
	var solid = _make.wall(Rect2(-0.1, 1, 0.2, 150))
	var barricade = _make.wall(Rect2(-0.1, -150, 0.2, 151), {collision_layer = 2})
	var crowd = _chasers({breakable_mask = 2})
	var blows = record(crowd.attacked)
	await seconds(4)
	check_all(blows, func(blow): return blow[0] == barricade and blow[0] != solid)
	check(blows.reduce(func(sum, blow): return sum + blow[1], 0) >= 9, str(blows))
	barricade.free()
	await seconds(4)
	equal([_count_past(crowd), blows[-1][0]], [5, crowd.targets[0]])


func test_they_attack_a_breakable_wall_that_the_navmesh_was_baked_around():
	var gate = _make.wall(ACROSS, {collision_layer = 3})
	_make.navmesh([Rect2(-20, -20, 19.3, 40), Rect2(0.7, -20, 19.3, 40)])
	var blows = record(_chasers({breakable_mask = 2}).attacked)
	await seconds(3)
	check_all(blows, func(blow): return blow[0] == gate)


func test_a_target_that_is_a_building_is_struck_at_its_wall():
	var base = _make.wall(Rect2(0, -4, 8, 8))
	var crowd = _chasers({targets = [base]})
	var blows = record(crowd.attacked)
	await seconds(3)
	check_all(blows, func(blow): return blow[0] == base)
	equal(_count_past(crowd), 0)


func test_no_blow_comes_through_a_thin_wall():
	_make.house(Rect2(-2, -2, 4, 4))
	var target = _make.marker(-1.5, 0)
	var blows = record(_chasers({targets = [target], reach = 3 * metre}).attacked)
	await seconds(3)
	equal(blows, [])
	target.position = _make.at(-3, 0)
	await until(func(): return blows.size() > 0, 30)


func test_a_wall_that_is_freed_does_no_harm():
	var walls = [_make.wall(ACROSS), _make.door(Rect2(1, -150, 0.2, 300)), _make.grid([Vector2i(2, 0)])]
	var crowd = _chasers({breakable_mask = 1})
	var break_wall = func(victim, _count):
		if victim in walls:
			victim.queue_free()
	crowd.attacked.connect(break_wall)
	await seconds(9)
	equal(_count_past(crowd), 5)


func test_walls_hold_after_a_shift_of_the_origin():
	_make.wall(ACROSS)
	var crowd = _chasers()
	await seconds(2)
	level.position += _make.at(-100, 0)
	SpawnBudget.shift_origin(_make.at(-100, 0))
	await seconds(2)
	check_all(_xs(crowd), func(x): return x < -100.45 and x > -102)


## 3D only.
func test_they_stop_at_the_brink_of_the_world_and_drop_from_a_ledge():
	level.get_child(0).free()
	_make.ground(Rect2(-10, -10, 12, 20))
	_make.wall(Rect2(-6, -10, 4, 20), {}, 2.0)
	var crowd = _make.crowd({targets = [_make.marker(6, 0)]})
	var id = crowd.add_member(_make.at(-4, 0, 2.5))
	await frames(5)
	near(crowd.get_member_position(id).y, 2.0, 0.01)
	await seconds(4)
	near(crowd.get_member_position(id), _make.at(2, 0), 0.1)


## 3D only.
func test_a_sheet_of_one_side_is_a_floor_and_a_wall_whichever_way_it_faces():
	level.get_child(0).free()
	add(
		_make.solid("StaticBody", Make.node(PlaneMesh.new(), {size = Vector2(40, 40)}).create_trimesh_shape()),
		Vector3.UP * 9
	)
	var sheet = Make.node(QuadMesh.new(), {size = Vector2(9, 9)}).create_trimesh_shape()
	for way in [Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK]:
		add(_make.solid("StaticBody", sheet, {basis = Basis.looking_at(way)}), way * 3 + Vector3.UP * 9)
		var crowd = _make.crowd({behavior = 3})
		var id = crowd.add_member(Vector3.UP * 10)
		crowd.set_member_velocity(id, way * 6)
		await seconds(1)
		near(crowd.get_member_position(id), way * 2.6 + Vector3.UP * 9, 0.03)
		crowd.free()
