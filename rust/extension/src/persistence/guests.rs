//! Crowds and streamers that show another peer's world in co-op. None of that may get into this peer's own saves.

use std::cell::Cell;

use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::Memories;
use crate::engine::StateCell;
use crate::spawner::Spawner;

#[derive(Default)]
pub(super) struct Guests {
    nodes: StateCell<FxHashSet<InstanceId>>,
    has_lost_one: Cell<bool>,
}

impl Guests {
    pub fn has(&self, node: InstanceId) -> bool {
        self.nodes.borrow().contains(&node)
    }
}

impl Memories {
    /// Call it while the node still has its own state. Runs user code.
    pub fn add_guest(&self, spawner: &Spawner, node: InstanceId) {
        self.guests.nodes.borrow_mut().insert(node);
        for active in self.all().into_iter().filter(|active| active.owner() == Some(node)) {
            active.put_aside(active.snapshot(spawner));
        }
    }

    /// It gets its own state back in the next frame, if its level is still there then.
    pub fn remove_guest(&self, node: InstanceId) {
        if self.guests.nodes.borrow_mut().remove(&node) {
            self.guests.has_lost_one.set(true);
        }
    }

    /// Runs user code.
    pub(super) fn take_up_those_of_former_guests(&self, spawner: &Spawner) {
        if !self.guests.has_lost_one.take() {
            return;
        }
        for active in self.all() {
            if active.owner().is_some_and(|owner| !self.guests.has(owner)) {
                active.take_up_again(spawner);
            }
        }
    }
}
