//! Nodes that a script made as its instance was made, as in `var timer := Timer.new()`, and means to add in `_ready`.
//! In an instance that never lives, nothing else would free them.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;

use super::findings::Classes;
use crate::engine::internals::Internal;
use crate::engine::internals::age::Age;
use crate::engine::{direct, nodes_from, object_from};

/// How deep arrays and dictionaries are followed.
const DEEPEST: usize = 4;

/// Dropping it frees those that are still without a parent.
#[derive(Default)]
pub struct Strays(Vec<Gd<Node>>);

impl Strays {
    /// For an instance that has not entered the tree. Runs no user code.
    pub fn of(root: &Gd<Node>, classes: &Classes) -> Self {
        let mut strays = Self::default();
        let Some(root) = direct::alive(root) else { return strays };
        if !Internal::ObjectAge.holds() {
            return strays;
        }
        let since = Age::of(root.instance_id_unchecked());
        for node in nodes_from(root) {
            let Some(script) = object_from(&direct::object::get_script(&node)) else { continue };
            for variable in classes.of_script(script).variables_with_new_objects() {
                strays.add(&direct::object::get(&node, variable), since, DEEPEST);
            }
        }
        strays
    }

    /// A node that is older than the instance is somebody else's.
    fn add(&mut self, value: &Variant, since: Age, depth: usize) {
        let items = match value.get_type() {
            VariantType::ARRAY if depth > 0 => value.to::<AnyArray>().iter_shared().collect(),
            VariantType::DICTIONARY if depth > 0 => value.to::<AnyDictionary>().iter_shared().map(|it| it.1).collect(),
            _ => Vec::new(),
        };
        for item in &items {
            self.add(item, since, depth - 1);
        }
        self.0.extend(object_from::<Node>(value).filter(|node| Age::of(node.instance_id_unchecked()) > since));
    }
}

impl Drop for Strays {
    fn drop(&mut self) {
        for node in self.0.iter().filter_map(direct::alive) {
            if direct::node::get_parent(&node).is_none() {
                node.free();
            }
        }
    }
}

/// Frees an instance that has not entered the tree.
pub fn free_unused(root: &Gd<Node>, classes: &Classes) {
    let _strays = Strays::of(root, classes);
    if let Some(root) = direct::alive(root) {
        root.free();
    }
}
