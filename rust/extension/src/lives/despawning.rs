//! Ending lives as budgeted work.

use spawn_budget_core::Offer;
use spawn_budget_core::lives::{Despawn, LifeId, Reason};

use super::{LifeData, Lives};
use crate::engine::Stopwatch;
use crate::scheduler::{Payer, Worker};

/// Members of crowds cost next to nothing, and do not count as despawns.
const MEMBERS_PER_ITEM: usize = 32;

struct Despawner<'a> {
    lives: &'a Lives,
    is_paused: bool,
}

impl Despawner<'_> {
    fn next(&self) -> Option<Despawn> {
        self.lives.population.borrow_mut().next_despawn(LifeData::position)
    }
}

impl Worker for Despawner<'_> {
    fn offer(&self) -> Option<Offer> {
        if self.is_paused || !self.lives.is_enabled.get() {
            return None;
        }
        let Some(instance) = self.lives.instance(self.next()?.life) else { return Some(Offer::costing(0.0)) };
        let costs = &instance.scene.costs;
        Some(self.lives.population.borrow().limits.despawns.offer(costs.despawn.predict() + costs.predict_end()))
    }

    /// One instance, or a run of members.
    fn work(&self) -> Payer {
        for turn in 0..MEMBERS_PER_ITEM {
            let Some(Despawn { life, reason }) = self.next() else { break };
            if self.lives.is_member(life) {
                self.lives.end(life, reason);
            } else if turn == 0 {
                return self.lives.end_under_budget(life, reason);
            } else {
                break;
            }
        }
        Payer::default()
    }
}

impl Lives {
    /// Ends an instance as one of the frame's despawns, and sets time aside for parking it.
    pub fn end_under_budget(&self, life: LifeId, reason: Reason) -> Payer {
        let Some((scene, group)) = self.read_instance(life, |it| (it.instance.scene.clone(), it.group.id)) else {
            return Payer::default();
        };
        let stopwatch = Stopwatch::start();
        self.end(life, reason);
        self.note_parking_is_prepaid(life);
        scene.costs.despawn.record(stopwatch);
        self.scheduler.budget.borrow_mut().reserve(scene.costs.predict_end());
        self.population.borrow_mut().limits.despawns.used += 1;
        Payer { account: Some(scene.account.clone()), group }
    }

    /// Checks the next window of lives against their despawn rings.
    pub fn scan_rings(&self) {
        self.population.borrow_mut().scan(LifeData::position);
    }

    pub fn despawn_worker(&self, is_paused: bool) -> impl Worker {
        Despawner { lives: self, is_paused }
    }
}
