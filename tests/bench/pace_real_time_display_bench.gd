extends PacedBenchmark
## Vsync is on. The window is small, since it is drawn in software.


func bench_vsync():
	get_window().size = Vector2i(160, 90)
	DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_ENABLED)
	await compare("with vsync", 5)
