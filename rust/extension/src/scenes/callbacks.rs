//! What the tree would tell a node's script and listeners, for a node that never really enters or leaves it.

use godot::classes::notify::NodeNotification;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::connections::emit_to;
use super::findings::{Connection, NodeTemplate};
use super::instance::Instance;
use super::pool::Pool;
use crate::engine::{Valid, direct, name, scene_tree};
use crate::space::DIMENSIONS;

/// In the order of `instantiate()` and `add_child()`.
pub fn run_entry_callbacks(instance: &Instance, pool: &Pool) {
    let tree = scene_tree().filter(|tree| pool.is_node_added_heard(tree));
    for (part, node) in instance.parts_where(|part| part.callbacks.notification) {
        if part.parent.is_none() {
            notify_script(&node, part, NodeNotification::SCENE_INSTANTIATED);
        }
        notify_script(&node, part, NodeNotification::PARENTED);
    }
    let is_connected = |part: &NodeTemplate| instance.authored(part).is_none_or(|it| !it.connections.is_empty());
    for (part, node) in instance.parts_where(|part| part.script.is_some() || is_connected(part) || tree.is_some()) {
        notify_of_world(&node, part, false);
        notify_script(&node, part, NodeNotification::ENTER_TREE);
        if part.callbacks.enter_tree {
            call_script(&node, name!(c"_enter_tree"), &[]);
        }
        emit_to(&node, name!(c"tree_entered"), Connection::is_the_games);
        emit_on_the_tree(tree.as_ref(), name!(c"node_added"), &node);
    }
    for &index in &instance.template.ready_order {
        make_ready(instance, &instance.template.parts[index]);
    }
}

/// Children first, as when a node leaves the tree.
pub fn run_exit_callbacks(instance: &Instance) {
    let tree = scene_tree().filter(|tree| direct::object::has_connections(tree, name!(c"node_removed")));
    for (part, node) in instance.parts().rev() {
        if part.callbacks.exit_tree {
            call_script(&node, name!(c"_exit_tree"), &[]);
        }
        announce_exit(&node, true);
        notify_script(&node, part, NodeNotification::EXIT_TREE);
        notify_of_world(&node, part, true);
        emit_on_the_tree(tree.as_ref(), name!(c"node_removed"), &node);
    }
}

/// Areas, contact monitors and joints listen to `tree_exiting`, and so report the exit now instead of a step later.
/// The game's own listeners hear it only if the exit is `for_good`, which one under `RESET_NONE` is not.
pub fn announce_exit(node: &Gd<Node>, for_good: bool) {
    emit_to(node, name!(c"tree_exiting"), |listener| {
        if listener.is_the_games() {
            return for_good;
        }
        let Some(target) = listener.target() else { return false };
        DIMENSIONS.iter().any(|dimension| dimension.scenes().prepare_for_exit(target.clone(), for_good))
    });
}

/// Tells the script alone: the engine's side of the node never leaves the tree.
pub fn notify_script(node: &Gd<Node>, part: &NodeTemplate, what: NodeNotification) {
    if part.callbacks.notification {
        call_script(node, name!(c"_notification"), &[i32::from(what).to_variant()]);
    }
}

/// The node is looked up again for each step, because the one before may have freed it.
fn make_ready(instance: &Instance, part: &NodeTemplate) {
    if part.callbacks.notification
        && let Some(node) = instance.node(part.index)
    {
        notify_script(&node, part, NodeNotification::POST_ENTER_TREE);
    }
    if part.script.is_some() || part.handlers.starts_when_ready {
        direct::object::notification(&instance.node_id(part.index), i32::from(NodeNotification::READY).into(), false);
    }
    if let Some(node) = instance.node(part.index) {
        // A Control makes a one-shot connection to this each time that it becomes ready.
        emit_to(&node, name!(c"ready"), |listener| listener.has(ConnectFlags::ONE_SHOT) || listener.is_the_games());
    }
}

/// Tells the script that its node enters or leaves a 3D world or a canvas.
fn notify_of_world(node: &Gd<Node>, part: &NodeTemplate, is_leaving: bool) {
    // The notification of each exit is the next number.
    const ENTER_WORLD: i32 = 41;
    const ENTER_CANVAS: i32 = 32;
    if let Some(family) = part.class.family {
        let entering = if family == "CanvasItem" { ENTER_CANVAS } else { ENTER_WORLD };
        notify_script(node, part, NodeNotification::Unknown(entering + i32::from(is_leaving)));
    }
}

fn call_script(node: &Gd<Node>, method: &StringName, arguments: &[Variant]) {
    if let Some(mut node) = node.valid() {
        // It fails only where the game has swapped the script for one without the method.
        let _ = node.try_call(method, arguments);
    }
}

fn emit_on_the_tree(tree: Option<&Gd<SceneTree>>, signal: &StringName, node: &Gd<Node>) {
    if let Some(tree) = tree
        && let Some(node) = node.valid()
    {
        tree.clone().emit_signal(signal, vslice![node]);
    }
}
