//! `release_after`.

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::Timers;
use spawn_budget_core::lives::LifeId;

use super::Lives;
use crate::engine::{StateCell, direct, messages};

#[derive(Default)]
pub(super) struct ReleaseTimers {
    due: StateCell<Timers<InstanceId>>,
    /// For the timers of nodes below an instance's root: that root, and its life when the timer was set.
    set_in: StateCell<FxHashMap<InstanceId, (InstanceId, LifeId)>>,
}

impl ReleaseTimers {
    pub fn due_time(&self, node: InstanceId) -> Option<f64> {
        self.due.borrow().due_time(node)
    }

    pub fn cancel(&self, node: InstanceId) {
        self.due.borrow_mut().cancel(node);
        self.set_in.borrow_mut().remove(&node);
    }
}

impl Lives {
    pub fn release_after(&self, node: InstanceId, seconds: f64) {
        if seconds.is_nan() {
            messages::warn("SpawnBudget.release_after: seconds must be a number, so the node stays.".into());
        } else if seconds == f64::INFINITY {
            self.timers.cancel(node);
        } else if self.is_present(node) {
            self.timers.cancel(node);
            self.timers.due.borrow_mut().set(node, self.population.borrow().now() + seconds);
            if let Some(life) = self.life_above(node) {
                self.timers.set_in.borrow_mut().insert(node, life);
            }
        }
    }

    /// Moves game time on, and releases those that are due.
    pub fn advance_time(&self, seconds: f64) {
        self.population.borrow_mut().advance(seconds);
        let now = self.population.borrow().now();
        self.pool.now.set(now);
        let due = self.timers.due.borrow_mut().take_due(now);
        for node in due {
            let set_in = self.timers.set_in.borrow_mut().remove(&node);
            let is_in_a_later_life = match (set_in, self.life_above(node)) {
                (Some((root_then, life_then)), Some((root, life))) => root == root_then && life != life_then,
                _ => false,
            };
            if !is_in_a_later_life {
                self.release_or_free(node);
            }
        }
    }

    /// `None` for a root, whose timer is cancelled with its life.
    fn life_above(&self, node: InstanceId) -> Option<(InstanceId, LifeId)> {
        self.life_around(direct::from_id(node)?).filter(|(root, _)| *root != node)
    }
}
