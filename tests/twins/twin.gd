class_name Twin
extends RefCounted
## One kind of twin test: it makes games from seeds, and the two sides that play them. `TwinHarness` does the rest.

## How far two floats or vectors may be apart and still count as the same.
var tolerance = 0.001
## For material that the engine may object to. Its complaints are then excused where the plain side earns them too.
var may_upset_the_engine = false


## Returns `{game = …, actions = […]}`. Both are plain data, with no objects, and depend on `random` alone.
## Any of the actions may be taken out, so one whose subject is not there must do nothing.
func generate(_random: RandomNumberGenerator) -> Dictionary:
	return {}


## A new `TwinSide` that uses only the engine.
func plain_side() -> TwinSide:
	return null


## A new `TwinSide` that plays the same game through the addon.
func addon_side() -> TwinSide:
	return null


## Optional: copies of the game that each lack one small part. With them a failure's game is shrunk too.
func smaller_games(_game) -> Array:
	return []
