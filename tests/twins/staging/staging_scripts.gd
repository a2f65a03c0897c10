class_name StagingScripts
## The scripts of the staging twin's scenes. Each tells what it sees to one log, so that their order shows too.

const HEAD = """extends Node
@export var friend: Node
@export var friends: Array[Node]
@export var by_name: Dictionary[String, Node]
@export var way: NodePath
signal called
var is_top:
	get:
		return has_meta("is_top")
func tell(what):
	Engine.get_meta("staging_log").append(["top" if is_top else str(name), what])
func hear(_argument = null):
	tell("heard")
func visit():
	tell("visited")
func later():
	tell(state_of(self))
func state_of(node):
	return [node.is_inside_tree(), node.is_node_ready(), node.get_child_count()] if node else []
"""
## These keep to their own nodes until the scene is whole.
const CALM = {
	idle = "",
	counter = "func _ready():\n\ttell(get_children().map(state_of))",
	early = "@onready var below = find_children('*').size()\nfunc _ready():\n\ttell(below)",
	builder = "func _ready():\n\tadd_child(Timer.new(), true)\n\tadd_to_group('built')",
	befriending = "func _ready():\n\ttell([friend, get_node_or_null(way)].map(state_of) + friends.map(state_of))",
	processing = "func _process(_delta):\n\ttell(is_node_ready())\n\tset_process(false)",
}
## Each of these could tell in one way.
const NOSY = {
	parent = "func _ready():\n\ttell([] if is_top else state_of(get_parent()))",
	dots = "func _ready():\n\ttell([] if is_top else $'..'.get_children().map(state_of))",
	helped = "@onready var seen = look()\nfunc look():\n\ttell(0 if is_top else get_index())",
	grouped = "func _ready():\n\ttell(get_tree().get_nodes_in_group('things').map(state_of))",
	patient = "func _ready():\n\tif owner and not is_top:\n\t\tawait owner.ready\n\ttell('goes on')",
	named = "func _ready():\n\ttell(state_of(get_node_or_null('%Special')))",
	reporting = "func _ready():\n\tBus.event.emit(self, 'look')",
	calling = "func _ready():\n\ttell('calls')\n\tcalled.emit()",
	dynamic = "func _ready():\n\ttell([] if is_top else state_of(call('get_' + 'parent')))",
	entering = "func _enter_tree():\n\ttell(get_children().map(state_of))\nfunc _ready():\n\ttell('ready')",
	greeting = "func _enter_tree():\n\tchild_entered_tree.connect(func(child): tell(str(child.name)))",
	leaver = "func _exit_tree():\n\ttell([] if is_top else get_parent().get_children().map(state_of))",
	listener = "func _ready():\n\ttree_exited.connect(func(): tell(get_children().map(state_of)))",
	born = "func _init():\n\ttell('made')",
	notified = "func _notification(what):\n\tif what in [10, 13, 18, 20]:\n\t\ttell(what)",
	deferring = "@export var tint = 0:\n\tset(value):\n\t\ttint = value\n\t\tlater.call_deferred()",
	awaiting =
	"@export var tint = 0:\n\tset(value):\n\t\ttint = value\n\t\tawait ready\n\t\ttell(0 if is_top else get_index())",
	setting = "@export var pal: Node:\n\tset(node):\n\t\tpal = node\n\t\ttell(state_of(node))",
}


## The script's file, which is written on first use.
static func path_of(kind):
	var path = "user://staging_%s.gd" % kind
	var source = HEAD + CALM.merged(NOSY)[kind] + "\n"
	if not FileAccess.file_exists(path) or FileAccess.get_file_as_string(path) != source:
		FileAccess.open(path, FileAccess.WRITE).store_string(source)
	return path
