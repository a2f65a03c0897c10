//! What the handlers share: the count of physics steps, work that is due at a later one, and re-entering the tree.

use std::cell::Cell;

use godot::prelude::*;

use crate::classes::Receiver;
use crate::engine::{StateCell, Valid, owners_below, scoped};

#[derive(Default)]
pub struct HandlerContext {
    pub receiver: Receiver,
    steps: Cell<u64>,
    /// See [`Self::in_each_step`].
    due: StateCell<Vec<Box<dyn FnMut() -> bool>>>,
    unfit_for_reuse: Cell<Option<&'static str>>,
    reentering: Cell<Option<InstanceId>>,
    to_reenter: StateCell<Vec<Gd<Node>>>,
}

impl HandlerContext {
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    pub fn physics_stepped(&self) {
        self.steps.set(self.steps() + 1);
        let mut due = self.due.take();
        due.retain_mut(|goes_on| goes_on());
        self.due.borrow_mut().append(&mut due);
    }

    pub fn is_reentering(&self, node: InstanceId) -> bool {
        self.reentering.get() == Some(node)
    }

    /// Until the guard is dropped, the node's exit from its parent is known to be the pool's doing.
    pub fn as_reentering(&self, node: &Gd<Node>) -> impl Drop + use<'_> {
        scoped(&self.reentering, Some(node.instance_id()))
    }

    /// Calls it after each physics step, until it returns false.
    pub(super) fn in_each_step(&self, goes_on: impl FnMut() -> bool + 'static) {
        self.due.borrow_mut().push(Box::new(goes_on));
    }

    /// The instance that is being parked cannot be made as new.
    pub(super) fn note_unfit_for_reuse(&self, cause: &'static str) {
        self.unfit_for_reuse.set(Some(cause));
    }

    pub fn take_unfit_for_reuse(&self) -> Option<&'static str> {
        self.unfit_for_reuse.take()
    }

    /// Has [`Self::reenter_stripped`] re-enter it, when no script is left to notice.
    pub(super) fn reenter_once_stripped(&self, node: &Gd<Node>) {
        self.to_reenter.borrow_mut().push(node.clone());
    }

    pub fn reenter_stripped(&self) {
        for node in self.to_reenter.take().iter().filter_map(Valid::valid) {
            self.reenter(&node);
        }
    }

    /// Takes the node out of the tree and puts it back. That is slow, but some state is refreshed by nothing else.
    pub(super) fn reenter(&self, node: &Gd<Node>) {
        let Some(mut parent) = node.get_parent() else { return };
        let owners = owners_below(node);
        let position = node.get_index();
        let reentering = self.as_reentering(node);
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
        for (mut node, owner) in owners {
            if node.is_instance_valid() && owner.is_instance_valid() {
                node.set_owner(&owner);
            }
        }
    }
}
