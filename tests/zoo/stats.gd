extends Resource

signal depleted

@export var points = 1

var wounds = []


func wound(amount):
	wounds.append(amount)
	points -= amount
	if points <= 0:
		depleted.emit()
