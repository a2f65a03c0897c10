class_name Screenshot
extends Node
## Saves a picture of the window and quits: `--screenshot=FILE [--after=FRAMES] [--command=LINE]...`.
## It is an error if the overlay is switched on and does not show in the picture.

## Of the overlay's number of pool hits.
const HEADLINE_COLOR: Color = Color(0.38, 0.87, 0.56)

var _file: String


func _init(file: String) -> void:
	_file = file


func _ready() -> void:
	var frames: int = 120
	var commands: PackedStringArray = []
	for argument: String in OS.get_cmdline_user_args():
		if argument.begins_with("--after="):
			frames = argument.get_slice("=", 1).to_int()
		elif argument.begins_with("--command="):
			commands.append(argument.get_slice("=", 1))
	# Drawing without a graphics card is slow, and only the last frames matter.
	for frame: int in frames:
		# The first few are drawn too, to have the shaders compiled.
		RenderingServer.render_loop_enabled = frame < 60 and frame % 20 == 5
		await get_tree().process_frame
	for command: String in commands:
		SpawnBudget.run_command(command)
	for frame: int in 30:
		RenderingServer.render_loop_enabled = frame >= 27
		await get_tree().process_frame
	var picture: Image = get_viewport().get_texture().get_image()
	picture.save_png(_file)
	if SpawnBudget.overlay_visible and not _shows_overlay(picture):
		push_error("The overlay is not in the picture.")
	get_tree().quit()


func _shows_overlay(picture: Image) -> bool:
	var headline: Vector3 = Vector3(HEADLINE_COLOR.r, HEADLINE_COLOR.g, HEADLINE_COLOR.b)
	for y: int in picture.get_height() * 0.1:
		for x: int in picture.get_width() * 0.1:
			var pixel: Color = picture.get_pixel(x, y)
			if Vector3(pixel.r, pixel.g, pixel.b).distance_to(headline) < 0.02:
				return true
	return false
