extends Control
## Lists the levels. After `--` on the command line, `--tour` plays the valley by itself, `--level=PATH` opens one, and
## `--play` has a script play it if it is one of the games.

const TOUR: GDScript = preload("res://valley/tour.gd")
const VALLEY: String = "res://valley/valley.tscn"
## So many of the first levels are shown larger.
const FEATURED: int = 4
## Title, description and scene.
const LEVELS: Array[Array] = [
	["Valley", "A world that fills and empties around you, at a flat frame cost", VALLEY],
	["Siege", "A game: hold a town at dusk, alone or with friends", "res://games/siege/siege.tscn"],
	["Survivors", "A game: five minutes against up to 20,000", "res://games/survivors/survivors.tscn"],
	["Shmup", "A game: a boss with three phases", "res://games/shmup/shmup.tscn"],
	["Arena", "An endless horde, with a ramp, a recycler and pacing", "res://arena/arena.tscn"],
	["Open world", "Camps and chests that stay as you left them", "res://open_world/open_world.tscn"],
	["Side view", "2D floors, ledges and one-way platforms", "res://flat/side_view.tscn"],
	["Loading screen", "Prewarming behind a progress bar", "res://examples/loading_screen/loading_screen.tscn"],
	["Streaming", "Heavy scenes that arrive and leave in stages", "res://examples/streaming/streaming.tscn"],
	["Navmesh", "Spawning on a navmesh and along a path", "res://examples/navmesh/navmesh.tscn"],
	["Split screen", "Two cameras, and both count as viewers", "res://examples/split_screen/split_screen.tscn"],
	["Ambush", "A director's one-shot crowd", "res://examples/encounters/ambush.tscn"],
	["Crowd", "A maintained crowd", "res://examples/encounters/crowd.tscn"],
	["Wave", "A finite wave", "res://examples/encounters/wave.tscn"],
	["Horde", "A ramp from 30 to 200", "res://examples/encounters/horde.tscn"],
	["Camp", "Exact counts, corpses, and a camp that comes back", "res://examples/encounters/camp.tscn"],
	["Timeline", "Entries by the clock, limits, a delay and dormancy", "res://examples/encounters/timeline.tscn"],
	["Boss", "A warning, then a boss and its summons", "res://examples/encounters/boss.tscn"],
	["Placement", "Slopes, heights, sizes and a filter", "res://examples/placement/placement.tscn"],
	["Journey", "spawn_at, and a world that moves", "res://examples/journey/journey.tscn"],
	["Corridor", "Tick groups, room by room", "res://examples/corridor/corridor.tscn"],
	["Turret", "Ten thousand projectiles", "res://examples/turret/turret.tscn"],
	["Field", "From the zip: four sources and a passing camera", "res://spawn_budget_examples/sources.tscn"],
	["Defence", "From the zip: chained waves against a turret", "res://spawn_budget_examples/waves.tscn"],
]

static var _has_read_arguments: bool = false

@onready var _list: GridContainer = %Levels


func _ready() -> void:
	SpawnBudget.overlay_visible = false
	for level: Array in LEVELS:
		var button: Button = Button.new()
		button.text = level[0]
		button.custom_minimum_size = Vector2(140, 34)
		button.pressed.connect(_open.bind(level[2]))
		var description: Label = Label.new()
		if _list.get_child_count() < 2 * FEATURED:
			button.custom_minimum_size.y = 60
			button.add_theme_font_size_override(&"font_size", 22)
		else:
			description.modulate.a = 0.7
		description.text = level[1]
		_list.add_child(button)
		_list.add_child(description)
	var first: Button = _list.get_child(0)
	first.grab_focus()
	if not _has_read_arguments:
		_has_read_arguments = true
		_follow_arguments.call_deferred()


func _follow_arguments() -> void:
	# Opening a level takes this node out of the tree.
	var root: Window = get_tree().root
	for argument: String in OS.get_cmdline_user_args():
		if argument == "--tour":
			var tour: Node = TOUR.new()
			root.add_child(tour)
			_open(VALLEY)
		elif argument.begins_with("--level="):
			_open(argument.get_slice("=", 1))
		elif argument == "--play":
			root.child_entered_tree.connect(_add_scripted_player)
		elif argument.begins_with("--screenshot="):
			root.add_child(Screenshot.new(argument.get_slice("=", 1)))


func _open(level: String) -> void:
	SpawnBudget.overlay_visible = true
	get_tree().change_scene_to_file(level)


static func _add_scripted_player(level: Node) -> void:
	if level.has_node(^"Scoreboard"):
		var script: GDScript = load(level.scene_file_path.get_base_dir().path_join("scripted_player.gd"))
		var player: Node = script.new()
		level.add_child.call_deferred(player)
