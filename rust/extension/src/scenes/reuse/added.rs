//! The nodes that the game adds to an instance during a life.

use std::rc::Rc;

use godot::prelude::*;

use crate::engine::{direct, nodes_from};
use crate::scenes::findings::{Classes, NodeTemplate};
use crate::scenes::handlers::HandlerSet;
use crate::scenes::instance::Instance;

pub(super) struct AddedNode {
    pub node: Gd<Node>,
    pub handlers: Rc<HandlerSet>,
}

impl Instance {
    /// The nodes added since `instantiate()`, parents first.
    pub(super) fn added_nodes(&self, classes: &Classes) -> Vec<AddedNode> {
        let with_handlers = |node: Gd<Node>| {
            let class = classes.of_node(&node);
            let parent_class = classes.of_node(&node.get_parent()?);
            Some(AddedNode { handlers: class.handlers(&node, Some(&parent_class)), node })
        };
        let children = self.parts().flat_map(|(part, node)| added_children(&node, part, self));
        children.flat_map(nodes_from).filter_map(with_handlers).collect()
    }

    /// Its own nodes and then the added ones, as far as they are still there.
    pub(super) fn with_added<'a>(
        &'a self,
        added: &'a [AddedNode],
    ) -> impl DoubleEndedIterator<Item = (&'a HandlerSet, Gd<Node>)> {
        let added = added.iter().filter_map(|added| Some((&*added.handlers, direct::alive(&added.node)?)));
        self.parts().map(|(part, node)| (&*part.handlers, node)).chain(added)
    }
}

/// The children that were not there at `instantiate()`.
pub(super) fn added_children(node: &Gd<Node>, part: &NodeTemplate, instance: &Instance) -> Vec<Gd<Node>> {
    let include_internal = !part.has_internal_children;
    if direct::node::get_child_count(node, include_internal) as usize == part.children.len() {
        return Vec::new();
    }
    let is_added = |child: &Gd<Node>| part.children.iter().all(|&own| instance.node_id(own) != child.instance_id());
    node.get_children_ex().include_internal(include_internal).done().iter_shared().filter(is_added).collect()
}
