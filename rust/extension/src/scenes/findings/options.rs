//! Reading a scene's SpawnBudgetPoolOptions, from an instance or from the scene's files.

use godot::prelude::*;

use crate::engine::{count_from, direct, name};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub pooled: bool,
    pub max_parked: Option<usize>,
    pub full_reset: bool,
}

impl Options {
    pub(super) fn of(node: Option<&Gd<Node>>) -> Self {
        let Some(node) = node else { return Self { pooled: true, max_parked: None, full_reset: true } };
        Self {
            pooled: node.get("pooled").booleanize(),
            max_parked: node.get("max_parked").try_to().ok().filter(|most| *most >= 0).map(count_from),
            full_reset: !node.get("reset").booleanize(),
        }
    }
}

/// Whether `staged` is on. It is read from the files, because it decides how the first instance is made.
pub fn is_marked_staged(scene: &PackedScene) -> bool {
    saved_options(scene).is_some_and(|options| options.staged)
}

struct SavedOptions {
    node_name: StringName,
    staged: bool,
}

/// An inheriting scene overrides its base's options in an entry that has their name, and no class.
fn saved_options(scene: &PackedScene) -> Option<SavedOptions> {
    let state = scene.get_state().filter(|state| state.get_node_count() > 0)?;
    let inherited = state.get_node_instance(0).and_then(|base| saved_options(&base));
    let is_the_options = |index: &i32| match &inherited {
        Some(inherited) => state.get_node_name(*index) == inherited.node_name,
        None => direct::scene_state::get_node_type(&state, (*index).into()) == *name!(c"SpawnBudgetPoolOptions"),
    };
    let is_on_the_root = |index: &i32| state.get_node_path_ex(*index).for_parent(true).done().to_string() == ".";
    let Some(index) = (1..state.get_node_count()).filter(is_the_options).find(is_on_the_root) else { return inherited };
    let own = (0..state.get_node_property_count(index)).find(|at| state.get_node_property_name(index, *at) == "staged");
    let staged = match own {
        Some(at) => state.get_node_property_value(index, at).booleanize(),
        None => inherited.is_some_and(|inherited| inherited.staged),
    };
    Some(SavedOptions { node_name: state.get_node_name(index), staged })
}
