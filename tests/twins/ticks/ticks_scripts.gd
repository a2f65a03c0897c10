class_name TicksScripts
## The pieces that movers' scripts are made of. They are written for 3D, with M for a metre and UP for one upwards.

const HEAD = """extends %s
const M = %s
const UP = %s
var speed = %s * M
var period = %s
var calls = 0
var events = 0
var ticks = 0
var timer = 0.0
var age = 0.0
var heat = 0.0
var health := 100000
var drift = Vector3.ZERO
var client: TickGroupClient
@onready var home = position
func %s(delta):
	calls += 1
"""
const DRIVES = {
	steady = "velocity.x = speed",
	standing = "velocity.x = 0",
	accelerating = "velocity.x += speed * delta",
	capped = "velocity.x = move_toward(velocity.x, speed, 4 * M * delta)",
	eased = "velocity.x = lerpf(velocity.x, speed, 18 * delta)",
	damped = "velocity.x = velocity.x * 0.9 + speed * 0.1",
	scaled_by_delta = "velocity.x = speed * 60 * delta",
	bouncing = "if is_on_wall():\n\tspeed = -speed\nvelocity.x = speed",
	patrolling = "if (position.x - home.x) * signf(speed) > 2.13 * M:\n\tspeed = -speed\nvelocity.x = speed",
	chasing = "velocity.x = 0.0 if absf(position.x - home.x) > 3.13 * M else speed",
}
const FALLS = {
	none = "",
	in_the_air = "if not is_on_floor():\n\tvelocity.y -= 9.8 * UP * delta",
	always = "velocity.y -= 9.8 * UP * delta",
	by_the_tick = "velocity.y -= 0.2 * UP",
	hopping = "if is_on_floor():\n\tvelocity.y = 4.5 * UP\nelse:\n\tvelocity.y -= 9.8 * UP * delta",
	hopping_at_times =
	"timer += delta\nif timer > period:\n\ttimer = 0\n\tvelocity.y = 2 * UP\nvelocity.y -= 9.8 * UP * delta",
}
const MOVES = {
	slide = "move_and_slide()",
	through_the_client = "if client:\n\tclient.move_and_slide()\nelse:\n\tmove_and_slide()",
	twice = "move_and_slide()\nmove_and_slide()",
	then_stop = "move_and_slide()\nvelocity = Vector3.ZERO",
	collide = "if move_and_collide(velocity * delta):\n\tvelocity.y = 0",
}
const GLIDES = {
	straight = "position.x += speed * delta",
	translated = "translate(Vector3.RIGHT * speed * delta)",
	by_the_tick = "position.x += speed / 60",
	thrown = "drift.y -= 9.8 * UP * delta\nposition += drift * delta",
	on_a_spring = "drift.x += (home.x + M - position.x) * 30 * delta\nposition += drift * delta",
	eased = "position = position.lerp(home + Vector3.RIGHT * speed, 3 * delta)",
	eased_by_the_tick = "position = position.lerp(home + Vector3.RIGHT * speed, 0.02)",
	toward = "position = position.move_toward(home + Vector3.RIGHT * 4 * M, absf(speed) * delta)",
	bobbing = "heat += delta\nposition.y = home.y + sin(heat * 3) * M",
	by_the_engines_delta = "position.x += speed * get_physics_process_delta_time()",
	through_a_variable = "var step = speed * delta\nvar next = position\nnext.x += step\nposition = next",
}
const EXTRAS = {
	none = "",
	aging = "age += delta",
	cooling = "age -= delta\nif age <= 0:\n\tage = period\n\tevents += 1\n\tspeed = -speed",
	keeping_the_rest = "age += delta\nif age >= period:\n\tage -= period\n\tevents += 1",
	waiting = "if age > 0:\n\tage -= delta\nelse:\n\tage = period\n\tevents += 1",
	clamped = "age = maxf(age - delta, 0)\nif age == 0:\n\tage = period\n\tevents += 1",
	counting_ticks = "ticks += 1\nif ticks % 37 == 0:\n\tspeed = -speed",
	burning = "health -= 100 * delta",
	heating = "heat += (10 - heat) * delta",
}


static func source_of(game, is_2d, metre):
	var pieces = [GLIDES[game.glide]] if game.glide else [DRIVES[game.drive], FALLS[game.fall], MOVES[game.move]]
	pieces.append(EXTRAS[game.extra])
	var base = "Node3D" if game.glide else "CharacterBody3D"
	var source = HEAD % [base, metre, -metre if is_2d else metre, game.speed, game.period, game.callback]
	source += "\n".join(pieces).indent("\t") + "\n"
	if is_2d:
		source = source.replace("3D", "2D").replace("Vector3", "Vector2").replace("GroupClient", "GroupClient2D")
	return source
