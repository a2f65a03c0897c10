extends PacedBenchmark
## The engine sleeps for `max_fps`.


func open_level():
	super()
	Engine.max_fps = 60


func bench_max_fps():
	await compare("with `max_fps`", 5)


func bench_jumping_load():
	work = func(frame): return 13.0 if frame % 20 >= 15 else 3.0
	await compare("with a load that jumps from 3 to 13 ms", null)
