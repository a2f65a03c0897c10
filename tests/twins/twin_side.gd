class_name TwinSide
extends Node
## Plays one game once, in a new level, with the server at its defaults and the time ceiling off.
## Each of the three methods may `await`.

## A Node3D, or a Node2D in a 2D copy of the suite. The test's own helpers, such as `frames`, are on `test`.
var level
var test: TestCase


func set_up(_game):
	pass


func apply(_action):
	pass


## What the game could see at this moment, as plain data with no objects.
func observe():
	return null
