//! How a scene is cut into a frame and slices, and which scripts could tell.

use spawn_budget_core::scenes::staging::{Bundle, ClassRole, Cut, FileFacts, Plan, Reach, Step, ValueFacts, Wiring};
use spawn_budget_core::scenes::{Outline, are_self_contained};

#[derive(Clone, Copy)]
enum Has {
    Nothing,
    Script,
    Path(&'static str),
    LocalResource,
}

/// One file of scenery. The first node is the root, and each other names its parent by its index.
fn cut(nodes: &[(&str, i32, Has)]) -> (Cut, Wiring) {
    let mut facts = FileFacts { names: ["Node", "script", "other"].map(String::from).into(), ..FileFacts::default() };
    facts.classes.insert(0, ClassRole { is_scenery: true, reach: Reach::Own });
    let mut numbers = Vec::new();
    for &(name, parent, has) in nodes {
        numbers.extend([parent, parent.min(0), 0, facts.names.len() as i32, -1]);
        facts.names.push(name.into());
        let mut value = ValueFacts::default();
        match has {
            Has::Nothing => numbers.push(0),
            Has::Script => numbers.extend([1, 1, facts.values.len() as i32]),
            Has::Path(_) | Has::LocalResource => numbers.extend([1, 2, facts.values.len() as i32]),
        }
        if let Has::Path(path) = has {
            value.paths.push(path.into());
        }
        value.is_local = matches!(has, Has::LocalResource);
        facts.values.push(value);
        numbers.push(0);
    }
    let mut wiring = Wiring::default();
    let cut = Bundle::decode(numbers, &[], None).and_then(|bundle| Cut::of(bundle, &facts, &[], &mut wiring));
    let Some(cut) = cut else { panic!("the scene cannot be cut") };
    (cut, wiring)
}

/// The entries in the frame, those in slices, and how many nodes enter in the last step.
fn sorted(nodes: &[(&str, i32, Has)]) -> (Vec<usize>, Vec<usize>, usize) {
    let (cut, mut wiring) = cut(nodes);
    let frame = cut.frame().entries.into_iter().flatten().collect();
    let plan = Plan::of(&[cut], &mut wiring);
    let sliced = plan.steps.iter().flat_map(|step| match step {
        Step::Slice { entries, .. } => entries.clone(),
        _ => Vec::new(),
    });
    (frame, sliced.collect(), plan.frame.iter().filter(|node| node.is_late).count())
}

const ROOT: (&str, i32, Has) = ("Root", -1, Has::Nothing);

#[test]
fn only_scenery_is_sliced() {
    let nodes = [ROOT, ("Rock", 0, Has::Nothing), ("Door", 0, Has::Script), ("Lamp", 0, Has::LocalResource)];
    assert_eq!(sorted(&nodes), (vec![0, 2, 3], vec![1], 1));
}

#[test]
fn both_ends_of_a_path_stay_in_the_frame_and_enter_together() {
    let yard = ("Yard", 0, Has::Nothing);
    let nodes =
        [ROOT, yard, ("Lever", 1, Has::Path("../Gate:open")), ("Gate", 1, Has::Nothing), ("Rock", 1, Has::Nothing)];
    assert_eq!(sorted(&nodes), (vec![0, 1, 2, 3], vec![4], 1));
}

#[test]
fn a_path_that_may_leave_the_scene_reaches_anywhere() {
    for (path, leaves) in [("..", false), ("../..", true), ("/root/Game", true), ("%Unknown", true)] {
        assert_eq!(cut(&[ROOT, ("Lever", 0, Has::Path(path))]).1.reaches_anywhere, leaves, "{path}");
    }
}

#[test]
fn a_holder_does_not_bring_a_script_ahead_of_an_earlier_one() {
    let nodes =
        [ROOT, ("Bell", 0, Has::Script), ("Hut", 0, Has::Nothing), ("Door", 2, Has::Script), ("Wall", 2, Has::Nothing)];
    let (cut, mut wiring) = cut(&nodes);
    let late: Vec<_> = Plan::of(&[cut], &mut wiring).frame.iter().map(|node| node.is_late).collect();
    assert_eq!(late, [false, true, true, false]);
}

#[test]
fn numbers_that_end_too_soon_are_no_bundle() {
    let node = [-1, -1, 0, 0, -1, 1, 0, 0, 0];
    assert!(Bundle::decode(node.into(), &[], None).is_some());
    for length in 0..node.len() {
        assert!(Bundle::decode(node[..length].into(), &[], None).is_none(), "{length}");
    }
}

#[test]
fn a_script_is_self_contained_unless_its_ready_has_a_way_out() {
    let is_contained = |source: &str| {
        are_self_contained(
            &[&Outline::from_source(source).unwrap()],
            &Wiring::default(),
            |it| it == "Game",
            |it| it == "Enemy",
        )
    };
    for source in [
        "func _ready():\n\t$Sprite.play(\"idle\") # get_parent() ..",
        "func _process(delta):\n\tGame.tick(get_parent())",
        "func _ready():\n\tbody_entered.connect(pay)\nfunc pay(body):\n\tGame.coins += 1",
        "class_name Enemy\nfunc _ready():\n\tvar me: Enemy = self",
    ] {
        assert!(is_contained(source), "{source}");
    }
    for source in [
        "func _ready():\n\tlook()\nfunc look():\n\tget_parent()",
        "@onready var gate = $\"../Gate\"",
        "@onready var score = Game.score",
        "func _ready():\n\tEnemy.register(self)",
        "func _ready():\n\tready.connect(pay)\nfunc pay():\n\tGame.coins += 1",
        "func _enter_tree():\n\tpass",
        "func _exit_tree():\n\tpass",
        "@export var tint = 0:\n\tset(value):\n\t\tawait ready\n\t\tget_parent()",
    ] {
        assert!(!is_contained(source), "{source}");
    }
}

#[test]
fn only_what_runs_as_a_node_is_made_can_tell_that_it_was_made_early() {
    let obstacle = |source: &str, is_stored: bool| {
        let mut wiring = Wiring::default();
        wiring.stored.extend(is_stored.then(|| "size".to_owned()));
        Outline::from_source(source).unwrap().staging_obstacle(&["size".into()], &wiring, |it| it == "Game")
    };
    let deferring = "@export var size = 1:\n\tset(value):\n\t\trebuild.call_deferred()";
    assert_eq!(obstacle(deferring, false), None);
    assert_eq!(obstacle(deferring, true).unwrap(), "uses call_deferred as it is made");
    assert_eq!(obstacle("@onready var size = Game.size", true), None);
    assert_eq!(
        obstacle("var size = ask()\nfunc ask():\n\treturn Game.size", false).unwrap(),
        "uses Game as it is made"
    );
}

#[test]
fn a_child_with_the_name_of_an_inherited_one_is_an_obstacle() {
    for (name, is_obstacle) in [("Rock", true), ("Tree", false)] {
        let (base, mut wiring) = cut(&[ROOT, ("Rock", 0, Has::Nothing)]);
        let mut facts = FileFacts { names: ["Node", "Root", name].map(String::from).into(), ..FileFacts::default() };
        facts.classes.insert(0, ClassRole { is_scenery: true, reach: Reach::Own });
        facts.values.push(ValueFacts { file: Some(0), ..ValueFacts::default() });
        let bundle = Bundle::decode(vec![-1, -1, i32::MAX, 1, -1, 0, 0, 0, 0, 0, 2, -1, 0, 0], &[], Some(0)).unwrap();
        assert_eq!(Cut::of(bundle, &facts, &[base], &mut wiring).unwrap().obstacle.is_some(), is_obstacle);
    }
}
