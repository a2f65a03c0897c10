//! Messages for bad input: each names the node, the rule and the fix, and is printed once.

use std::collections::BTreeSet;
use std::sync::Mutex;

use godot::prelude::*;

/// Past this many different messages the list starts again, so that it cannot grow without bound.
const MOST_REMEMBERED: usize = 4096;

static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn warn(message: String) {
    if is_new(&message) {
        godot_warn!("{message}");
    }
}

pub fn error(message: String) {
    if is_new(&message) {
        godot_error!("{message}");
    }
}

/// `SpawnSource "Camp/Wolves"`.
pub fn describe(node: &Node) -> String {
    let label = if godot::init::is_main_thread() { path_of(node) } else { node.get_name().to_string() };
    format!("{} \"{label}\"", node.get_class())
}

/// A node as [`describe`] gives it, and a resource by its class and any path or name.
pub fn describe_object(object: Gd<Object>) -> String {
    if let Ok(node) = object.clone().try_cast::<Node>() {
        return describe(&node);
    }
    let class = object.get_class();
    let labels = object.try_cast::<Resource>().map(|it| [it.get_path(), it.get_name()]).unwrap_or_default();
    labels.iter().find(|it| !it.is_empty()).map_or_else(|| class.to_string(), |label| format!("{class} \"{label}\""))
}

/// The path below the current scene, or else the shortest that still tells the node from others.
pub fn path_of(node: &Node) -> String {
    let Some(tree) = node.get_tree_or_null() else { return node.get_name().to_string() };
    let path = node.get_path().to_string();
    let scene = tree.get_current_scene().filter(|scene| scene.is_inside_tree());
    let below_scene = scene.and_then(|scene| path.strip_prefix(&format!("{}/", scene.get_path())));
    below_scene.or(path.strip_prefix("/root/")).unwrap_or(&path).to_owned()
}

/// A scene's file, or its root's name where it was packed in code.
pub fn scene_label(scene: &PackedScene) -> String {
    let state = scene.get_state().filter(|state| state.get_node_count() > 0);
    let path = scene.get_path();
    if !path.is_empty() {
        return path.to_string();
    }
    state.map_or_else(|| "(empty scene)".into(), |state| state.get_node_name(0).to_string())
}

fn is_new(message: &str) -> bool {
    super::borrows::require_none("A message, which a Logger may hear,");
    let Ok(mut printed) = PRINTED.lock() else { return true };
    if printed.len() >= MOST_REMEMBERED {
        printed.clear();
    }
    !printed.contains(message) && printed.insert(message.to_owned())
}
