//! The nodes that the game adds to an instance during a life.

use std::rc::Rc;

use godot::prelude::*;

use crate::engine::{direct, nodes_from};
use crate::scenes::findings::{Classes, NodeTemplate};
use crate::scenes::handlers::HandlerSet;
use crate::scenes::instance::Instance;

impl Instance {
    /// The nodes added since `instantiate()`, parents first.
    pub fn added(&self, classes: &Classes) -> Vec<(Gd<Node>, Rc<HandlerSet>)> {
        let added = self.parts().flat_map(|(part, node)| added_children(&node, part, self)).flat_map(nodes_from);
        let handlers =
            |node: &Gd<Node>| Some(classes.of_node(node).handlers(node, Some(&classes.of_node(&node.get_parent()?))));
        added.filter_map(|node| Some((node.clone(), handlers(&node)?))).collect()
    }

    pub fn with_added<'a>(
        &'a self,
        added: &'a [(Gd<Node>, Rc<HandlerSet>)],
    ) -> impl DoubleEndedIterator<Item = (&'a HandlerSet, Gd<Node>)> {
        let added = added.iter().filter_map(|(node, handlers)| Some((&**handlers, direct::alive(node)?)));
        self.parts().map(|(part, node)| (&*part.handlers, node)).chain(added)
    }
}

/// The children that were not there at `instantiate()`.
pub fn added_children(node: &Gd<Node>, part: &NodeTemplate, instance: &Instance) -> Vec<Gd<Node>> {
    let include_internal = !part.has_internal_children;
    if direct::node::get_child_count(node, include_internal) as usize == part.children.len() {
        return Vec::new();
    }
    let is_added = |child: &Gd<Node>| part.children.iter().all(|&own| instance.node_id(own) != child.instance_id());
    node.get_children_ex().include_internal(include_internal).done().iter_shared().filter(is_added).collect()
}
