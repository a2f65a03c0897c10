extends Node3D

signal fell

@export var stats: Resource
@export var states: Array[Node]
@export var first_state: Node

var history = []
var brain = RefCounted.new()


func _init():
	history.append("init")


func _enter_tree():
	history.append("enter")


func _ready():
	history.append("ready")
	stats.depleted.connect(fell.emit)


func _process(_delta):
	stats.wound(1)


func note(word):
	history.append(word)
