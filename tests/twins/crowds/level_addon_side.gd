class_name LevelAddonSide
extends LevelSide
## One crowd for each walker, so that each blow is known by who struck it. The physics engine checks every step.

const MOST_FRAMES = 2400

var _crowds = []
var _ids = []
var _last = []
var _has_struck = []
var _core


func set_up(its_game):
	await super(its_game)
	# The part of a member that no wall may overlap. It is above the steps that it takes.
	_core = make.column(0.75 * game.radius, 1.2)
	for index in game.starts.size():
		var crowd = make.crowd({targets = [target], radius = game.radius * make.metre, speed = SPEED * make.metre})
		crowd.attacked.connect(_on_attacked.bind(index))
		_crowds.append(crowd)
		_ids.append(crowd.add_member(spot_in(game.starts[index], index)))
	_start_afresh()


func shove(centre):
	for crowd in _crowds:
		crowd.push_in_radius(centre, 20 * make.metre, 45 * make.metre)


func tick():
	await super()
	for index in _ids.size():
		var feet = _crowds[index].get_member_position(_ids[index])
		if frames_of_grace < 0 and faults.is_empty():
			_check_step(index, _last[index], feet)
		_last[index] = feet


func let_them_arrive():
	_start_afresh()
	var expected = range(_ids.size()).filter(func(index): return twin.arrivals[index])
	for frame in MOST_FRAMES:
		await tick()
		for index in range(_ids.size()).filter(func(it): return _has_struck[it]):
			# It makes room for the others.
			_crowds[index].remove_member(_ids[index])
		expected = expected.filter(func(index): return not _has_struck[index])
		if expected.is_empty() and frame > 200:
			return
	faults.append("walker %d is at %s, and its body got to %s" % [expected[0], _last[expected[0]], target.position])


func _start_afresh():
	for index in _ids.size():
		_crowds[index].set_member_position(_ids[index], spot_in(game.starts[index], index))
	_last = range(_ids.size()).map(func(index): return spot_in(game.starts[index], index))
	_has_struck = _ids.map(func(_id): return false)
	frames_of_grace = 15


func _check_step(index, from, to):
	if not _crowds[index].has_member(_ids[index]):
		return
	var chest = make.at(0, 0, 1.15)
	var space = make.world().direct_space_state
	if make.overlaps(_core, make.placed(to + chest), 1):
		faults.append("walker %d overlaps a wall at %s" % [index, to])
	elif from != to and space.intersect_ray(make.ray(from + chest, to + chest, 1)):
		faults.append("walker %d went through a wall from %s to %s" % [index, from, to])
	elif not make.is_2d and space.intersect_ray(make.ray(to + Vector3.UP * 0.9, to + Vector3.UP * 0.25, 1)):
		faults.append("walker %d has sunk into the ground at %s" % [index, to])


func _on_attacked(_victim, _count, index):
	_has_struck[index] = true
	var chest = _crowds[index].get_member_position(_ids[index]) + make.at(0, 0, 0.9)
	var hit = make.world().direct_space_state.intersect_ray(make.ray(chest, target.position + make.at(0, 0, 0.15), 1))
	if (
		hit
		and frames_of_grace < 0
		and (make.overlaps(make.ball(0.02), make.placed(target.position + make.at(0, 0, 0.15)), 1).is_empty())
	):
		faults.append("walker %d struck through a wall at %s" % [index, hit.position])
