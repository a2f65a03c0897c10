class_name Arguments


## The value of `--name=value` after `--` on the command line.
static func value(name, default = ""):
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--%s=" % name):
			return argument.split("=", true, 1)[1]
	return default


## The one of these that goes with `cargo xtask test --quick`, `test` or `soak`.
static func by_effort(quick, full, soak):
	return {quick = quick, full = full, soak = soak}[value("effort", "full")]


## The seeds that a test plays: as many as the effort asks for, unless `--first-seed` and `--seeds` say otherwise.
static func seeds(quick, full, soak):
	var first = int(value("first-seed", "0"))
	return range(first, first + int(value("seeds", by_effort(quick, full, soak))))
