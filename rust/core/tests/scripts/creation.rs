//! Which scripts could tell when their instance was made.

use std::rc::Rc;

use spawn_budget_core::scenes::{Creation, Global, Outline, Project};

/// A game with an autoload, a harmless class and one that is not.
pub struct Game;

impl Project for Game {
    fn global(&self, name: &str) -> Global {
        let source = match name {
            "Bus" => "extends Node\nenum Mood {CALM}\nvar speed = 1\nfunc join():\n\tpass",
            "Brain" => "var size\nfunc _init(of = 1):\n\tsize = of\nstatic func twice(it):\n\treturn it * 2",
            "Clock" => "var born = Time.get_ticks_msec()",
            "Curve" | "Timer" | "Time" | "Engine" | "ProjectSettings" | "RefCounted" | "RandomNumberGenerator" => {
                return Global::EngineClass;
            }
            _ => return Global::Other,
        };
        Global::Script(Outline::from_source(source).map(Rc::new))
    }

    fn script_at(&self, path: &str, _from: &str) -> Option<Rc<Outline>> {
        if let Global::Script(script) = self.global(path.strip_suffix(".gd")?) { script } else { None }
    }

    fn is_plain_property(&self, _class: &str, name: &str) -> bool {
        matches!(name, "position" | "wait_time")
    }
}

/// In a scene that sets `a`.
fn creation(source: &str) -> Creation {
    let source = format!("extends Node3D\nsignal changed\nvar speed := 1.0\n@export var stats: Resource\n{source}\n");
    Rc::new(Outline::from_source(&source).unwrap()).creation(&["a".into(), "stats".into()], false, &Game)
}

fn in_a_setter(body: &str) -> String {
    format!("@onready var label = $Label\n@export var a := 1:\n\tset(value):\n\t\t{}", body.replace('\n', "\n\t\t"))
}

#[test]
fn code_that_touches_only_the_instance_and_plain_values_is_no_obstacle() {
    let declarations = [
        "var b: Vector3 = speed * Vector3.UP.rotated(Vector3.LEFT, deg_to_rad(PI))",
        "var b := Curve.new()",
        "var b := RandomNumberGenerator.new()",
        "var b := Brain.new(Brain.twice(3)).size",
        "const B = preload(\"Brain.gd\")\nvar b = B.new()",
        "class Part:\n\tvar size = 1\nvar b = Part.new()",
        "var b = Bus.Mood.CALM",
        "const TABLE = {\"x\": [1]}\nvar b = TABLE[\"x\"][0]",
        "var b = [1, 2].map(func(it): return it * speed)",
        "var b = func(): return randf()",
        "@onready var b = Time.get_ticks_msec()",
        "var b = 0:\n\tset(value):\n\t\tprint(value)",
        "var b:\n\tget:\n\t\treturn randf()",
        "var b = Timer.new()\nfunc _init():\n\tb.wait_time = 2\n\tb.timeout.connect(roll)\nfunc roll():\n\trandf()",
        "@export var a: int: set = put\nfunc put(value):\n\ta = value\n\tposition.x = a",
    ];
    let setters = [
        "a = clampi(value, 0, 9)\nchanged.emit()",
        "if is_node_ready():\n\tBus.join()",
        "if not is_inside_tree():\n\tawait ready\nBus.join()",
        "if label:\n\tlabel.text = str(randf())",
        "if not Engine.is_editor_hint():\n\treturn\nprint(value)",
    ];
    for source in declarations.map(String::from).into_iter().chain(setters.map(in_a_setter)) {
        assert_eq!(creation(&source).obstacles, [], "{source}");
    }
}

#[test]
fn time_chance_and_all_that_is_shared_are_obstacles() {
    let declarations = [
        "var b := Time.get_ticks_msec()",
        "var b = [\n\trandf(),\n]",
        "var b = [1, 2].pick_random()",
        "var b = [1].map(func(it): return randf())",
        "var b = RandomNumberGenerator.new().randf()",
        "var b = Bus.speed",
        "var b = Engine.time_scale",
        "var b = Clock.new()",
        "var b = preload(\"stats.tres\").speed",
        "var b = get_instance_id()",
        "var b = ProjectSettings.get_setting(name)",
        "static var count = 0\nvar b = count",
        "static var count = 0\nclass Part:\n\tvar id = count\nvar b = Part.new()",
        "var c:\n\tget:\n\t\treturn randf()\nvar b = c",
        "var b = 0:\n\tset(value):\n\t\tprint(value)\nfunc _init():\n\tb = 1",
        "func _init():\n\tBus.join()",
        "func _init():\n\tchanged.connect(roll)\n\tchanged.emit()\nfunc roll():\n\trandf()",
    ];
    let setters = [
        "stats.speed = value",
        "mesh.size = value",
        "[stats][0].speed = 1",
        "show.call_deferred()",
        "if value:\n\treturn\nprint(value)",
        "await get_tree().process_frame",
    ];
    for source in declarations.map(String::from).into_iter().chain(setters.map(in_a_setter)) {
        assert_eq!(creation(&source).obstacles.len(), 1, "{source}");
    }
}

#[test]
fn each_obstacle_has_advice_that_compiles() {
    let obstacles = creation("var b = randf()\n@export var c = randf()").obstacles;
    assert_eq!(obstacles.iter().map(|it| it.text.contains("@onready")).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_project_setting_is_named_so_that_it_can_be_watched() {
    let found = creation("var b = ProjectSettings.get_setting(\"a/b\") * 2");
    assert_eq!((found.obstacles, found.settings), (vec![], vec![("a/b".into(), "b".into())]));
}
