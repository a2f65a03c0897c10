extends Node
## Runs each `bench_` method of one `_bench.gd`, in a level of its own.


func _ready():
	await get_tree().process_frame
	await _run_file(Arguments.value("file"))
	print("DONE")
	get_tree().quit()


func _run_file(file):
	var script = load("res://bench/" + file)
	var filter = Arguments.value("filter")
	for method in script.get_script_method_list():
		var title = "%s/%s" % [file.trim_suffix("_bench.gd"), method.name]
		if method.name.begins_with("bench_") and (filter == "" or filter in title):
			var bench = script.new()
			add_child(bench)
			bench.open_level()
			await bench.call(method.name)
			bench.clean_up()
			await bench.frames(3)
			bench.free()
