@tool
extends HSplitContainer
## The running game's numbers. The game does nothing for this tab unless it is asked, and it is asked only while the
## tab shows.

const FrameGraph: GDScript = preload("frame_graph.gd")
const SECONDS_PER_REPORT: float = 0.25
const NARROWEST_COLUMN: int = 80
const COLUMN_WIDTHS: Array[int] = [6, 1, 1, 1, 6]
const COLUMNS: Dictionary[String, Array] = {
	"Sources": ["Source", "Distance", "Alive", "Waiting", "Blocker"],
	"Pools": ["Scene", "Parked", "Limit", "In use", "Notes"],
	"Directors": ["Director", "Alive", "Total", "Rate", "Blocker"],
	"Stats": ["Statistic", "Value"],
}

var _session: EditorDebuggerSession
var _tables: Dictionary[String, Tree] = {}
var _graph: Control = FrameGraph.new()
var _headline: Label = Label.new()
var _answer: TextEdit = TextEdit.new()
var _input: LineEdit = LineEdit.new()
var _seconds_to_report: float = 0.0


func _init(session: EditorDebuggerSession = null) -> void:
	_session = session
	name = "SpawnBudget"
	var left: VBoxContainer = VBoxContainer.new()
	left.size_flags_horizontal = SIZE_EXPAND_FILL
	left.size_flags_stretch_ratio = 0.5
	_headline.text = "Run the game to see its numbers."
	_headline.autowrap_mode = TextServer.AUTOWRAP_WORD
	_answer.editable = false
	_answer.wrap_mode = TextEdit.LINE_WRAPPING_BOUNDARY
	_input.placeholder_text = "Command, such as help or budget 8"
	_input.keep_editing_on_text_submit = true
	_input.text_submitted.connect(run_command)
	for control: Control in [_headline, _graph, _answer, _input]:
		control.size_flags_vertical = SIZE_EXPAND_FILL if control in [_graph, _answer] else SIZE_FILL
		left.add_child(control)
	add_child(left)
	var right: TabContainer = TabContainer.new()
	right.size_flags_horizontal = SIZE_EXPAND_FILL
	for title: String in COLUMNS:
		_tables[title] = _make_table(title)
		right.add_child(_tables[title])
	add_child(right)


func _process(delta: float) -> void:
	_seconds_to_report -= delta
	if _seconds_to_report <= 0.0 and is_visible_in_tree():
		_seconds_to_report = SECONDS_PER_REPORT
		_send("spawn_budget:report", [])


func run_command(line: String) -> void:
	_input.clear()
	_answer.text = "The game is not running."
	_send("spawn_budget:command", [line])


func show_answer(text: String) -> void:
	_answer.text = text


func show_report(report: Dictionary) -> void:
	var stats: Dictionary = report.stats
	_headline.text = "{pool_hits} pool hits, {new_allocations} new allocations, {population} alive".format(stats)
	_graph.call(&"add_frames", report.frames)
	for title: String in COLUMNS:
		var rows: Array = report[title]
		_fill(_tables[title], rows)


func _send(message: String, data: Array) -> void:
	if _session and _session.is_active():
		_session.send_message(message, data)


func _make_table(title: String) -> Tree:
	var table: Tree = Tree.new()
	table.name = title
	table.hide_root = true
	table.hide_folding = true
	table.column_titles_visible = true
	table.select_mode = Tree.SELECT_ROW
	table.columns = COLUMNS[title].size()
	for column: int in table.columns:
		table.set_column_title(column, str(COLUMNS[title][column]))
		table.set_column_title_alignment(column, HORIZONTAL_ALIGNMENT_LEFT)
		table.set_column_custom_minimum_width(column, roundi(NARROWEST_COLUMN * EditorInterface.get_editor_scale()))
		table.set_column_expand_ratio(column, COLUMN_WIDTHS[column])
	table.create_item()
	table.button_clicked.connect(_on_trigger_clicked)
	return table


## Rows are kept from report to report, so that the scroll position and a click in progress are too.
func _fill(table: Tree, rows: Array) -> void:
	var root: TreeItem = table.get_root()
	while root.get_child_count() > rows.size():
		root.get_child(-1).free()
	for index: int in rows.size():
		var item: TreeItem = root.get_child(index) if index < root.get_child_count() else root.create_child()
		for column: int in table.columns:
			item.set_text(column, str(rows[index][column]))
		if table.name == &"Directors" and item.get_button_count(0) == 0:
			item.add_button(0, get_theme_icon(&"Play", &"EditorIcons"), 0, false, "Trigger")


func _on_trigger_clicked(item: TreeItem, _column: int, _id: int, _mouse_button: int) -> void:
	run_command("trigger " + item.get_text(0))
