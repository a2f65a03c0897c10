@tool
extends EditorDebuggerPlugin

const Tab: GDScript = preload("debugger_tab.gd")

var _tabs: Dictionary[int, Control] = {}


func _has_capture(capture: String) -> bool:
	return capture == "spawn_budget"


func _setup_session(session_id: int) -> void:
	_tabs[session_id] = Tab.new(get_session(session_id))
	get_session(session_id).add_session_tab(_tabs[session_id])


func _capture(message: String, data: Array, session_id: int) -> bool:
	_tabs[session_id].call(&"show_report" if message == "spawn_budget:report" else &"show_answer", data[0])
	return true
