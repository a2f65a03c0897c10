class_name ReuseAddonSide
extends ReuseSide
## A scene's way is "release" for the pool, or "queue_free" or "instantiate" for the stock.

var _is_released = {}


func set_up(new_game):
	super(new_game)
	# A scene may hold a camera, and nothing is to be despawned for its distance from that.
	SpawnBudget.ring_scale = 1000


func begin(scene, place):
	var root
	if game[scene].way == "instantiate":
		root = add_at(SpawnBudget.instantiate(scenes[scene]), place)
	elif place is Vector2:
		root = SpawnBudget.spawn_at_2d(scenes[scene], place)
	else:
		root = SpawnBudget.spawn_at(scenes[scene], place)
	_is_released[root] = game[scene].way == "release"
	return root


func end(root):
	if _is_released[root]:
		SpawnBudget.release(root)
	else:
		root.queue_free()


func prewarm(scene):
	SpawnBudget.prewarm(scenes[scene], 2)
