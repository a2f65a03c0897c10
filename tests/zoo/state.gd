extends Node

signal entered


func _enter_tree():
	owner.history.append("%s enters" % name)


func _ready():
	owner.history.append("%s ready" % name)
	await owner.ready
	entered.emit()
