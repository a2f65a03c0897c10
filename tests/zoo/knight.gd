extends CharacterBody3D

var health = 100:
	set(value):
		health = value
		$Hud/Box/Bar.value = value
var steps = 0

@onready var playback = $Tree["parameters/playback"]


func _ready():
	await get_tree().create_timer(0.3).timeout
	playback.travel("walk")


func step():
	steps += 1


func die():
	health = 0
	playback.travel("die")
	$Hud/Box/Name.add_theme_color_override("font_color", Color.RED)
	$Hud/Box/Name.text = "A much longer name than before"
	$Wound.show()
