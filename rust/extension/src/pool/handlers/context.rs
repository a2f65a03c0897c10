//! What the handlers share: the count of physics steps, work that is due at a later one, and re-entering the tree.

use std::cell::{Cell, LazyCell, RefCell};
use std::collections::VecDeque;

use godot::classes::ProjectSettings;
use godot::prelude::*;

use super::Undo;
use crate::engine::Valid;
use crate::pool::template::nodes_from;

pub(in crate::pool) struct Context {
    pub(super) physics_has_a_thread: LazyCell<bool>,
    pub(super) is_godot_physics: LazyCell<bool>,
    steps: Cell<u64>,
    due: RefCell<VecDeque<(u64, Undo)>>,
    reentering: Cell<Option<InstanceId>>,
    to_reenter: RefCell<Vec<Gd<Node>>>,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            physics_has_a_thread: LazyCell::new(|| {
                ProjectSettings::singleton().get_setting_with_override("physics/3d/run_on_separate_thread").booleanize()
            }),
            is_godot_physics: LazyCell::new(|| {
                ProjectSettings::singleton().get_setting_with_override("physics/3d/physics_engine").to_string()
                    != "Jolt Physics"
            }),
            steps: Cell::new(0),
            due: RefCell::default(),
            reentering: Cell::new(None),
            to_reenter: RefCell::default(),
        }
    }
}

impl Context {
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

    pub(super) fn after_steps(&self, steps: u64, undo: Undo) {
        self.due.borrow_mut().push_back((self.steps() + steps, undo));
    }

    pub(super) fn reenter_once_stripped(&self, node: &Gd<Node>) {
        self.to_reenter.borrow_mut().push(node.clone());
    }

    pub fn reenter_stripped(&self) {
        self.to_reenter.take().iter().filter_map(Valid::valid).for_each(|node| self.reenter(&node));
    }

    /// Takes the node out of the tree and puts it back: dear, but some state is refreshed by nothing else.
    pub(super) fn reenter(&self, node: &Gd<Node>) {
        let Some(mut parent) = node.get_parent() else { return };
        let (owners, position) = (owners_below(node), node.get_index());
        let outer = self.reentering.replace(Some(node.instance_id()));
        parent.remove_child(node);
        self.reentering.set(outer);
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

/// Leaving the tree clears an owner that stays behind, and `%Name` with it.
pub(in crate::pool) fn owners_below(node: &Gd<Node>) -> Vec<(Gd<Node>, Gd<Node>)> {
    nodes_from(node.clone()).into_iter().filter_map(|node| node.get_owner().map(|owner| (node, owner))).collect()
}
