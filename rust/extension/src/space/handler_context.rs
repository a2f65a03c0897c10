//! What the handlers share: the count of physics steps, work that is due at a later one, and re-entering the tree.

use std::cell::Cell;
use std::collections::VecDeque;

use godot::prelude::*;

use super::handler::Undo;
use crate::engine::{StateCell, Valid, owners_below, scoped};

#[derive(Default)]
pub struct HandlerContext {
    steps: Cell<u64>,
    due: StateCell<VecDeque<(u64, Undo)>>,
    reentering: Cell<Option<InstanceId>>,
    to_reenter: StateCell<Vec<Gd<Node>>>,
}

impl HandlerContext {
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    pub fn physics_stepped(&self) {
        self.steps.set(self.steps() + 1);
        loop {
            let Some((_, undo)) = self.due.borrow_mut().pop_front_if(|(step, _)| *step <= self.steps()) else { break };
            undo();
        }
    }

    pub fn is_reentering(&self, node: InstanceId) -> bool {
        self.reentering.get() == Some(node)
    }

    pub fn after_steps(&self, steps: u64, undo: Undo) {
        self.due.borrow_mut().push_back((self.steps() + steps, undo));
    }

    pub fn reenter_once_stripped(&self, node: &Gd<Node>) {
        self.to_reenter.borrow_mut().push(node.clone());
    }

    pub fn reenter_stripped(&self) {
        self.to_reenter.take().iter().filter_map(Valid::valid).for_each(|node| self.reenter(&node));
    }

    /// Takes the node out of the tree and puts it back: dear, but some state is refreshed by nothing else.
    pub fn reenter(&self, node: &Gd<Node>) {
        let Some(mut parent) = node.get_parent() else { return };
        let (owners, position) = (owners_below(node), node.get_index());
        let reentering = scoped(&self.reentering, Some(node.instance_id()));
        parent.remove_child(node);
        drop(reentering);
        if !parent.is_instance_valid() || node.valid().is_none_or(|node| node.get_parent().is_some()) {
            return;
        }
        parent.add_child(node);
        if parent.is_instance_valid() && node.is_instance_valid() {
            let last = parent.get_child_count() - 1;
            parent.move_child(node, position.min(last));
        }
        for (mut node, owner) in
            owners.into_iter().filter(|(node, owner)| node.is_instance_valid() && owner.is_instance_valid())
        {
            node.set_owner(&owner);
        }
    }
}
