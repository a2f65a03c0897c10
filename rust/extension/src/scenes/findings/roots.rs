//! What a scene's root is, and what to say where it is of the wrong kind.

use godot::prelude::*;

use crate::engine::messages;
use crate::space::RootKind;

pub fn root_class(scene: &PackedScene) -> Option<StringName> {
    let state = scene.get_state().filter(|state| state.get_node_count() > 0)?;
    state.get_node_instance(0).map_or_else(|| Some(state.get_node_type(0)), |base| root_class(&base))
}

/// Why a scene cannot be spawned where it was put.
pub struct Misfit {
    /// Worded to follow its name: "has a Node2D root".
    pub problem: String,
    pub fix: String,
}

/// `class` is the 3D name of the class that was given the scene, if it was not a method.
pub fn misfit(scene: &PackedScene, wanted: RootKind, class: Option<&str>) -> Option<Misfit> {
    let Some(root) = root_class(scene) else {
        return Some(Misfit { problem: "has no root".into(), fix: "Pack a node into it.".into() });
    };
    let kind = RootKind::of_class(&root);
    (kind != wanted).then(|| Misfit { problem: format!("has a {root} root"), fix: kind.advice(class) })
}

/// What is wrong with a scene that one of our nodes has in that property, and the fix.
pub fn property_misfit(property: &str, scene: &PackedScene, wanted: RootKind) -> Option<String> {
    let Misfit { problem, .. } = misfit(scene, wanted, None)?;
    Some(format!("{property} {problem}. Use a scene whose root is a {}.", wanted.root_class()))
}

/// Warns once if the scene in that property of `node` has the wrong kind of root.
pub fn fits(node: &Node, property: &str, scene: &PackedScene, wanted: RootKind) -> bool {
    let Some(text) = property_misfit(property, scene, wanted) else { return true };
    messages::warn(format!("{}: {text}", messages::describe(node)));
    false
}
