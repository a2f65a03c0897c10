extends Node
## An enemy or a prop of a world twin.

@export var kind = ""
@export var label = ""
@export var health = 100

var luck = 0
## Where its `_ready` ran, as a patrol would note it.
var home


func _ready():
	luck = randi()
	home = get_tree().current_scene.to_local(get("global_position"))
