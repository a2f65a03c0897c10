class_name ErrorLog
extends Logger
## Collects every error and warning, from any thread: Godot goes on after a script error or a panic.

## Debian's release template fails to find some of the engine's own connections, and these errors follow from that.
const LOST_CONNECTIONS = ["callable: ''", "given callable ''", 'Parameter "contact_monitor" is null']

## What Godot says about the machine, not about the test.
var _harmless = ["Jolt Physics job system exceeded"]
var _messages = []
var _files = {}
var _lines = {}
var _script_errors = {}
var _mutex = Mutex.new()


func _log_error(_function, file, line, code, rationale, _editor_notify, error_type, _backtraces):
	var message = code + " " + rationale
	if not _harmless.any(func(text): return text in message):
		_mutex.lock()
		_messages.append(message)
		_files[message] = file
		_lines[message] = line
		if error_type == ERROR_TYPE_SCRIPT:
			_script_errors[message] = true
		_mutex.unlock()


## Excuses those errors only in a build that shows the fault with no addon involved.
func probe_engine():
	Make.node(VBoxContainer.new(), {}, [Label.new()]).free()
	if take(LOST_CONNECTIONS[0]):
		_harmless += LOST_CONNECTIONS


func forget_those_from(file):
	_mutex.lock()
	_messages = _messages.filter(func(message): return not _files[message].ends_with(file))
	_mutex.unlock()


## Whether the engine objected to how it was used. A script error, a panic and a message of the addon are not that.
func is_engine_complaint(message):
	_mutex.lock()
	var is_complaint = not (message in _script_errors or "panic" in message or _files[message].ends_with(".rs"))
	_mutex.unlock()
	return is_complaint


## The line of source that said it. Two messages from one line may differ in the names that they hold.
func origin_of(message):
	_mutex.lock()
	var origin = "%s:%d" % [_files[message], _lines[message]]
	_mutex.unlock()
	return origin


## Removes and returns the messages that contain the text.
func take(text = ""):
	_mutex.lock()
	var taken = _messages.filter(func(message): return text == "" or text in message)
	_messages = _messages.filter(func(message): return not message in taken)
	_mutex.unlock()
	return taken
