//! No finding depends on what a script's own things are called, or on its comments.

use std::rc::Rc;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use spawn_budget_core::scenes::staging::Wiring;
use spawn_budget_core::scenes::{Outline, ScriptedNode, are_self_contained};

use crate::creation::Game;
use crate::support;

/// What the findings look for, and what is only spelled like that.
const WORDS: &str = "release release_or_free release_after queue_free free get_parent get_tree tree root owner \
    create_tween bind_node add_user_signal get_contact_count state ground_state is_node_ready is_inside_tree \
    is_queued_for_deletion apply_force move_and_slide velocity gravel_speed accel delta dt position global_position \
    transform set_process call call_deferred emit connect new ready timeout tree_entered child_order_changed Time Bus \
    SpawnBudget Brain load advance seek play look_at rotate_y translate length is_on_floor get_ticks_msec x hide";
/// What each of these stands for is renamed. The script's members come first, then a parameter and a local.
const NAMES: [&str; 8] = ["VAR_", "TIMER_", "EXPORT_", "CONST_", "SIGNAL_", "FUNC_", "PARAM_", "LOCAL_"];
const FIRST_VALUES: [&str; 4] = ["1.0", "CONST_ * 2", "FUNC_(1)", "Time.get_ticks_msec()"];
const CALLBACKS: [&str; 4] = ["_ready", "_init", "_physics_process", "_process"];
const STATEMENTS: [&str; 23] = [
    "VAR_ += PARAM_",
    "VAR_ = LOCAL_ * CONST_",
    "self.VAR_ *= 0.5",
    "EXPORT_ = VAR_",
    "TIMER_ -= PARAM_",
    "if TIMER_ < CONST_: TIMER_ = 2; SIGNAL_.emit()",
    "SIGNAL_.emit(LOCAL_)",
    "SIGNAL_.connect(FUNC_)",
    "VAR_ = FUNC_(LOCAL_)",
    "[1].map(func(LOCAL_): return LOCAL_)",
    "velocity.x = VAR_ * PARAM_",
    "position.x += CONST_ * PARAM_",
    "move_and_slide()",
    "queue_free()",
    "SpawnBudget.release(self)",
    "VAR_ = get_contact_count()",
    "PARAM_.get_contact_count()",
    "VAR_ = get_tree()",
    "VAR_.create_tween()",
    "LOCAL_ = get_parent()",
    "if is_queued_for_deletion(): return",
    "if is_node_ready(): return",
    "print({LOCAL_ = 1})",
];

fn script() -> impl Strategy<Value = String> {
    let body = || prop::collection::vec(select(&STATEMENTS[..]), 0..4);
    (select(&FIRST_VALUES[..]), select(&CALLBACKS[..]), body(), body()).prop_map(|(first, callback, body, helper)| {
        let block = |statements: Vec<&str>| format!("\tvar LOCAL_ = PARAM_\n\t{}\n", statements.join("\n\t"));
        format!(
            "extends Node3D\nsignal SIGNAL_(PARAM_)\nconst CONST_ = 3\nvar VAR_ = {first}\nvar TIMER_ = 0.0\n\
             @export var EXPORT_ = 1:\n\tset(PARAM_):\n\t\tEXPORT_ = FUNC_(PARAM_)\n\
             func {callback}(PARAM_ = 0):\n{}func FUNC_(PARAM_):\n{}",
            block(body),
            block(helper)
        )
    })
}

/// All that is found, with the script's own names taken out.
fn findings(source: &str, names: &[&str]) -> String {
    let outline = Rc::new(Outline::from_source(source).unwrap());
    let variables: Vec<_> = names[..3].iter().map(|name| name.to_string()).collect();
    let with_their_use = || variables.iter().map(|name| (name.clone(), true)).collect();
    let report = outline.report(&ScriptedNode { is_root: true, full_reset: true, variables: &with_their_use });
    let mut wiring = Wiring::default();
    wiring.stored.insert(names[2].into());
    let plans = outline.tick_plans(&[]).map(|plan| {
        plan.ok().map(|it| {
            (it.watched.len(), it.countdowns.len(), it.takes_long_delta, it.slides, it.sets_pose, it.reads_a_position)
        })
    });
    let all = (
        [outline.may_free_itself(), outline.knows_the_pool(), outline.uses("set_process")],
        report.findings.iter().map(|(_, prevents_pooling)| prevents_pooling).collect::<Vec<_>>(),
        outline.cautions(0),
        outline.creation(&variables[2..], false, &Game).obstacles.len(),
        outline.staging_obstacle(&variables, &wiring, |it| it == "Bus").is_some(),
        are_self_contained(&[&outline], &wiring, |it| it == "Bus", |it| it == "Brain"),
        plans,
    );
    format!("{all:?}")
}

/// A word that the script has already would not be a new name, but would take the place of the engine's.
fn script_and_new_names() -> impl Strategy<Value = (String, Vec<&'static str>)> {
    script().prop_flat_map(|source| {
        let is_free = |word: &&str| !source.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == *word);
        let free: Vec<_> = WORDS.split(' ').filter(is_free).collect();
        (Just(source), subsequence(free, NAMES.len()).prop_shuffle())
    })
}

proptest! {
    #![proptest_config(support::seeded(3000))]

    #[test]
    fn new_names_and_comments_change_no_finding((source, names) in script_and_new_names()) {
        let renamed = NAMES.iter().zip(&names).fold(source.clone(), |source, (old, new)| source.replace(old, new));
        let commented = renamed.replace('\n', &format!(" # {}() \"../\n", names.join("().")));
        prop_assert_eq!(findings(&commented, &names), findings(&source, &NAMES), "{}", renamed);
    }
}
