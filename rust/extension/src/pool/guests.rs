//! The nodes that the game adds to an instance during a life.

use godot::prelude::*;

use super::Instance;
use super::blueprint::{Part, nodes_from};
use super::kinds::Treatment;
use crate::engine::direct;

impl Instance {
    /// The nodes added since `instantiate()`, parents first.
    pub(super) fn guests(&self) -> Vec<(Gd<Node>, Treatment)> {
        let guests = self.parts().flat_map(|(part, node)| guests_of(&node, part, self)).flat_map(nodes_from);
        guests.map(|node| (node.clone(), Treatment::of(&node, false))).collect()
    }

    pub(super) fn with_guests<'a>(
        &'a self,
        guests: &'a [(Gd<Node>, Treatment)],
    ) -> impl DoubleEndedIterator<Item = (&'a Treatment, Gd<Node>)> {
        let guests = guests.iter().filter_map(|(node, treatment)| Some((treatment, direct::alive(node)?)));
        self.parts().map(|(part, node)| (&part.treatment, node)).chain(guests)
    }
}

/// The children that were not there at `instantiate()`.
pub(super) fn guests_of(node: &Gd<Node>, part: &Part, instance: &Instance) -> Vec<Gd<Node>> {
    let include_internal = !part.has_internal_children;
    if direct::node::get_child_count(node, include_internal) as usize == part.children.len() {
        return Vec::new();
    }
    let is_guest = |child: &Gd<Node>| part.children.iter().all(|&own| instance.node_id(own) != child.instance_id());
    node.get_children_ex().include_internal(include_internal).done().iter_shared().filter(is_guest).collect()
}
