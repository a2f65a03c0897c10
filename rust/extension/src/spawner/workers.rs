//! Spawning and despawning, as budgeted work.

use std::cell::Cell;
use std::rc::Rc;

use spawn_budget_core::spawner::{Reason, RequestId};
use spawn_budget_core::{Need, Offer};

use super::spawning::Admission;
use super::{LifeData, LiveInstance, Spawner, Telegraph};
use crate::engine::Stopwatch;
use crate::scheduler::{Payer, Worker};

/// Members of crowds cost next to nothing, and do not count as despawns.
const MEMBERS_PER_ITEM: usize = 32;

struct Despawns<'a> {
    spawner: &'a Spawner,
    is_paused: bool,
}

impl Worker for Despawns<'_> {
    fn offer(&self) -> Option<Offer> {
        let mut population =
            (!self.is_paused && self.spawner.enabled.get()).then(|| self.spawner.population.borrow_mut())?;
        let despawn = population.next_despawn(LifeData::position)?;
        let Some(live) = population.get_life(despawn.life)?.data.live() else { return Some(Offer::costing(0.0)) };
        let costs = &live.instance.scene.costs;
        Some(population.limits.despawns.offer(costs.despawn.predict() + costs.predict_end()))
    }

    fn work(&self) -> Payer {
        let Self { spawner, .. } = self;
        for turn in 0..MEMBERS_PER_ITEM {
            let Some(despawn) = spawner.population.borrow_mut().next_despawn(LifeData::position) else { break };
            match spawner.life_by_id(despawn.life) {
                Some(live) if turn == 0 => return spawner.end_under_budget(&live, despawn.reason),
                Some(_) => break,
                None => spawner.end_lives(&[despawn.life], despawn.reason),
            }
        }
        Payer::default()
    }
}

struct Spawns<'a> {
    spawner: &'a Spawner,
    /// What a hook asks for waits for the next frame, so that a frame ends even with every ceiling lifted.
    left: Cell<usize>,
}

impl Spawns<'_> {
    fn next(&self) -> Option<(RequestId, Need)> {
        let Self { spawner, left } = self;
        (left.get() > 0 && spawner.enabled.get())
            .then(|| spawner.population.borrow_mut().next_to_spawn(&spawner.scheduler.budget.borrow()))?
    }
}

impl Worker for Spawns<'_> {
    fn offer(&self) -> Option<Offer> {
        let ((request, need), population) = (self.next()?, self.spawner.population.borrow());
        let data = &population.get_request(request)?.data;
        let milliseconds = if self.spawner.may_stage(data) || data.telegraph.as_ref().is_some_and(Telegraph::is_to_come)
        {
            0.0
        } else {
            self.spawner.predict_spawn(&data.scene, &data.spawn_parent)
        };
        Some(Offer { milliseconds, need })
    }

    fn work(&self) -> Payer {
        let (Self { spawner, left }, Some((request, need))) = (self, self.next()) else { return Payer::default() };
        left.update(|left| left - 1);
        let payer = spawner.take_turn(request);
        if need == Need::Overdue {
            spawner.overdue.update(|count| count + 1);
        }
        if spawner.point_still_holds(request)
            && !spawner.announce_spawn(request)
            && (need == Need::Overdue || !spawner.begin_arrival(request))
        {
            spawner.spawn_waiting(request);
        }
        payer
    }
}

impl Spawner {
    pub fn end_under_budget(&self, live: &Rc<LiveInstance>, reason: Reason) -> Payer {
        let (costs, stopwatch) = (&live.instance.scene.costs, Stopwatch::start());
        live.is_prepaid.set(true);
        self.end(live, reason);
        costs.despawn.record(stopwatch);
        self.scheduler.budget.borrow_mut().reserve(costs.predict_end());
        self.population.borrow_mut().limits.despawns.used += 1;
        Payer { account: Some(live.instance.scene.account.clone()), group: live.group.id }
    }

    pub(super) fn spawn_waiting(&self, request: RequestId) {
        if self.add_member(request) {
            return;
        }
        match self.spawn(Admission::Waiting(request)) {
            Ok(_) => self.population.borrow_mut().limits.spawns.used += 1,
            Err(_) => drop(self.cancel(request)),
        }
    }

    /// Notes that the request's group has been served.
    pub(super) fn take_turn(&self, request: RequestId) -> Payer {
        let mut population = self.population.borrow_mut();
        population.note_turn(request, &self.scheduler.budget.borrow());
        population.get_request(request).map(|request| request.data.payer()).unwrap_or_default()
    }

    pub fn scan_rings(&self) {
        self.population.borrow_mut().scan(LifeData::position);
    }

    /// After the ceiling was lowered, and as the viewers move.
    pub fn reorder(&self) {
        self.population.borrow_mut().enforce_ceiling(LifeData::position);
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
