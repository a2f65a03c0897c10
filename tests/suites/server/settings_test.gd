extends TestCase

const DEFAULTS = {
	"general/enabled": true,
	"budget/max_spawns_per_frame": 4,
	"budget/max_despawns_per_frame": 8,
	"budget/max_milliseconds_per_frame": 1.0,
	"budget/max_population": 2000,
	"budget/max_queue_length": 8192,
	"budget/max_live_scans_per_frame": 1024,
	"budget/rescore_interval": 0.25,
	"budget/visible_weight_multiplier": 2.0,
	"pool/enabled": true,
	"pool/max_parked_per_scene": 256,
	"pool/move_parked": true,
	"pool/park_location": Vector3(0, -1000, 0),
	"rings/scale": 1.0,
	"rings/default_despawn": 120.0,
	"placement/ground_collision_mask": 1,
	"placement/max_scatter_attempts": 8,
	"tick/default_profile": "",
	"overlay/visible": true,
	"overlay/corner": 0,
	"overlay/scale": 1.0,
	"overlay/toggle_key": "F3",
	"overlay/command_line": 0,
	"debug/draw": false,
}


func setups():
	return BOTH_ENGINES + RELEASE


func test_every_setting_has_its_default_without_being_in_the_project_file():
	var usages = {}
	for property in ProjectSettings.get_property_list():
		usages[property.name] = property.usage
	for path in DEFAULTS:
		equal(ProjectSettings.get_setting("spawn_budget/" + path), DEFAULTS[path], path)
		check(usages["spawn_budget/" + path] & PROPERTY_USAGE_EDITOR_BASIC_SETTING, path)


## The project file overrides this one for the feature tag of the Jolt runs.
func test_a_feature_override_is_honoured():
	var on_jolt = "jolt" in Arguments.value("setup")
	equal(SpawnBudget.max_queue_length, 8000 if on_jolt else 8192)
	equal(ProjectSettings.get_setting_with_override("physics/3d/physics_engine") == "Jolt Physics", on_jolt)


func test_an_edit_takes_effect_and_leaves_the_other_properties_alone():
	SpawnBudget.max_population = 77
	set_setting("budget/max_spawns_per_frame", 9)
	await frames(2)
	equal([SpawnBudget.max_spawns_per_frame, SpawnBudget.max_population], [9, 77])


func test_a_bad_value_gets_a_message_and_the_default():
	SpawnBudget.ring_scale = 3
	set_setting("rings/scale", "wide")
	await frames(2)
	expect_message('"spawn_budget/rings/scale" must be a number of 0 or more')
	equal(SpawnBudget.ring_scale, 1.0)
