//! Bringing back instances that have fallen behind, where nobody sees them go or come.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{DespawnRing, LifeId, Reason, SourceId, VIEW_MARGIN};
use spawn_budget_core::{Need, Place};

use super::DirectorState;
use super::state::{Setup, is_viewer_within};
use crate::engine::{StateCell, Stopwatch, name};
use crate::scheduler::{CostMeter, Payer};
use crate::spawner::{LiveInstance, Spawner};

/// Instances are looked at in turn, this many in a frame.
const SCANS_PER_FRAME: usize = 64;
const MOST_STRAGGLERS: usize = 16;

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
        let is_on = |it: &Recycling| spawner.enabled.get() && is_viewer_within(spawner, setup, it.distance);
        let Some(recycling) = setup.recycling.filter(is_on).filter(|_| self.encounter.borrow().is_running()) else {
            return;
        };
        self.scan(spawner, recycling, &mut stragglers);
        let mut is_first = true;
        stragglers.retain_mut(|straggler| {
            let Some(live) = spawner.life_by_id(straggler.life).filter(|it| is_straggling(spawner, it, recycling))
            else {
                return false;
            };
            let is_ready = recycling.respawns || straggler.destination.is_some();
            let offer = spawner.population.borrow().limits.despawns.offer(self.recycler.meter.predict());
            // The first of a frame need not fit, so that none starves.
            if !is_ready
                || offer.need == Need::Held
                || !(std::mem::take(&mut is_first) || spawner.scheduler.budget.borrow().fits(offer.milliseconds))
            {
                return true;
            }
            let stopwatch = Stopwatch::start();
            let is_done = spawner.scheduler.charged(Payer::default(), || match straggler.destination.take() {
                Some((source, place)) if !recycling.respawns => self.relocate(spawner, &live, source, place),
                _ => spawner.end(&live, Reason::Recycled),
            });
            if is_done {
                self.recycler.meter.record(stopwatch);
                spawner.population.borrow_mut().limits.despawns.used += 1;
            }
            !is_done
        });
        self.recycler.stragglers.replace(stragglers);
    }

    pub(super) fn find_points_for_stragglers(&self, spawner: &Spawner) {
        let mut stragglers = self.recycler.stragglers.borrow_mut();
        let Some(mut setup) = (!stragglers.is_empty()).then(|| self.setup()).flatten() else { return };
        let Some(recycling) = setup.recycling.filter(|it| !it.respawns) else { return };
        setup
            .sources
            .retain(|id| spawner.population.borrow().get_source(*id).is_some_and(|source| source.rules.enabled));
        let ring = DespawnRing::Metres(recycling.distance / spawner.population.borrow().limits.ring_scale as f32);
        for straggler in stragglers.iter_mut().filter(|straggler| straggler.destination.is_none()) {
            let Some(&source) = setup.sources.get(self.take_turn(setup.sources.len())) else { return };
            let cost = spawner.predict_attempt(source);
            if !spawner.scheduler.budget.borrow_mut().admits_early(cost, true) {
                return;
            }
            let drawn = spawner.scheduler.charged(Payer::default(), || {
                spawner.draw_point(source, ring, &mut self.encounter.borrow_mut().random)
            });
            straggler.destination = drawn.ok().map(|(place, ..)| (source, place));
        }
    }

    fn scan(&self, spawner: &Spawner, recycling: Recycling, stragglers: &mut Vec<Straggler>) {
        let lives = self.lives.borrow();
        for _ in 0..SCANS_PER_FRAME.min(lives.len()) {
            if stragglers.len() >= MOST_STRAGGLERS {
                return;
            }
            self.recycler.scan_cursor.update(|cursor| (cursor + 1) % lives.len());
            let life = lives[self.recycler.scan_cursor.get()];
            let is_new = stragglers.iter().all(|known| known.life != life);
            if is_new && spawner.life_by_id(life).is_some_and(|live| is_straggling(spawner, &live, recycling)) {
                stragglers.push(Straggler { life, destination: None });
            }
        }
    }

    fn relocate(&self, spawner: &Spawner, live: &Rc<LiveInstance>, source: SourceId, place: Place) -> bool {
        let is_same_world =
            spawner.population.borrow().get_life(live.id.get()).is_some_and(|life| life.place.world == place.world);
        if !is_same_world || spawner.is_kept_out(source, DespawnRing::Never, place).is_err() {
            return false;
        }
        spawner.pool.relocate(&live.instance, place.position);
        if let Some(root) = spawner.life_of(live.instance.id).and_then(|live| live.instance.root()) {
            self.emit(name!(c"relocated"), &[root.to_variant()]);
        }
        true
    }
}

fn is_straggling(spawner: &Spawner, live: &LiveInstance, recycling: Recycling) -> bool {
    let population = spawner.population.borrow();
    let Some((life, position)) = population.get_life(live.id.get()).zip(live.instance.position()) else {
        return false;
    };
    let place = Place { position, ..life.place };
    population.viewers.distance(place).is_some_and(|distance| distance > recycling.distance)
        && !population.viewers.sees(place, VIEW_MARGIN)
}
