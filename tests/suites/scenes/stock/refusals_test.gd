extends TestCase
## The stock refuses only a scene that could tell when it was made, and says why.

const SETTING = "spawn_budget/test_pace"
const SETTER = "@export var size := 1:\n\tset(value):\n\t\tsize = value\n\t\t"


func _node(body, properties = {}):
	return Make.node(Make.script("extends Node3D\n%s\n" % body).new(), properties)


func _is_stocked(scene):
	var hits = gained("stock_hits")
	for life in 2:
		SpawnBudget.instantiate(scene).free()
		await frames(8)
	return gained("stock_hits") > hits


func test_code_that_touches_only_the_instance_is_stocked():
	for body in [
		SETTER + "scale = Vector3.ONE * value",
		SETTER + "if label:\n\t\t\tBus.ping.emit()\n@onready var label = $Label",
		"var curve := Curve.new()\nfunc _init():\n\tcurve.max_value = 3\n\tadd_to_group('wolves')",
		"class Brain:\n\tvar plans = []\nvar brain := Brain.new()",
		'const Stats = preload("res://zoo/stats.gd")\nvar stats = Stats.new()',
		"var twin := Twin.new()",
		'var gravity = ProjectSettings.get_setting("physics/3d/default_gravity")',
	]:
		var scene = Make.scene(_node(body, {size = 2}))
		equal(SpawnBudget.check_scene(scene), PackedStringArray(), body)
		check(await _is_stocked(scene), body)


func test_a_setter_counts_only_if_the_scene_sets_its_variable():
	var body = SETTER + "position.x = randf()"
	check(await _is_stocked(Make.scene(_node(body.trim_prefix("@export ")))))
	check(not await _is_stocked(Make.scene(_node(body, {size = 2}))))


func test_code_that_could_tell_or_leave_a_trace_is_not_stocked():
	for body in [
		"class Clock:\n\tvar born = Time.get_ticks_usec()\nvar clock := Clock.new()",
		"static var made = 0\nfunc _init():\n\tmade += 1",
		"func _init():\n\tBus.ping.connect(hide)",
		"var roll = RandomNumberGenerator.new().randi()",
	]:
		var scene = Make.scene(_node(body))
		contains("".join(SpawnBudget.check_scene(scene)), "The scene is not stocked.")
		check(not await _is_stocked(scene), body)


func test_a_local_resource_is_judged_by_its_script():
	for case in [["1", true], ["randi()", false]]:
		var stats = Make.script("extends Resource\nvar health = %s\n" % case[0]).new()
		stats.resource_local_to_scene = true
		equal(await _is_stocked(Make.scene(_node("@export var stats: Resource", {stats = stats}))), case[1])


func test_a_stocked_instance_never_has_an_old_project_setting():
	set_setting("test_pace", 1)
	var scene = Make.scene(_node('var pace = ProjectSettings.get_setting("%s")' % SETTING))
	check(await _is_stocked(scene))
	set_setting("test_pace", 2)
	equal(add(SpawnBudget.instantiate(scene)).pace, 2)


func test_every_reason_is_given_once():
	var script = Make.script("extends Node3D\nvar born = randf()\n@export var luck = randi()\n")
	var hazard = Make.script("extends Node\nfunc act():\n\tget_tree().create_tween()\n\tadd_user_signal('hit')\n")
	var parts = range(23).map(func(_index): return Make.node(script.new(), {}, [hazard.new()]))
	var scene = Make.scene(Make.node(Node3D.new(), {}, parts))
	for life in 2:
		SpawnBudget.release(SpawnBudget.spawn_now(scene, Transform3D()))
		await frames(20)
	equal(SpawnBudget.check_scene(scene).size(), 4)
	for text in ["\n".join(SpawnBudget.check_scene(scene)), SpawnBudget.run_command("pools")]:
		for reason in ["value of born", "value of luck", "makes a tween", "add_user_signal", "@onready"]:
			equal(text.count(reason), 1, reason)
		contains(text, "and 22 more")


func test_a_source_has_no_warning_for_a_scene_that_is_only_not_stocked():
	equal(add(Make.source(Make.scene(_node("var born = randf()")))).get_warnings(), PackedStringArray())


func test_a_scene_that_takes_longer_than_the_budget_says_so():
	var scene = Make.plain_scene()
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	check(not await _is_stocked(scene))
	await _is_stocked(scene)
	for text in ["".join(SpawnBudget.check_scene(scene)), SpawnBudget.run_command("pools")]:
		contains(text, "more than a whole frame's budget")
