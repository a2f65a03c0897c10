//! `release_after`.

use godot::prelude::*;
use spawn_budget_core::spawner::LifeId;

use super::Spawner;
use crate::engine::messages;

impl Spawner {
    pub fn release_after(&self, node: InstanceId, seconds: f64) {
        if seconds.is_nan() {
            messages::warn("SpawnBudget.release_after: seconds must be a number, so the node stays.".into());
        } else if seconds == f64::INFINITY {
            self.timers.borrow_mut().cancel(node);
            self.timed_parts.borrow_mut().remove(&node);
        } else if self.is_present(node) {
            self.timers.borrow_mut().set(node, self.population.borrow().now() + seconds);
            self.timed_parts.borrow_mut().remove(&node);
            let life = self.life_above(node);
            self.timed_parts.borrow_mut().extend(life.map(|life| (node, life)));
        }
    }

    /// Moves game time on, and releases those that are due.
    pub fn advance(&self, seconds: f64) {
        self.population.borrow_mut().advance(seconds);
        self.pool.now.set(self.population.borrow().now());
        let due = self.timers.borrow_mut().take_due(self.population.borrow().now());
        for node in due {
            let (then, now) = (self.timed_parts.borrow_mut().remove(&node), self.life_above(node));
            let is_in_a_later_life = then.zip(now).is_some_and(|(then, now)| then.0 == now.0 && then.1 != now.1);
            (!is_in_a_later_life).then(|| self.release_or_free(node));
        }
    }

    fn life_above(&self, node: InstanceId) -> Option<(InstanceId, LifeId)> {
        let node = self.stay_of(node).is_none().then(|| Gd::<Node>::try_from_instance_id(node).ok())??;
        self.stay_around(node)
    }
}
