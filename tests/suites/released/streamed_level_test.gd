extends TestCase


func setups():
	return HEADLESS + ["release-godot"]


func test_a_level_that_0_2_saved_streams_the_same_from_the_editor_and_exported():
	await until(func(): return not ResourceLoader.has_cached("res://released/game/villager.tscn"))
	var events = record(Bus.event)
	var town = add(load("res://released/game/town_0_2.tscn").instantiate())
	var streamer = town.get_node("Streamer")
	equal(
		[events, streamer.get_record_count(), ResourceLoader.has_cached("res://released/game/villager.tscn")],
		[[], 1, false]
	)
	add(Make.viewer())
	await until(func(): return OS.call("delay_msec", 1) or streamer.get_instance("Rex"))
	var rex = streamer.get_instance("Rex")
	rex.howled.emit(9)
	equal(
		[rex.position, rex.tag, rex.friend.wait_time, rex.is_in_group("pets")], [Vector3(5, 0, 0), "first", 9.0, true]
	)
	contains(SpawnBudget.save_world(), '"uid":"uid://')
