extends "res://zoo/walker.gd"

@export var armour = 1:
	set(value):
		armour = value * 2


func _ready():
	super()
	health += armour
