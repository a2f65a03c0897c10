//! What the tree would tell a node's script and listeners, for a node that never really enters or leaves it.

use std::sync::OnceLock;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::connections::{Connection, emit_to};
use super::findings::NodeTemplate;
use super::instance::Instance;
use crate::engine::{Valid, direct, name, scene_tree};
use crate::space::DIMENSIONS;

/// Tells the script that its node enters or leaves a 3D world or a canvas.
fn notify_of_world(node: &Gd<Node>, part: &NodeTemplate, is_leaving: bool) {
    const ENTER_WORLD: i32 = 41;
    const ENTER_CANVAS: i32 = 32;
    if let Some(family) = part.class.family {
        let entering = if family == "CanvasItem" { ENTER_CANVAS } else { ENTER_WORLD };
        notify_script(node, part, NodeNotification::Unknown(entering + i32::from(is_leaving)));
    }
}

pub fn run_entry_callbacks(instance: &Instance) {
    let (tree, added) = (tree_if_heard(name!(c"node_added")), name!(c"node_added"));
    for (part, node) in instance.parts_where(|part| part.callbacks.notification) {
        part.parent.is_none().then(|| notify_script(&node, part, NodeNotification::SCENE_INSTANTIATED));
        notify_script(&node, part, NodeNotification::PARENTED);
    }
    let has_links = |part: &NodeTemplate| instance.authored(part).is_none_or(|authored| !authored.links.is_empty());
    for (part, node) in instance.parts_where(|part| part.script.is_some() || has_links(part) || tree.is_some()) {
        notify_of_world(&node, part, false);
        notify_script(&node, part, NodeNotification::ENTER_TREE);
        call_script(&node, part.callbacks.enter_tree, name!(c"_enter_tree"), &[]);
        emit_to(&node, name!(c"tree_entered"), Connection::is_the_games);
        tell_the_tree(tree.as_ref(), added, &node);
    }
    for &index in &instance.template.ready_order {
        let part = &instance.template.parts[index];
        instance
            .node(index)
            .filter(|_| part.callbacks.notification)
            .inspect(|node| notify_script(node, part, NodeNotification::POST_ENTER_TREE));
        if (part.script.is_some() || part.handlers.starts_when_ready)
            && let Some(mut node) = instance.node(index)
        {
            node.notify(NodeNotification::READY);
        }
        if let Some(node) = instance.node(index) {
            // A Control connects to this anew each time that it becomes ready.
            emit_to(&node, name!(c"ready"), |it| it.is_one_shot() || it.is_the_games());
        }
    }
}

/// Children first, as when a node leaves the tree.
pub fn run_exit_callbacks(instance: &Instance) {
    let tree = tree_if_heard(name!(c"node_removed"));
    for (part, node) in instance.parts().rev() {
        call_script(&node, part.callbacks.exit_tree, name!(c"_exit_tree"), &[]);
        announce_exit(&node, true);
        notify_script(&node, part, NodeNotification::EXIT_TREE);
        notify_of_world(&node, part, true);
        tell_the_tree(tree.as_ref(), name!(c"node_removed"), &node);
    }
}

/// Areas, contact monitors and joints listen to `tree_exiting`, and so report the exit now instead of a step later.
pub fn announce_exit(node: &Gd<Node>, for_good: bool) {
    emit_to(node, name!(c"tree_exiting"), |listener| {
        if listener.is_the_games() {
            return for_good;
        }
        listener
            .target()
            .is_some_and(|target| DIMENSIONS.iter().any(|it| it.scenes().prepare_for_exit(target.clone(), for_good)))
    });
}

pub fn call_script(node: &Gd<Node>, has_method: bool, method: &StringName, arguments: &[Variant]) {
    if has_method && let Some(mut node) = node.valid() {
        // It fails only where the game has swapped the script for one without the method.
        let _ = node.try_call(method, arguments);
    }
}

/// Tells the script alone: the engine's side of the node never leaves the tree.
pub fn notify_script(node: &Gd<Node>, part: &NodeTemplate, what: NodeNotification) {
    if part.callbacks.notification {
        call_script(node, true, name!(c"_notification"), &[i32::from(what).to_variant()]);
    }
}

fn tree_if_heard(signal: &StringName) -> Option<Gd<SceneTree>> {
    static TREE: OnceLock<Option<InstanceId>> = OnceLock::new();
    let tree = TREE.get_or_init(|| scene_tree().map(|tree| tree.instance_id()));
    if tree.is_some_and(|tree| !direct::object::has_connections(&tree, signal)) {
        return None;
    }
    scene_tree().filter(|tree| Connection::from_signal(tree, signal).iter().any(Connection::is_the_games))
}

fn tell_the_tree(tree: Option<&Gd<SceneTree>>, signal: &StringName, node: &Gd<Node>) {
    if let Some((tree, node)) = tree.and_then(|tree| Some((tree, node.valid()?))) {
        tree.clone().emit_signal(signal, vslice![node]);
    }
}
