class_name TestCase2D
extends TestCase
## The base of a suite's 2D copy. As in 3D, the level has no viewer until a test adds one.


func _init():
	Units2D.metre = get("PIXELS_PER_METRE") if "PIXELS_PER_METRE" in self else 1.0
	metre = Units2D.metre


func open_level():
	super()
	get_tree().root.add_to_group("spawn_viewers_ignored")
	set_setting("2d/default_despawn", 120 * metre)
	ProjectSettings.settings_changed.emit()


func clean_up():
	super()
	get_tree().root.remove_from_group("spawn_viewers_ignored")


func new_level():
	return Node2D.new()


func cast_ray(from, to):
	var query = PhysicsRayQueryParameters2D.create(from, to)
	return await in_physics(func(): return level.get_world_2d().direct_space_state.intersect_ray(query))
