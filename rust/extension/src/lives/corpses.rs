//! Death apart from removal: a corpse counts no more, and runs on until it is released or left behind.

use std::cell::Cell;

use godot::prelude::*;
use spawn_budget_core::lives::{DespawnRing, End, LifeId, LifeState, Reason};
use spawn_budget_core::{Offer, OwnerIndex, Place};

use super::{CorpseRing, Lives, death_listener};
use crate::engine::{StateCell, name};
use crate::scheduler::{Payer, Worker};

const LOOKS_PER_FRAME: usize = 32;

#[derive(Default)]
pub(super) struct Corpses {
    /// Each with its despawn ring. One that has gone is dropped when met.
    all: StateCell<Vec<(LifeId, DespawnRing)>>,
    cursor: Cell<usize>,
    by_owner: StateCell<OwnerIndex<InstanceId, LifeId>>,
    /// They are removed under the budget.
    unwanted: StateCell<Vec<LifeId>>,
}

struct CorpseRemover<'a> {
    lives: &'a Lives,
    is_paused: bool,
}

impl Worker for CorpseRemover<'_> {
    fn offer(&self) -> Option<Offer> {
        if self.is_paused || !self.lives.is_enabled.get() {
            return None;
        }
        let corpse = *self.lives.corpses.unwanted.borrow().last()?;
        let cost = self.lives.read_instance(corpse, |it| it.instance.scene.costs.predict_end()).unwrap_or(0.0);
        Some(self.lives.population.borrow().limits.despawns.offer(cost))
    }

    fn work(&self) -> Payer {
        let corpse = self.lives.corpses.unwanted.borrow_mut().pop();
        match corpse {
            Some(corpse) if self.lives.is_corpse(corpse) => self.lives.end_under_budget(corpse, Reason::Cleared),
            _ => Payer::default(),
        }
    }
}

impl Lives {
    /// False for anything but a live instance.
    pub fn mark_dead(&self, life: LifeId) -> bool {
        !self.is_member(life) && self.end_as(life, End::Death)
    }

    /// The listener that makes the instance a corpse, for the caller to connect to this signal of its root. It is
    /// disconnected when the life ends.
    pub fn new_death_listener(&self, life: LifeId, signal: StringName) -> (StringName, Callable) {
        let listener = (signal, death_listener(life));
        self.edit_instance(life, |it| it.death_listener = Some(listener.clone()));
        listener
    }

    /// For an instance that did not come from this entry, and is now counted as one of its.
    pub fn listen_for_death(&self, life: LifeId, entry: &Resource) {
        let signal: StringName = entry.get(name!(c"death_signal_name")).try_to_relaxed().unwrap_or_default();
        if let Some(mut root) = self.root(life).filter(|root| root.has_signal(&signal)) {
            let (signal, listener) = self.new_death_listener(life, signal);
            root.connect(&signal, &listener);
        }
    }

    /// Those whose source or observer is that node.
    pub fn corpses_of(&self, node: Option<InstanceId>) -> Vec<LifeId> {
        let Some(node) = node else { return Vec::new() };
        let is_still_its = |life| {
            let population = self.population.borrow();
            population.row(life).is_some_and(|row| row.data.owners().any(|owner| owner == node))
        };
        self.corpses.by_owner.borrow_mut().of(node, |life| self.is_corpse(life) && is_still_its(life))
    }

    /// Under the budget.
    pub fn remove_corpses(&self, corpses: Vec<LifeId>) {
        self.corpses.unwanted.borrow_mut().extend(corpses);
    }

    /// Checks the next few corpses against their despawn rings.
    pub fn scan_corpses(&self, is_paused: bool) {
        let Corpses { all, cursor, unwanted, .. } = &self.corpses;
        let mut all = all.borrow_mut();
        for _ in 0..LOOKS_PER_FRAME.min(all.len()) {
            cursor.update(|cursor| (cursor + 1) % all.len().max(1));
            let Some(&(corpse, ring)) = all.get(cursor.get()) else { break };
            if !self.is_corpse(corpse) {
                all.swap_remove(cursor.get());
            } else if !is_paused && self.is_beyond(corpse, ring) {
                all.swap_remove(cursor.get());
                unwanted.borrow_mut().push(corpse);
            }
        }
    }

    pub fn corpse_worker(&self, is_paused: bool) -> impl Worker {
        CorpseRemover { lives: self, is_paused }
    }

    /// Call it while the life still counts, and so still has its own ring.
    pub(super) fn add_corpse(&self, life: LifeId) {
        let follower = self.known_follower(life);
        let population = self.population.borrow();
        let was_observed = population.row(life).is_some_and(|row| row.data.observer_node().is_some());
        let ring = match follower.map_or(CorpseRing::Usual, |follower| follower.corpse_ring()) {
            CorpseRing::Usual => population.ring_after_death(life, was_observed),
            CorpseRing::OfSource => population.ring_of_source(life),
            CorpseRing::Never => DespawnRing::Never,
        };
        self.corpses.all.borrow_mut().push((life, ring));
        for owner in population.row(life).iter().flat_map(|row| row.data.owners()) {
            self.corpses.by_owner.borrow_mut().add(owner, life, |other| other == life || self.is_corpse(other));
        }
    }

    fn is_corpse(&self, life: LifeId) -> bool {
        self.state(life) == Some(LifeState::Corpse)
    }

    fn is_beyond(&self, corpse: LifeId, ring: DespawnRing) -> bool {
        let place =
            self.read_instance(corpse, |it| Some(Place { world: it.parent.world, position: it.instance.position()? }));
        place.flatten().is_some_and(|place| self.population.borrow().is_beyond_ring(place, ring, None))
    }
}
