extends TestCase
## An export has a script's tokens in place of its text.


func setups():
	return HEADLESS + ["release-godot"]


func test_a_path_in_a_scripts_string_is_seen():
	var peeker = Make.node(preload("res://fixtures/peeker.gd").new(), {name = "Peeker"})
	var scene = Make.scene(Make.node(Node3D.new(), {}, [peeker, Make.node(Timer.new(), {name = "Bell"}), Node3D.new()]))
	SpawnBudget.max_milliseconds_per_frame = 1e-9
	var request = Make.request(scene, {staged = true})
	SpawnBudget.submit(request)
	check((await request.finished).get_node("Peeker").found)
