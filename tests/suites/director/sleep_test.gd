extends TestCase
## Among many others, so that the one that looks in each frame anyway is not the one under test.
## Runs in 2D too.

var _viewer


func _sleeper():
	_viewer = _viewer if _viewer else add(Make.viewer())
	var directors = range(200).map(func(_index): return Make.director({activation_distance = 20, initial_batch = 1}))
	for director in directors:
		director.get_child(0).position.x = 500
		add(director)
	await frames(3)
	return directors


func test_whatever_would_start_a_sleeping_director_does_so_at_once():
	var directors = await _sleeper()
	var late = Make.source(Make.plain_scene())
	for wake in [
		func(it): it.activation_distance = 600,
		func(it): it.get_child(0).position.x = 5,
		func(it): it.add_child(Make.source(Make.plain_scene())),
		func(it): it.sources.append(add(late)),
		func(it): it.trigger(),
	]:
		var director = directors.pop_back()
		wake.call(director)
		await frames(3)
		equal(director.get_total_spawned(), 1)
	equal(late.get_live_count(), 1, "a listed source does not fill itself")
	check(not directors.any(func(it): return it.is_running()))


func test_a_viewer_that_walks_up_or_appears_starts_it_in_that_frame():
	var directors = await _sleeper()
	directors[0].get_child(0).position.x = -100
	while _viewer.position.x > -79:
		_viewer.position.x -= 1
		await frames()
	check(not directors[0].is_running())
	_viewer.position.x = -81
	await frames()
	check(directors[0].is_running())
	add(Make.viewer(Vector3.RIGHT * 490))
	await frames()
	check_all(directors, func(it): return it.is_running())


func test_a_listed_source_that_leaves_and_returns_is_still_driven():
	var director = (await _sleeper())[7]
	var source = add(Make.source(Make.plain_scene()), Vector3.RIGHT * 30)
	director.sources = [source]
	await frames(2)
	level.remove_child(source)
	await frames(2)
	add(source)
	await frames(5)
	equal(source.get_live_count(), 0)
