class_name Churn
## One way to keep 40 instances of a scene alive, of which 8 are replaced in each frame.

const ALIVE = 40
const REPLACED = 8
## More than are ever alive, so that a newcomer does not stand in one that is leaving.
const PLACES = 64

var _spawn: Callable
var _end: Callable
var _places = []
var _alive = []
var _spawned = 0


func _init(is_2d, spawn, end):
	_spawn = spawn
	_end = end
	for index in PLACES:
		var place = Vector2(index % 8, index / 8)
		_places.append(place * 60 if is_2d else Vector3(place.x, 0, place.y) * 6)


static func plain(scene, holder):
	var spawn = func(place):
		var node = scene.instantiate()
		node.position = place
		holder.add_child(node)
		return node
	return Churn.new(holder is Node2D, spawn, func(node): node.queue_free())


## `is_edited` says whether the game releases its instances, or frees them as it always did.
static func through_the_addon(scene, is_2d, is_edited):
	var spawn = func(place): return SpawnBudget.spawn_now(scene, Transform3D(Basis.IDENTITY, place))
	if is_2d:
		spawn = func(place): return SpawnBudget.spawn_now_2d(scene, Transform2D(0, place))
	var release = func(node): SpawnBudget.release_or_free(node)
	return Churn.new(is_2d, spawn, release if is_edited else func(node): node.queue_free())


## The least that can be called a pool: it disables and hides, and resets nothing.
static func bare_pool(scene, holder):
	var parked = []
	var spawn = func(place):
		if parked.is_empty():
			parked.append(scene.instantiate())
			holder.add_child(parked[0])
		var node = parked.pop_back()
		node.position = place
		node.process_mode = Node.PROCESS_MODE_INHERIT
		node.show()
		return node
	var park = func(node):
		node.process_mode = Node.PROCESS_MODE_DISABLED
		node.hide()
		parked.append(node)
	return Churn.new(holder is Node2D, spawn, park)


## Microseconds for a life: what replacing adds to a frame of the 40 that stay.
func measure(bench, frames):
	_add(ALIVE)
	await bench.frame_times(12, replace_some)
	var churning = bench.sum(await bench.frame_times(frames, replace_some))
	await bench.frames(4)
	var standing = bench.sum(await bench.frame_times(frames))
	_remove(ALIVE)
	await let_sounds_end(bench)
	return (churning - standing) * 1000 / frames / REPLACED


## The audio thread runs in real time, and has yet to drop the sounds of those that have gone.
static func let_sounds_end(bench):
	await bench.frames(4)
	OS.delay_msec(100)
	await bench.frames(2)


## New ones come first, so that none takes the place of one that has not gone yet.
func replace_some(_frame):
	_add(REPLACED)
	_remove(REPLACED)


func _add(count):
	for index in count:
		_alive.append(_spawn.call(_places[_spawned % PLACES]))
		_spawned += 1


func _remove(count):
	for index in count:
		_end.call(_alive.pop_front())
