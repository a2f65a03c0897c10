//! Spawning the queue, as budgeted work.

use std::cell::Cell;

use spawn_budget_core::requests::RequestId;
use spawn_budget_core::{Need, Offer};

use super::Spawning;
use crate::scheduler::{Payer, Worker};

struct QueueSpawner<'a, Check> {
    spawning: &'a Spawning,
    point_still_holds: Check,
    /// What a hook asks for waits for the next frame, so that a frame ends even with every ceiling lifted.
    turns_left: Cell<usize>,
}

impl<Check> QueueSpawner<'_, Check> {
    fn next(&self) -> Option<(RequestId, Need)> {
        let Spawning { lives, population, scheduler, .. } = self.spawning;
        if self.turns_left.get() == 0 || !lives.is_enabled.get() {
            return None;
        }
        population.borrow_mut().next_to_spawn(&scheduler.budget.borrow())
    }
}

impl<Check: Fn(RequestId) -> bool> Worker for QueueSpawner<'_, Check> {
    fn offer(&self) -> Option<Offer> {
        let (request, need) = self.next()?;
        let population = self.spawning.population.borrow();
        let data = &population.get_request(request)?.data;
        let only_begins = self.spawning.may_stage(data) || data.telegraph.as_ref().is_some_and(|it| !it.is_announced);
        let milliseconds = if only_begins { 0.0 } else { self.spawning.predict_spawn(&data.scene, &data.parent) };
        Some(Offer { milliseconds, need })
    }

    fn work(&self) -> Payer {
        let Some((request, need)) = self.next() else { return Payer::default() };
        let spawning = self.spawning;
        self.turns_left.update(|left| left - 1);
        let payer = spawning.requests.take_turn(request);
        let is_overdue = need == Need::Overdue;
        if is_overdue {
            spawning.overdue.update(|count| count + 1);
        }
        if !(self.point_still_holds)(request) || spawning.announce_spawn(request) {
            return payer;
        }
        if is_overdue || !spawning.begin_arrival(request) {
            spawning.spawn_waiting(request);
        }
        payer
    }
}

impl Spawning {
    /// `point_still_holds` is asked just before each spawn, and takes back a request for which it says no.
    pub fn worker(&self, is_paused: bool, point_still_holds: impl Fn(RequestId) -> bool) -> impl Worker {
        let turns = if is_paused { 0 } else { self.population.borrow().waiting() };
        QueueSpawner { spawning: self, point_still_holds, turns_left: Cell::new(turns) }
    }
}
