//! Keeping some nodes of a large pool outside the tree. Each sound that has a place goes through a list of all such
//! sounds as it leaves the tree, so thousands of parked ones would slow every other, and a change of level most of all.

use godot::prelude::*;

use super::free_list::FreeList;
use crate::engine::direct;
use crate::scenes::instance::Instance;

/// A pool of up to this many stays whole.
const MOST_KEPT_WHOLE: usize = 256;

/// A part of a parked instance that is outside the tree.
pub struct SetAside {
    node: Gd<Node>,
    parent: InstanceId,
    owner: Option<InstanceId>,
    position: i32,
}

impl Drop for SetAside {
    fn drop(&mut self) {
        if let Some(node) = direct::alive(&self.node)
            && direct::node::get_parent(&node).is_none()
        {
            node.free();
        }
    }
}

impl Instance {
    /// For one that is as new, and has no scripts.
    pub(super) fn set_slow_parts_aside(&self, free_list: &FreeList) {
        if free_list.parked() <= MOST_KEPT_WHOLE {
            return;
        }
        for (part, node) in self.parts_where(|part| part.handlers.is_slow_to_leave() && part.children.is_empty()) {
            let Some(mut parent) = part.parent.and_then(|parent| self.node(parent)) else { continue };
            let owner = direct::node::get_owner(&node);
            let position = node.get_index();
            parent.remove_child(&node);
            self.set_aside.borrow_mut().push(SetAside {
                node,
                parent: parent.instance_id_unchecked(),
                owner,
                position,
            });
        }
    }

    pub(super) fn put_slow_parts_back(&self) {
        for part in self.set_aside.take().iter().rev() {
            let Some(mut parent) = direct::from_id::<Node>(part.parent) else { continue };
            let Some(node) = direct::alive(&part.node) else { continue };
            parent.add_child(&node);
            // A listener of the tree's `node_added` may have freed it.
            if let Some(mut node) = direct::alive(&node)
                && direct::node::get_parent(&node) == Some(part.parent)
            {
                node.set_owner(part.owner.and_then(direct::from_id::<Node>).as_ref());
                direct::node::move_child(&parent, &node, part.position.into());
            }
        }
    }
}
