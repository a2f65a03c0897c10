extends TestCase

const ROW = """extends Label
var ready_with
func _ready():
	ready_with = [text, get_parent().name, get_index()]
	create_tween().tween_property(self, "modulate:a", 0.0, 0.2)
"""

var _row = Make.scene(Make.node(Make.script(ROW).new(), {text = "row", name = "Row"}))


func setups():
	return HEADLESS + ["release-godot"]


func test_a_container_lays_out_new_and_reused_rows_alike_and_never_lists_a_parked_one():
	var list = add(Make.node(VBoxContainer.new(), {name = "List"}))
	var heard = [record(list.child_entered_tree), record(list.child_exiting_tree), record(SpawnBudget.despawned_node)]
	var rows = range(3).map(func(_index): return SpawnBudget.spawn_node_now(_row, list))
	await frames(5)
	var places = rows.map(func(it): return it.position)
	rows[0].text = "changed"
	SpawnBudget.release(rows[0])
	await frames(5)
	equal([list.get_children(), rows[1].position], [rows.slice(1), places[0]])
	equal(SpawnBudget.spawn_node_now(_row, list), rows[0])
	equal([rows[0].ready_with, rows[0].modulate.a], [["row", &"List", 2], 1.0])
	await frames(2)
	equal([list.get_children(), rows[0].position], [[rows[1], rows[2], rows[0]], places[2]])
	var of_rows = func(emissions): return emissions.filter(func(it): return it[0] in rows).size()
	equal(heard.map(of_rows), [4, 1, 1])


func test_a_request_takes_its_properties_while_it_waits_and_no_ring_applies():
	add(Make.viewer(Vector3(9000, 0, 0)))
	var spawned = record(SpawnBudget.spawned_node)
	var requests = range(2).map(func(_index): return SpawnBudget.request_spawn_node(_row, level))
	requests[0].properties = {"text": "12", "position": Vector2(5, 6)}
	var cancelled = record(requests[1].finished)
	check(requests[1].cancel())
	var label = await requests[0].finished
	await frames(10)
	equal(
		[label.ready_with[0], label.position, label.get_parent(), SpawnBudget.is_alive(label)],
		["12", Vector2(5, 6), level, true]
	)
	equal([spawned, cancelled], [[[label]], [[null]]])


func test_a_one_shot_sound_plays_in_every_life():
	var scene = Make.scene(Make.node(AudioStreamPlayer.new(), {stream = load("res://zoo/beep.tres"), autoplay = true}))
	for life in 3:
		var sound = SpawnBudget.spawn_node_now(scene, level)
		check(sound.playing)
		SpawnBudget.release(sound)
		await frames(4)
		check(not sound.playing)
	equal(gained("pool_hits"), 2)


func test_all_goes_with_its_parent_and_none_of_it_is_a_kill():
	var list = add(Control.new())
	var rows = range(3).map(func(_index): return SpawnBudget.spawn_node_now(_row, list))
	SpawnBudget.release(rows[0])
	await frames(3)
	var ends = record(SpawnBudget.despawned_node)
	var request = SpawnBudget.request_spawn_node(_row, list)
	level.remove_child(list)
	await frames(3)
	equal(ends.map(func(it): return it[1]), [SpawnBudget.REASON_UNLOADED, SpawnBudget.REASON_UNLOADED])
	equal([request.is_pending(), list.get_child_count(true)], [false, 0])
	equal([SpawnBudget.spawn_node_now(_row, list), SpawnBudget.spawn_node_now(_row, null)], [null, null])
	expect_message("its parent is null or freed")
	list.free()


func test_a_game_may_empty_the_list_its_own_way():
	for turn in 3:
		range(3).map(func(_index): SpawnBudget.spawn_node_now(_row, level))
		SpawnBudget.release(level.get_child(0))
		await frames(3)
		level.get_children().map(func(it): it.queue_free())
		await frames(3)
		equal([level.get_child_count(), SpawnBudget.get_population()], [0, 0])
