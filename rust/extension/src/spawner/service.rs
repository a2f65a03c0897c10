//! Spending a frame's budget, one item at a time.

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::spawner::{Despawn, LifeId, RequestId};
use spawn_budget_core::{Backlog, Work};

use super::LifeData;
use super::spawning::Admission;
use crate::engine::{Stopwatch, ToCore, direct};
use crate::runtime::Runtime;

/// A live root is in the tree: its exit ends its life first.
fn locate(life: &LifeData) -> Option<Vec3> {
    direct::alive(&life.root)
        .map(|root| direct::node_3d::get_global_position(&root).to_core())
        .filter(|position| position.is_finite())
}

impl Runtime {
    pub fn scan_rings(&self) {
        self.population.borrow_mut().scan(locate);
    }

    pub fn enforce_ceiling(&self) {
        self.population.borrow_mut().enforce_ceiling(locate);
        self.announce_cancellations();
    }

    pub fn serve(&self, paused: bool) {
        // What a hook asks for waits for the next frame, so that a frame ends even with every ceiling lifted.
        let mut spawns_left = self.population.borrow().waiting();
        self.plan_prewarming();
        loop {
            let holds = paused || !self.spawning.enabled.get();
            let despawn = if holds { None } else { self.next_despawn() };
            let spawn = if holds || spawns_left == 0 { None } else { self.next_spawn() };
            let task = self.pool.next_task();
            let backlog = Backlog {
                despawn: despawn.map(|(_, cost)| cost),
                spawn: spawn.map(|(_, cost)| cost),
                upkeep: task.as_ref().map(|task| task.predicted_milliseconds()).or_else(|| self.predict_prewarming()),
                upkeep_is_urgent: self.pool.is_far_behind(),
            };
            let Some(work) = self.budget.borrow_mut().next(&backlog) else { break };
            spawns_left -= usize::from(work == Work::Spawn);
            let was_done = self.charged(|| match (work, despawn, spawn, task) {
                (Work::Despawn, Some((despawn, _)), ..) => self.despawn(despawn),
                (Work::Spawn, _, Some((request, _)), _) => self.spawn_waiting(request),
                (.., Some(task)) => self.pool.do_task(task),
                _ => self.prewarm_next(),
            });
            if was_done {
                self.budget.borrow_mut().count(work);
            }
        }
    }

    fn next_despawn(&self) -> Option<(Despawn, f64)> {
        let mut population = self.population.borrow_mut();
        let despawn = population.next_despawn(locate)?;
        let costs = &population.get_life(despawn.life)?.data.live.instance.scene.costs;
        Some((despawn, costs.despawn.predict() + costs.park.predict()))
    }

    fn next_spawn(&self) -> Option<(RequestId, f64)> {
        let mut population = self.population.borrow_mut();
        let request = population.next_to_spawn()?;
        let data = &population.get_request(request)?.data;
        Some((request, self.predict_spawn(&data.scene, &data.spawn_parent)))
    }

    fn despawn(&self, despawn: Despawn) -> bool {
        let Some(live) = self.live_by_id(despawn.life) else { return false };
        let (costs, stopwatch) = (&live.instance.scene.costs, Stopwatch::start());
        live.is_prepaid.set(true);
        self.end(&live, despawn.reason);
        costs.despawn.record(stopwatch);
        self.budget.borrow_mut().reserve(costs.park.predict());
        true
    }

    fn spawn_waiting(&self, request: RequestId) -> bool {
        if !self.point_still_holds(request) {
            return false;
        }
        let was_spawned = self.spawn(Admission::Waiting(request)).is_ok();
        if !was_spawned {
            self.cancel(request);
        }
        was_spawned
    }

    pub fn roots_of(&self, lives: &[LifeId]) -> Array<Gd<Node3D>> {
        lives.iter().filter_map(|life| self.live_by_id(*life)?.instance.root()).collect()
    }
}
