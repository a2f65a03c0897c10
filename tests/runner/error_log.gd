class_name ErrorLog
extends Logger
## Collects every error and warning, from any thread: Godot goes on after a script error or a panic.

## Debian's release template fails to find some of the engine's own connections, and these errors follow from that.
const LOST_CONNECTIONS = ["callable: ''", "given callable ''", 'Parameter "contact_monitor" is null']

## What Godot says about the machine, not about the test.
var _harmless = ["Jolt Physics job system exceeded"]
var _messages = []
var _files = {}
var _mutex = Mutex.new()


func _log_error(_function, file, _line, code, rationale, _editor_notify, _error_type, _backtraces):
	var message = code + " " + rationale
	if not _harmless.any(func(text): return text in message):
		_mutex.lock()
		_messages.append(message)
		_files[message] = file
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


## Removes and returns the messages that contain the text.
func take(text = ""):
	_mutex.lock()
	var taken = _messages.filter(func(message): return text == "" or text in message)
	_messages = _messages.filter(func(message): return not message in taken)
	_mutex.unlock()
	return taken
