//! Spawning and despawning, as budgeted work.

use std::cell::Cell;

use glam::Vec3;
use spawn_budget_core::Offer;

use super::spawning::Admission;
use super::{LifeData, Spawner};
use crate::engine::Stopwatch;
use crate::scheduler::Worker;

fn locate(life: &LifeData) -> Option<Vec3> {
    life.root.position().filter(|position| position.is_finite())
}

struct Despawns<'a> {
    spawner: &'a Spawner,
    is_paused: bool,
}

impl Worker for Despawns<'_> {
    fn offer(&self) -> Option<Offer> {
        let mut population =
            (!self.is_paused && self.spawner.enabled.get()).then(|| self.spawner.population.borrow_mut())?;
        let despawn = population.next_despawn(locate)?;
        let costs = &population.get_life(despawn.life)?.data.live.instance.scene.costs;
        Some(population.limits.despawns.offer(costs.despawn.predict() + costs.park.predict()))
    }

    fn work(&self) {
        let Self { spawner, .. } = self;
        let Some(despawn) = spawner.population.borrow_mut().next_despawn(locate) else { return };
        let Some(live) = spawner.life_by_id(despawn.life) else { return };
        let (costs, stopwatch) = (&live.instance.scene.costs, Stopwatch::start());
        live.is_prepaid.set(true);
        spawner.end(&live, despawn.reason);
        costs.despawn.record(stopwatch);
        spawner.scheduler.budget.borrow_mut().reserve(costs.park.predict());
        spawner.population.borrow_mut().limits.despawns.used += 1;
    }
}

struct Spawns<'a> {
    spawner: &'a Spawner,
    /// What a hook asks for waits for the next frame, so that a frame ends even with every ceiling lifted.
    left: Cell<usize>,
}

impl Worker for Spawns<'_> {
    fn offer(&self) -> Option<Offer> {
        let mut population =
            (self.left.get() > 0 && self.spawner.enabled.get()).then(|| self.spawner.population.borrow_mut())?;
        let request = population.next_to_spawn()?;
        let data = &population.get_request(request)?.data;
        Some(population.limits.spawns.offer(self.spawner.predict_spawn(&data.scene, &data.spawn_parent)))
    }

    fn work(&self) {
        let Self { spawner, left } = self;
        left.update(|left| left - 1);
        let next = spawner.population.borrow_mut().next_to_spawn();
        let Some(request) = next.filter(|request| spawner.point_still_holds(*request)) else { return };
        match spawner.spawn(Admission::Waiting(request)) {
            Ok(_) => spawner.population.borrow_mut().limits.spawns.used += 1,
            Err(_) => drop(spawner.cancel(request)),
        }
    }
}

impl Spawner {
    pub fn scan_rings(&self) {
        self.population.borrow_mut().scan(locate);
    }

    /// After the ceiling was lowered, and as the viewers move.
    pub fn reorder(&self) {
        self.population.borrow_mut().enforce_ceiling(locate);
        self.announce_cancellations();
        self.population.borrow_mut().rescore_if_due();
    }

    pub fn despawn_worker(&self, is_paused: bool) -> impl Worker {
        Despawns { spawner: self, is_paused }
    }

    pub fn spawn_worker(&self, is_paused: bool) -> impl Worker {
        Spawns { spawner: self, left: Cell::new(if is_paused { 0 } else { self.population.borrow().waiting() }) }
    }

    /// `None` leaves that ceiling alone.
    pub fn set_ceilings(&self, spawns: Option<usize>, despawns: Option<usize>, milliseconds: Option<f64>) {
        let (limits, budget) = (&mut self.population.borrow_mut().limits, &mut self.scheduler.budget.borrow_mut());
        limits.spawns.most = spawns.unwrap_or(limits.spawns.most);
        limits.despawns.most = despawns.unwrap_or(limits.despawns.most);
        budget.max_milliseconds = milliseconds.unwrap_or(budget.max_milliseconds);
    }
}
