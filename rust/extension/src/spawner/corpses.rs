//! Death apart from removal: a corpse counts no more, and runs on until it is released or left behind.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{DespawnRing, Reason};
use spawn_budget_core::{Offer, Place};

use super::{LiveInstance, Spawner};
use crate::engine::{StateCell, name};
use crate::scheduler::{Payer, Worker};

const LOOKS_PER_FRAME: usize = 32;

#[derive(Default)]
pub(super) struct Corpses {
    /// One that has gone is dropped when met.
    all: StateCell<Vec<(Rc<LiveInstance>, DespawnRing)>>,
    cursor: Cell<usize>,
    /// They are removed under the budget.
    unwanted: StateCell<Vec<Rc<LiveInstance>>>,
}

struct Burials<'a> {
    spawner: &'a Spawner,
    is_paused: bool,
}

impl Worker for Burials<'_> {
    fn offer(&self) -> Option<Offer> {
        let unwanted = self.spawner.corpses.unwanted.borrow();
        let corpse = unwanted.last().filter(|_| !self.is_paused && self.spawner.enabled.get())?;
        Some(self.spawner.population.borrow().limits.despawns.offer(corpse.instance.scene.costs.predict_end()))
    }

    fn work(&self) -> Payer {
        let corpse = self.spawner.corpses.unwanted.borrow_mut().pop();
        let Some(corpse) = corpse.filter(|it| it.is_corpse.get()) else { return Payer::default() };
        self.spawner.end_under_budget(&corpse, Reason::Cleared)
    }
}

impl Spawner {
    /// False for anything but a live instance.
    pub fn mark_dead(&self, live: &Rc<LiveInstance>) -> bool {
        if live.end.get().is_some() || live.postponed_end.get().is_some() {
            return false;
        }
        live.is_corpse.set(true);
        if live.is_being_born.get() {
            live.postponed_end.set(Some(Reason::Released));
            return true;
        }
        let ring = self.population.borrow().ring_after_death(live.id.get(), live.observer().is_some());
        self.corpses.all.borrow_mut().push((live.clone(), ring));
        self.record_end(live, Reason::Released);
        if self.may_announce() {
            self.announce(live)
        } else {
            self.visit_at_end_of_frame(live)
        }
        true
    }

    /// For an instance that did not come from this entry, and is now counted as one of its.
    pub fn listen_for_death(&self, live: &LiveInstance, entry: &Resource) {
        let signal: StringName = entry.get(name!(c"death_signal_name")).try_to_relaxed().unwrap_or_default();
        if let Some(mut root) = live.instance.root().filter(|root| root.has_signal(&signal)) {
            let listener = self.callbacks.death_listener(live.id.get());
            root.connect(&signal, &listener);
            live.death_listener.set(Some((signal, listener)));
        }
    }

    pub fn corpses_where(&self, wanted: impl Fn(&LiveInstance) -> bool) -> Vec<Rc<LiveInstance>> {
        let all = self.corpses.all.borrow();
        all.iter().map(|(corpse, _)| corpse).filter(|it| it.is_corpse.get() && wanted(it)).cloned().collect()
    }

    /// Under the budget.
    pub fn remove_corpses(&self, corpses: Vec<Rc<LiveInstance>>) {
        self.corpses.unwanted.borrow_mut().extend(corpses);
    }

    /// Looks at the next few corpses.
    pub fn burial_worker(&self, is_paused: bool) -> impl Worker {
        let Corpses { all, cursor, unwanted } = &self.corpses;
        // Dropped after the borrows: the last reference to a scene may be among them.
        let mut gone = Vec::new();
        let (mut all, population) = (all.borrow_mut(), self.population.borrow());
        for _ in 0..LOOKS_PER_FRAME.min(all.len()) {
            cursor.update(|cursor| (cursor + 1) % all.len().max(1));
            let Some((corpse, ring)) = all.get(cursor.get()) else { break };
            let place = corpse.instance.position().map(|position| Place { world: corpse.spawn_parent.world, position });
            if !corpse.is_corpse.get() {
                gone.push(all.swap_remove(cursor.get()));
            } else if !is_paused && place.is_some_and(|place| population.is_beyond_ring(place, *ring, None)) {
                unwanted.borrow_mut().push(all.swap_remove(cursor.get()).0);
            }
        }
        Burials { spawner: self, is_paused }
    }
}
