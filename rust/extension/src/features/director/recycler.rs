//! Bringing back stragglers, which are instances that have fallen behind, where nobody sees them go or come.

use std::cell::Cell;

use godot::prelude::*;
use spawn_budget_core::lives::{DespawnRing, LifeId, Reason};
use spawn_budget_core::sources::{SourceId, VIEW_MARGIN};
use spawn_budget_core::{Need, Place};

use super::state::{DirectorState, Setup, is_viewer_within};
use crate::engine::{StateCell, Stopwatch, name};
use crate::scheduler::{CostMeter, Payer};
use crate::spawner::Spawner;

/// Instances are checked in turn, this many in a frame, and more if a round of all would take longer than this.
const CHECKS_PER_FRAME: usize = 64;
const MOST_FRAMES_PER_ROUND: usize = 120;
/// It keeps track of this many at a time, and as many again for each `INSTANCES_PER_EXTRA_SHARE` that are alive.
const STRAGGLERS_PER_SHARE: usize = 16;
const INSTANCES_PER_EXTRA_SHARE: usize = 4096;
const MOST_SHARES: usize = 4;

#[derive(Clone, Copy)]
pub struct Recycling {
    pub distance: f32,
    /// A straggler is replaced, and not moved.
    pub respawns: bool,
}

#[derive(Clone, Copy)]
struct Straggler {
    life: LifeId,
    /// Found in the physics tick, and used in the process tick, when the cameras have moved.
    destination: Option<(SourceId, Place)>,
}

#[derive(Default)]
pub(super) struct Recycler {
    stragglers: StateCell<Vec<Straggler>>,
    /// The place among the director's lives that `find_stragglers` has come to.
    cursor: Cell<usize>,
    meter: CostMeter,
}

impl DirectorState {
    /// Runs user code.
    pub(super) fn recycle(&self, spawner: &Spawner, setup: &Setup) {
        let mut stragglers = self.recycler.stragglers.take();
        let Some(recycling) = recycling_of(spawner, setup) else { return };
        if !spawner.lives.is_enabled.get() || !self.encounter.borrow().is_running() {
            return;
        }
        // With every source out of range too, there is nowhere better to be.
        if ring_around_the_screen(spawner, setup).is_none() && !is_viewer_within(spawner, setup, recycling.distance) {
            return;
        }
        self.find_stragglers(spawner, recycling, &mut stragglers);
        let mut is_first = true;
        let mut index = 0;
        while let Some(straggler) = stragglers.get_mut(index) {
            let is_settled = !is_straggling(spawner, straggler.life, recycling)
                || self.try_to_bring_back(spawner, straggler, recycling, &mut is_first);
            if is_settled {
                stragglers.remove(index);
            } else {
                index += 1;
            }
        }
        self.recycler.stragglers.replace(stragglers);
    }

    /// False if it has to wait, for a point or for the budget. Runs user code.
    fn try_to_bring_back(
        &self,
        spawner: &Spawner,
        straggler: &mut Straggler,
        recycling: Recycling,
        is_first: &mut bool,
    ) -> bool {
        if !recycling.respawns && straggler.destination.is_none() {
            return false;
        }
        let counts_as_a_despawn = !spawner.lives.is_member(straggler.life);
        let offer = spawner.population.borrow().limits.despawns.offer(self.recycler.meter.predict());
        if counts_as_a_despawn && offer.need == Need::Held {
            return false;
        }
        // The first of a frame need not fit, so that none starves.
        if !*is_first && !spawner.scheduler.budget.borrow().fits(offer.milliseconds) {
            return false;
        }
        *is_first = false;
        let stopwatch = Stopwatch::start();
        let is_done = spawner.scheduler.charged(Payer::default(), || match straggler.destination.take() {
            Some((source, place)) if !recycling.respawns => self.relocate(spawner, straggler.life, source, place),
            _ => {
                spawner.lives.end_all(&[straggler.life], Reason::Recycled);
                true
            }
        });
        if is_done {
            self.recycler.meter.record(stopwatch);
            if counts_as_a_despawn {
                spawner.population.borrow_mut().limits.despawns.used += 1;
            }
        }
        is_done
    }

