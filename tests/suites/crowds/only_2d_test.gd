extends TestCase


func setups():
	return HEADLESS + ["threaded-godot"]


func new_level():
	return Node2D.new()


func test_a_crowd_walks_on_the_navigation_of_tiles():
	var tiles = MakeOnly2D.tiles({Rect2i(0, 0, 9, 1): 0, Rect2i(8, 0, 1, 5): 0, Rect2i(0, 4, 9, 1): 0})
	tiles.tile_set.add_navigation_layer()
	var region = MakeOnly2D.navmesh(Rect2(-16, -16, 32, 32))
	tiles.get_cell_tile_data(Vector2i.ZERO).set_navigation_polygon(0, region.navigation_polygon)
	region.free()
	add(tiles)
	var crowd = add(Make.node(SpawnBudgetCrowd2D.new(), {targets = [add(Node2D.new(), Vector2(16, 144))], speed = 300}))
	var id = crowd.add_member(Vector2(16, 16))
	var furthest = 0
	for frame in 180:
		await frames()
		furthest = max(furthest, crowd.get_member_position(id).x)
	check(furthest > 255 and crowd.get_member_position(id).distance_to(Vector2(16, 144)) < 33, str(furthest))
