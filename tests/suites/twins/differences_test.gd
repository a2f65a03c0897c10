extends TestCase


func test_floats_and_what_is_made_of_them_may_differ_by_the_tolerance_and_no_more():
	var makers = [
		func(x): return x,
		func(x): return Vector2(0, x),
		func(x): return Vector3(0, 0, x),
		func(x): return Quaternion(0, 0, 0, x),
		func(x): return Rect2(0, 0, 0, x),
		func(x): return Transform2D(0, Vector2(0, x)),
		func(x): return Transform3D(Basis(), Vector3(0, 0, x)),
		func(x): return Transform3D(Basis.from_scale(Vector3(1, 1, x)), Vector3.ZERO),
		func(x): return {a = [1, {b = x}]},
	]
	for make in makers:
		var counts = [1.05, 1.2, NAN].map(func(x): return Differences.between(make.call(1.0), make.call(x), 0.1).size())
		equal(counts, [0, 1, 1], str(make.call(1.0)))


func test_all_else_must_be_the_same():
	for pair in [[1, 2], [1, 1.0], [0, null], ["a", "b"], [[1], [1, 1]], [{a = null}, {}], [{}, {a = null}]]:
		equal(Differences.between(pair[0], pair[1], 9.0).size(), 1, str(pair))


func test_each_difference_is_named_by_its_path():
	var found = Differences.between({wolf = {tags = ["a", "b"], health = 3}}, {wolf = {tags = ["a", "c"]}}, 0.0)
	equal(found, ['wolf/tags[1]: "c", not "b"', "wolf/health: nothing, not 3"])
