//! The nodes that one client stands for.

use godot::prelude::*;

use super::classes;
use crate::engine::Valid;

/// The client's parent and all below it, in the tree's order. A node that has a client of its own is left to that.
pub(super) fn subtree(parent: &Gd<Node>) -> Vec<Gd<Node>> {
    let mut nodes = Vec::new();
    let mut pending: Vec<_> = parent.valid().into_iter().collect();
    while let Some(node) = pending.pop() {
        let children: Vec<_> = (0..node.get_child_count()).filter_map(|index| node.get_child(index)).collect();
        if nodes.is_empty() || !children.iter().any(classes::is_client) {
            pending.extend(children.into_iter().rev());
            nodes.push(node);
        }
    }
    nodes
}