    /// For the physics tick, where rays may be cast. Runs user code.
    pub(super) fn find_points_for_stragglers(&self, spawner: &Spawner) {
        let stragglers = self.recycler.stragglers.borrow().clone();
        if stragglers.is_empty() {
            return;
        }
        let Some(mut setup) = self.setup() else { return };
        let Some(recycling) = recycling_of(spawner, &setup).filter(|recycling| !recycling.respawns) else { return };
        let is_enabled = |id: &SourceId| spawner.population.borrow().get_source(*id).is_some_and(|it| it.rules.enabled);
        setup.sources.retain(is_enabled);
        let ring = DespawnRing::Metres(recycling.distance / spawner.population.borrow().limits.ring_scale as f32);
        for straggler in stragglers.iter().filter(|straggler| straggler.destination.is_none()) {
            let number = self.replacements.get();
            self.replacements.set(number.wrapping_add(1));
            let Some(&source) = setup.sources.get(number % setup.sources.len().max(1)) else { return };
            let cost = spawner.sources.predict_attempt(source);
            if !spawner.scheduler.budget.borrow_mut().admits_early(cost, true) {
                return;
            }
            let mut random = self.random_for_replacement(number);
            let drawn = spawner.scheduler.charged(Payer::default(), || {
                spawner.sources.draw_point(source, ring, spawner.lives.host_of(straggler.life).as_deref(), &mut random)
            });
            // Looked up again, since drawing a point may have run a script.
            for known in self.recycler.stragglers.borrow_mut().iter_mut().filter(|known| known.life == straggler.life) {
                known.destination = drawn.as_ref().ok().map(|drawn| (source, drawn.place));
            }
        }
    }

    /// For a shift of the origin, after which the stragglers' points are wrong.
    pub fn forget_points(&self) {
        self.recycler.stragglers.take();
    }

    /// Checks the next few of its lives.
    fn find_stragglers(&self, spawner: &Spawner, recycling: Recycling, stragglers: &mut Vec<Straggler>) {
        let roles = self.roles.borrow();
        let most_stragglers = STRAGGLERS_PER_SHARE * (1 + roles.len() / INSTANCES_PER_EXTRA_SHARE).min(MOST_SHARES);
        for _ in 0..CHECKS_PER_FRAME.max(roles.len() / MOST_FRAMES_PER_ROUND).min(roles.len()) {
            if stragglers.len() >= most_stragglers {
                return;
            }
            self.recycler.cursor.update(|cursor| (cursor + 1) % roles.len());
            let Some((&life, role)) = roles.get_index(self.recycler.cursor.get()) else { return };
            // What cannot be spawned again is not taken away.
            if recycling.respawns && !self.has_an_entry_for(*role) {
                continue;
            }
            if is_straggling(spawner, life, recycling) && stragglers.iter().all(|known| known.life != life) {
                stragglers.push(Straggler { life, destination: None });
            }
        }
    }

    /// False where the point will not do after all. Runs user code.
    pub(super) fn relocate(&self, spawner: &Spawner, life: LifeId, source: SourceId, place: Place) -> bool {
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
    let Some(life) = population.get_life(life) else { return false };
    let Some(position) = life.data.position() else { return false };
    let place = Place { position, ..life.place };
    population.viewers.distance(place).is_some_and(|distance| distance > recycling.distance)
        && !population.viewers.sees(place, VIEW_MARGIN)
}

/// With a distance at which a new instance beside the screen is no straggler, at any zoom.
fn recycling_of(spawner: &Spawner, setup: &Setup) -> Option<Recycling> {
    let least = ring_around_the_screen(spawner, setup).unwrap_or(0.0);
    setup.recycling.map(|it| Recycling { distance: it.distance.max(least), ..it })
}

/// The widest ring of those of its sources that spawn just outside the screen.
fn ring_around_the_screen(spawner: &Spawner, setup: &Setup) -> Option<f32> {
    let population = spawner.population.borrow();
    let ring_of = |id: &SourceId| {
        let source = population.get_source(*id)?;
        let viewers = population.viewers.of(population.source_place(*id)?.world)?;
        source.rules.ring_around_the_screen(viewers)
    };
    setup.sources.iter().filter_map(ring_of).reduce(f32::max)
}
