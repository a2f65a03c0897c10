class_name Arguments


## The value of `--name=value` after `--` on the command line.
static func value(name, default = ""):
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--%s=" % name):
			return argument.split("=", true, 1)[1]
	return default
