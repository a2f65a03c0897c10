//! What is read from a script's source text and from its tokens.

mod support;

use proptest::prelude::*;
use spawn_budget_core::scenes::{Outline, TokenFile};

const SHOP: &str = r#"extends Node3D
# queue_free() in a comment
@export var title := "a \" queue_free() in a string":
	set(value):
		title = value
		_refresh()
@export var price := 1: set = _set_price
var notes := """
get_tree().create_tween()
"""

func _refresh():
	if is_node_ready():
		$Label.text = title

func _set_price(value):
	price = value
"#;

#[test]
fn comments_and_strings_say_nothing() {
    let outline = Outline::from_source(SHOP);
    assert!(!outline.mentions("queue_free") && !outline.makes_unbound_tweens());
    assert!(outline.mentions("is_node_ready"));
}

#[test]
fn a_setter_is_followed_through_the_functions_that_it_calls() {
    let outline = Outline::from_source(SHOP);
    let reaches = |variable| outline.setter_reaches(variable, "is_node_ready", |name| name.starts_with('_'));
    assert_eq!(["title", "price", "notes"].map(reaches), [true, false, false]);
}

#[test]
fn a_tween_on_the_tree_counts_unless_it_is_bound() {
    let unbound = |body: &str| Outline::from_source(&format!("func f():\n\t{body}\n")).makes_unbound_tweens();
    assert!(unbound("var tween = get_tree().create_tween()"));
    assert!(!unbound("var tween = get_tree().create_tween()\n\ttween.bind_node(self)"));
    assert!(!unbound("create_tween()"));
}

proptest! {
    #![proptest_config(support::seeded(500))]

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
