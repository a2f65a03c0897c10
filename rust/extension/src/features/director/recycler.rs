//! Bringing back instances that have fallen behind, where nobody sees them go or come.

use std::cell::Cell;

use godot::prelude::*;
use rand::{Rng, SeedableRng};
use spawn_budget_core::director::Role;
use spawn_budget_core::lives::{DespawnRing, LifeId, Reason};
use spawn_budget_core::sources::{SourceId, VIEW_MARGIN};
use spawn_budget_core::{Need, Place, Random};

use super::state::{DirectorState, Setup, is_viewer_within};
use crate::engine::{StateCell, Stopwatch, name};
use crate::scheduler::{CostMeter, Payer};
use crate::spawner::Spawner;

/// Instances are looked at in turn, this many in a frame.
const SCANS_PER_FRAME: usize = 64;
const MOST_FRAMES_PER_LAP: usize = 120;
/// Up to four times as many in a horde of several times this size.
const MOST_STRAGGLERS: usize = 16;
const HORDE: usize = 4096;

#[derive(Clone, Copy)]
pub struct Recycling {
    pub distance: f32,
    pub respawns: bool,
}

#[derive(Clone, Copy)]
struct Straggler {
    life: LifeId,
    /// Found in the physics tick, and used in the frame's own, when the cameras have moved.
    destination: Option<(SourceId, Place)>,
}

#[derive(Default)]
pub(super) struct Recycler {
    stragglers: StateCell<Vec<Straggler>>,
    scan_cursor: Cell<usize>,
    meter: CostMeter,
}

impl DirectorState {
    pub(super) fn recycle(&self, spawner: &Spawner, setup: &Setup) {
        let mut stragglers = self.recycler.stragglers.take();
        // With every source out of range too, there is nowhere better to be.
        let is_on = |it: &Recycling| {
            spawner.lives.is_enabled.get()
                && (ring_around_the_screen(spawner, setup).is_some() || is_viewer_within(spawner, setup, it.distance))
        };
        let Some(recycling) =
            recycling_of(spawner, setup).filter(is_on).filter(|_| self.encounter.borrow().is_running())
        else {
            return;
        };
        self.scan(spawner, recycling, &mut stragglers);
        let mut is_first = true;
        stragglers.retain_mut(|straggler| {
            if !is_straggling(spawner, straggler.life, recycling) {
                return false;
            }
            let counts = !spawner.lives.is_member(straggler.life);
            let is_ready = recycling.respawns || straggler.destination.is_some();
            let offer = spawner.population.borrow().limits.despawns.offer(self.recycler.meter.predict());
            // The first of a frame need not fit, so that none starves.
            if !is_ready
                || (counts && offer.need == Need::Held)
                || !(std::mem::take(&mut is_first) || spawner.scheduler.budget.borrow().fits(offer.milliseconds))
            {
                return true;
            }
            let stopwatch = Stopwatch::start();
            let is_done = spawner.scheduler.charged(Payer::default(), || match straggler.destination.take() {
                Some((source, place)) if !recycling.respawns => self.relocate(spawner, straggler.life, source, place),
                _ => (spawner.lives.end_all(&[straggler.life], Reason::Recycled), true).1,
            });
            if is_done {
                self.recycler.meter.record(stopwatch);
                spawner.population.borrow_mut().limits.despawns.used += usize::from(counts);
            }
            !is_done
        });
        self.recycler.stragglers.replace(stragglers);
    }

