//! Bringing back instances that have fallen behind, where nobody sees them go or come.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{DespawnRing, LifeId, Reason, SourceId, VIEW_MARGIN};
use spawn_budget_core::{Place, Work};

use super::DirectorState;
use super::state::{Setup, is_viewer_within};
use crate::engine::{Stopwatch, ToCore, ToEngine, name};
use crate::pool::CostMeter;
use crate::runtime::Runtime;
use crate::spawner::LiveInstance;

/// Instances are looked at in turn, this many in a frame.
const SCANS_PER_FRAME: usize = 64;
const MOST_STRAGGLERS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Recycling {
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
    stragglers: RefCell<Vec<Straggler>>,
    scan_cursor: Cell<usize>,
    meter: CostMeter,
}

impl DirectorState {
    pub(super) fn recycle(&self, runtime: &Runtime, setup: &Setup) {
        let mut stragglers = self.recycler.stragglers.take();
        // With every source out of range too, there is nowhere better to be.
        let is_on = |it: &Recycling| runtime.spawning.enabled.get() && is_viewer_within(runtime, setup, it.distance);
        let Some(recycling) = setup.recycling.filter(is_on).filter(|_| self.encounter.borrow().is_running()) else {
            return;
        };
        self.scan(runtime, recycling, &mut stragglers);
        let mut is_first = true;
        stragglers.retain_mut(|straggler| {
            let Some(live) = runtime.live_by_id(straggler.life).filter(|it| is_straggling(runtime, it, recycling))
            else {
                return false;
            };
            let is_ready = recycling.respawns || straggler.destination.is_some();
            if !is_ready
                || !runtime.budget.borrow().admits_despawn(self.recycler.meter.predict(), std::mem::take(&mut is_first))
            {
                return true;
            }
            let stopwatch = Stopwatch::start();
            let is_done = runtime.charged(|| match straggler.destination.take() {
                Some((source, place)) if !recycling.respawns => self.relocate(runtime, &live, source, place),
                _ => runtime.end(&live, Reason::Recycled),
            });
            if is_done {
                self.recycler.meter.record(stopwatch);
                runtime.budget.borrow_mut().count(Work::Despawn);
            }
            !is_done
        });
        self.recycler.stragglers.replace(stragglers);
    }

    pub(super) fn find_points_for_stragglers(&self, runtime: &Runtime) {
        let mut stragglers = self.recycler.stragglers.borrow_mut();
        let Some(mut setup) = (!stragglers.is_empty()).then(|| self.setup()).flatten() else { return };
        let Some(recycling) = setup.recycling.filter(|it| !it.respawns) else { return };
        setup
            .sources
            .retain(|id| runtime.population.borrow().get_source(*id).is_some_and(|source| source.rules.enabled));
        let ring = DespawnRing::Metres(recycling.distance / runtime.population.borrow().limits.ring_scale as f32);
        for straggler in stragglers.iter_mut().filter(|straggler| straggler.destination.is_none()) {
            let Some(&source) = setup.sources.get(self.take_turn(setup.sources.len())) else { return };
            let cost = runtime.predict_attempt(source);
            if !runtime.budget.borrow_mut().admits_query(cost, true) {
                return;
            }
            let drawn = runtime.charged(|| runtime.draw_point(source, ring, &mut self.encounter.borrow_mut().random));
            straggler.destination = drawn.ok().map(|(place, _)| (source, place));
        }
    }

    fn scan(&self, runtime: &Runtime, recycling: Recycling, stragglers: &mut Vec<Straggler>) {
        let lives = self.lives.borrow();
        for _ in 0..SCANS_PER_FRAME.min(lives.len()) {
            if stragglers.len() >= MOST_STRAGGLERS {
                return;
            }
            self.recycler.scan_cursor.update(|cursor| (cursor + 1) % lives.len());
            let life = lives[self.recycler.scan_cursor.get()];
            let is_new = stragglers.iter().all(|known| known.life != life);
            if is_new && runtime.live_by_id(life).is_some_and(|live| is_straggling(runtime, &live, recycling)) {
                stragglers.push(Straggler { life, destination: None });
            }
        }
    }

    fn relocate(&self, runtime: &Runtime, live: &Rc<LiveInstance>, source: SourceId, place: Place) -> bool {
        let is_same_world =
            runtime.population.borrow().get_life(live.id.get()).is_some_and(|life| life.place.world == place.world);
        if !is_same_world || runtime.is_kept_out(source, DespawnRing::Never, place).is_err() {
            return false;
        }
        runtime.pool.relocate(&live.instance, place.position.to_engine());
        if let Some(root) = runtime.live(live.instance.id).and_then(|live| live.instance.root()) {
            self.emit(name!(c"relocated"), &[root.to_variant()]);
        }
        true
    }
}

fn is_straggling(runtime: &Runtime, live: &LiveInstance, recycling: Recycling) -> bool {
    let population = runtime.population.borrow();
    let Some((life, root)) = population.get_life(live.id.get()).zip(live.instance.root()) else { return false };
    let place = Place { position: root.get_global_position().to_core(), ..life.place };
    population.viewers.distance(place).is_some_and(|distance| distance > recycling.distance)
        && !population.viewers.sees(place, VIEW_MARGIN)
}
