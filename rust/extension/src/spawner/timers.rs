//! `release_after`.

use godot::prelude::*;

use super::Spawner;
use crate::engine::messages;

impl Spawner {
    pub fn release_after(&self, node: InstanceId, seconds: f64) {
        if seconds.is_nan() {
            messages::warn("SpawnBudget.release_after: seconds must be a number, so the node stays.".into());
        } else if seconds == f64::INFINITY {
            self.timers.borrow_mut().cancel(node);
        } else if self.is_alive(node) {
            self.timers.borrow_mut().set(node, self.population.borrow().now() + seconds);
        }
    }

    /// Moves game time on, and releases those that are due.
    pub fn advance(&self, seconds: f64) {
        self.population.borrow_mut().advance(seconds);
        self.pool.now.set(self.population.borrow().now());
        let due = self.timers.borrow_mut().take_due(self.population.borrow().now());
        due.into_iter().for_each(|node| self.release_or_free(node));
    }
}
