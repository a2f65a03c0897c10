//! Walking and asking the scene tree.

use std::sync::OnceLock;

use godot::classes::Engine;
use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;

use super::internals::direct;

pub fn scene_tree() -> Option<Gd<SceneTree>> {
    static TREE: OnceLock<InstanceId> = OnceLock::new();
    if let Some(tree) = TREE.get() {
        return direct::from_id(*tree);
    }
    let tree: Gd<SceneTree> = Engine::singleton().get_main_loop()?.try_cast().ok()?;
    TREE.get_or_init(|| tree.instance_id());
    Some(tree)
}

pub fn is_in_physics_frame() -> bool {
    direct::engine::is_in_physics_frame(&Engine::singleton())
}

pub fn is_paused() -> bool {
    scene_tree().is_some_and(|tree| tree.is_paused())
}

/// The node, if it has not been freed and is in the tree.
pub fn in_tree<T: Inherits<Node>>(node: &Gd<T>) -> Option<Gd<T>> {
    if direct::node::is_inside_tree(node) { direct::alive(node) } else { None }
}

/// The node, and then each of its ancestors.
pub fn lineage(node: Gd<Node>) -> impl Iterator<Item = Gd<Node>> {
    std::iter::successors(Some(node), |node| node.get_parent())
}

/// The node and all below it, parents first.
pub fn nodes_from(root: Gd<Node>) -> Vec<Gd<Node>> {
    let mut nodes = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let children = direct::node::get_child_count(&node, false);
        let child = |index| direct::from_id::<Node>(direct::node::get_child(&node, index, false)?);
        pending.extend((0..children).rev().filter_map(child));
        nodes.push(node);
    }
    nodes
}

/// Each node from this one down that has an owner, with that owner. When a node is removed, the engine clears every
/// owner that stays behind, and `%Name` with it.
pub fn owners_below(node: &Gd<Node>) -> Vec<(Gd<Node>, Gd<Node>)> {
    nodes_from(node.clone()).into_iter().filter_map(|node| node.get_owner().map(|owner| (node, owner))).collect()
}

/// Whether `add_child` would work. No getter tells, so a spare node tries, with the engine's complaint muted.
pub fn is_idle(parent: &Gd<Node>) -> bool {
    let probe = Node::new_alloc();
    let blocks_signals = direct::object::is_blocking_signals(parent);
    direct::object::set_block_signals(parent, true);
    muted(|| direct::node::add_child(parent, &probe, false, InternalMode::BACK.ord().into()));
    let was_taken = direct::node::get_parent(&probe).is_some();
    if let Some(probe) = direct::alive(&probe) {
        probe.free();
    }
    direct::object::set_block_signals(parent, blocks_signals);
    was_taken && direct::alive(parent).is_some()
}

/// Unlike `is_multiplayer_authority()`, this is quiet without a peer or with one that has been closed.
pub fn is_authority(node: &Node) -> bool {
    let Some(peer) = node.get_multiplayer().and_then(|multiplayer| multiplayer.get_multiplayer_peer()) else {
        return true;
    };
    peer.get_connection_status() != ConnectionStatus::DISCONNECTED
        && peer.get_unique_id() == node.get_multiplayer_authority()
}

/// Whether it would process if the tree were not paused.
pub fn can_process_unpaused(node: Gd<Node>) -> bool {
    let mode = lineage(node).map(|node| node.get_process_mode()).find(|mode| *mode != ProcessMode::INHERIT);
    !matches!(mode, Some(ProcessMode::DISABLED | ProcessMode::WHEN_PAUSED))
}

/// Runs a call that is expected to fail at times, without the engine printing its error.
pub fn muted<R>(call: impl FnOnce() -> R) -> R {
    let engine = Engine::singleton();
    let prints_errors = direct::engine::is_printing_error_messages(&engine);
    direct::engine::set_print_error_messages(&engine, false);
    let result = call();
    direct::engine::set_print_error_messages(&engine, prints_errors);
    result
}