    pub(super) fn find_points_for_stragglers(&self, spawner: &Spawner) {
        let stragglers = self.recycler.stragglers.borrow().clone();
        let Some(mut setup) = (!stragglers.is_empty()).then(|| self.setup()).flatten() else { return };
        let Some(recycling) = recycling_of(spawner, &setup).filter(|it| !it.respawns) else { return };
        setup
            .sources
            .retain(|id| spawner.population.borrow().get_source(*id).is_some_and(|source| source.rules.enabled));
        let ring = DespawnRing::Metres(recycling.distance / spawner.population.borrow().limits.ring_scale as f32);
        for straggler in stragglers.iter().filter(|straggler| straggler.destination.is_none()) {
            // As for a replacement, the sequence of the spawns is left alone.
            let turn = self.replacements.replace(self.replacements.get().wrapping_add(1));
            let Some(&source) = setup.sources.get(turn % setup.sources.len().max(1)) else { return };
            let cost = spawner.sources.predict_attempt(source);
            if !spawner.scheduler.budget.borrow_mut().admits_early(cost, true) {
                return;
            }
            let mut random =
                Random::seed_from_u64(self.encounter.borrow().random.clone().next_u64().wrapping_add(turn as u64));
            let drawn =
                spawner.scheduler.charged(Payer::default(), || spawner.sources.draw_point(source, ring, &mut random));
            for known in self.recycler.stragglers.borrow_mut().iter_mut().filter(|known| known.life == straggler.life) {
                known.destination = drawn.as_ref().ok().map(|drawn| (source, drawn.place));
            }
        }
    }

    pub fn forget_points(&self) {
        self.recycler.stragglers.take();
    }

    fn scan(&self, spawner: &Spawner, recycling: Recycling, stragglers: &mut Vec<Straggler>) {
        let lives = self.lives.borrow();
        for _ in 0..SCANS_PER_FRAME.max(lives.len() / MOST_FRAMES_PER_LAP).min(lives.len()) {
            if stragglers.len() >= MOST_STRAGGLERS * (1 + lives.len() / HORDE).min(4) {
                return;
            }
            self.recycler.scan_cursor.update(|cursor| (cursor + 1) % lives.len());
            let Some((&life, &role)) = lives.get_index(self.recycler.scan_cursor.get()) else { return };
            // What cannot be brought back is not taken away.
            let is_new = || stragglers.iter().all(|known| known.life != life);
            if !(recycling.respawns && role == Role::Guest(None)) && is_straggling(spawner, life, recycling) && is_new()
            {
                stragglers.push(Straggler { life, destination: None });
            }
        }
    }

    fn relocate(&self, spawner: &Spawner, life: LifeId, source: SourceId, place: Place) -> bool {
        let is_same_world =
            spawner.population.borrow().get_life(life).is_some_and(|life| life.place.world == place.world);
        if !is_same_world || !spawner.sources.keeps_away_from_viewers(source, DespawnRing::Never, place) {
            return false;
        }
        spawner.lives.relocate(life, place.position);
        if let Some(root) = spawner.lives.root(life) {
            self.emit(name!(c"relocated"), &[root.to_variant()]);
        }
        true
    }
}

fn is_straggling(spawner: &Spawner, life: LifeId, recycling: Recycling) -> bool {
    let population = spawner.population.borrow();
    let Some((life, position)) = population.get_life(life).and_then(|it| Some((it, it.data.position()?))) else {
        return false;
    };
    let place = Place { position, ..life.place };
    population.viewers.distance(place).is_some_and(|distance| distance > recycling.distance)
        && !population.viewers.sees(place, VIEW_MARGIN)
}

/// A new instance beside the screen is no straggler, at any zoom.
fn recycling_of(spawner: &Spawner, setup: &Setup) -> Option<Recycling> {
    let least = ring_around_the_screen(spawner, setup).unwrap_or(0.0);
    setup.recycling.map(|it| Recycling { distance: it.distance.max(least), ..it })
}

fn ring_around_the_screen(spawner: &Spawner, setup: &Setup) -> Option<f32> {
    let population = spawner.population.borrow();
    let ring = |id: &SourceId| {
        population
            .get_source(*id)?
            .rules
            .ring_around_the_screen(population.viewers.of(population.source_place(*id)?.world)?)
    };
    setup.sources.iter().filter_map(ring).reduce(f32::max)
}
