//! What is read from a script's source text and from its tokens.

use proptest::prelude::*;
use spawn_budget_core::scenes::{Outline, ScriptedNode, TokenFile};

use crate::support;

const ODD_SYNTAX: &str = include_str!("odd_syntax.txt");
/// That text as Godot 4.6 exports it, with the GDScript mode "Binary tokens".
const ODD_TOKENS: &[u8] = include_bytes!("odd_syntax.gdc");

fn outline(source: &str) -> Outline {
    Outline::from_source(source).unwrap()
}

fn in_a_function(body: &str) -> Outline {
    outline(&format!("extends Node\nfunc act(other):\n\t{}\n", body.replace('\n', "\n\t")))
}

fn prevents_pooling(source: &str) -> bool {
    let node = ScriptedNode { is_root: true, full_reset: true, variables: &Vec::new };
    outline(source).report(&node).findings.iter().any(|(_, prevents_pooling)| *prevents_pooling)
}

#[test]
fn all_of_the_syntax_is_read_to_its_end() {
    assert!(outline(ODD_SYNTAX).uses("hide") && !outline(ODD_SYNTAX).may_free_itself());
    assert!(outline(&ODD_SYNTAX.replace('\t', "  ").replace('\n', "\r\n")).uses("hide"));
}

#[test]
fn an_exports_tokens_are_read_as_its_source_text_is() {
    let file = TokenFile::open(ODD_TOKENS).unwrap();
    assert_eq!(file.outline(file.body), Some(outline(ODD_SYNTAX)));
}

#[test]
fn a_method_is_used_by_a_call_a_callable_or_its_name_in_a_call_by_name() {
    for body in [
        "queue_free()",
        "var queue_free = 1\nqueue_free()",
        "other.timeout.connect(queue_free)",
        "call_deferred(&\"queue_free\")",
        "Callable(self, \"queue_free\")",
        "get_tree().call_group(\"wolves\", \"queue_free\")",
        "var method = \"queue_free\"\ncall(method)",
        "other.map(func(it): it.queue_free())",
    ] {
        assert!(in_a_function(body).may_free_itself(), "{body}");
    }
    for body in ["pass # queue_free()", "print(\"queue_free\")", "var queue_free = 1\nprint(queue_free)"] {
        assert!(!in_a_function(body).may_free_itself(), "{body}");
    }
}

#[test]
fn only_a_release_of_its_own_instance_shows_that_a_script_knows_the_pool() {
    for body in ["SpawnBudget.release(self)", "SpawnBudget.release_after(owner, 1)", "SpawnBudget.release.bind(self)"] {
        assert!(in_a_function(body).knows_the_pool(), "{body}");
    }
    for body in ["other.release(self)", "SpawnBudget.release(other)", "var release = 1", "print(\"release\")"] {
        assert!(!in_a_function(body).knows_the_pool(), "{body}");
    }
}

#[test]
fn a_tween_counts_unless_it_is_bound_or_made_in_the_scene() {
    let unbound = |body: &str| prevents_pooling(&format!("@onready var root = $Root\nfunc f(other):\n\t{body}\n"));
    assert!(unbound("var tween = get_tree().create_tween()"));
    assert!(unbound("var world = get_tree()\n\tworld.create_tween()"));
    assert!(unbound("other.create_tween()"));
    assert!(!unbound("var tween = get_tree().create_tween()\n\ttween.bind_node(self)"));
    assert!(!unbound("create_tween()") && !unbound("root.create_tween()"));
}

#[test]
fn only_the_contacts_of_a_physics_state_may_be_counted() {
    assert!(prevents_pooling("var ground_state\nfunc f():\n\tground_state = get_contact_count()"));
    assert!(prevents_pooling("func f(state):\n\tstate.get_contact_count()"));
    assert!(!prevents_pooling("func _integrate_forces(s):\n\tf(s)\nfunc f(it):\n\tit.get_contact_count()"));
}

#[test]
fn code_that_is_nested_without_end_is_turned_down() {
    for unit in ["(", "[", "-", "not ", "a.", "1 + ", "func(): "] {
        assert_eq!(Outline::from_source(&format!("var a = {}1", unit.repeat(100_000))), None);
    }
}

proptest! {
    #![proptest_config(support::seeded(500))]

    #[test]
    fn damaged_source_text_never_panics(from in 0..ODD_SYNTAX.len(), length in 0..40usize, filling in "\\PC{0,3}") {
        let rest = ODD_SYNTAX.get(from + length..).unwrap_or_default();
        Outline::from_source(&format!("{}{filling}{rest}", &ODD_SYNTAX[..from]));
    }

    #[test]
    fn a_damaged_token_file_is_turned_down(
        counts in prop::array::uniform4(1..u32::MAX),
        rest in prop::collection::vec(any::<u8>(), 0..8),
    ) {
        let mut bytes = b"GDSC\x65\0\0\0\0\0\0\0".to_vec();
        bytes.extend(counts.iter().flat_map(|count| count.to_le_bytes()).chain(rest));
        prop_assert_eq!(TokenFile::open(&bytes).and_then(|file| file.outline(file.body)), None);
    }
}
