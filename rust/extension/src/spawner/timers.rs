//! `release_after`.

use std::cell::{Cell, RefCell};

use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::messages;
use crate::runtime::Runtime;

#[derive(Default)]
pub(super) struct Timers {
    /// The game time at which each node is due.
    due: RefCell<FxHashMap<InstanceId, f64>>,
    /// No node is due before this.
    earliest: Cell<f64>,
}

impl Timers {
    pub fn cancel(&self, node: InstanceId) {
        self.due.borrow_mut().remove(&node);
    }
}

impl Runtime {
    pub fn release_after(&self, node: InstanceId, seconds: f64) {
        if seconds.is_nan() {
            return messages::warn("SpawnBudget.release_after: seconds must be a number, so the node stays.".into());
        }
        let timers = &self.spawning.timers;
        if seconds == f64::INFINITY {
            timers.cancel(node);
        } else if self.is_alive(node) {
            let due = self.population.borrow().now() + seconds;
            timers.due.borrow_mut().insert(node, due);
            timers.earliest.update(|earliest| earliest.min(due));
        }
    }

    pub fn release_those_due(&self) {
        // Frame times add up with rounding errors, which must not cost a whole frame.
        let (timers, now) = (&self.spawning.timers, self.population.borrow().now() + 1e-6);
        if now < timers.earliest.get() {
            return;
        }
        let mut due: Vec<_> = timers.due.borrow_mut().extract_if(|_, due| *due <= now).collect();
        timers.earliest.set(timers.due.borrow().values().copied().fold(f64::INFINITY, f64::min));
        due.sort_unstable_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        due.into_iter().for_each(|(node, _)| self.release_or_free(node));
    }
}
