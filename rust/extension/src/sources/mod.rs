//! Sources: turning what each lacks into requests, and finding a point for each of those.

mod blockers;
mod classes;
mod filling;
mod ordering;
mod placement;
mod placing;
mod point_filter;
mod returning;
mod source;

use std::rc::Rc;

use godot::prelude::*;
use slotmap::SecondaryMap;
use spawn_budget_core::Random;
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::sources::{Shortfall, SourceId, SourceRules};

use crate::classes::Running;
use crate::engine::{Link, StateCell};
use crate::lives::{Lives, SharedPopulation, SourceData};
use crate::space::{Spatial, ViewerReader};
use crate::spawning::{Parents, Prewarming, Requests, Settling, Spawning};
use source::SourceState;

pub use classes::{
    SpawnBudgetEntry, SpawnSource, SpawnSource2D, Warnings, all_entries, exact_total, too_many_exact, usable_entries,
};
pub use ordering::{OrderOptions, ReadySource};
pub use placement::{Floors, Placer};
pub use returning::NamedChoice;
pub use source::{Alarm, Choice, SourceNode, TargetCrowd};

/// The sources in the tree.
pub struct Sources {
    pub placer: Placer,
    population: SharedPopulation,
    lives: Rc<Lives>,
    requests: Rc<Requests>,
    parents: Rc<Parents>,
    spawning: Rc<Spawning>,
    prewarming: Rc<Prewarming>,
    settling: Rc<Settling>,
    viewers: Rc<ViewerReader>,
    states: StateCell<SecondaryMap<SourceId, SourceState>>,
    /// As of this frame's filling.
    shortfalls: StateCell<Vec<Shortfall>>,
}

impl Running for Sources {}

impl Sources {
    pub fn new(
        requests: &Rc<Requests>,
        parents: &Rc<Parents>,
        spawning: &Rc<Spawning>,
        prewarming: &Rc<Prewarming>,
        settling: &Rc<Settling>,
        viewers: &Rc<ViewerReader>,
    ) -> Self {
        Self {
            placer: Placer::default(),
            population: requests.lives.population.clone(),
            lives: requests.lives.clone(),
            requests: requests.clone(),
            parents: parents.clone(),
            spawning: spawning.clone(),
            prewarming: prewarming.clone(),
            settling: settling.clone(),
            viewers: viewers.clone(),
            states: StateCell::default(),
            shortfalls: StateCell::default(),
        }
    }

    pub fn all(&self) -> Vec<(SourceId, Gd<Node>)> {
        let population = self.population.borrow();
        population.source_ids().filter_map(|id| Some((id, population.get_source(id)?.data.node.get()?))).collect()
    }

    pub fn nearest_first(&self) -> Vec<(SourceId, Gd<Node>)> {
        let mut sources = self.all();
        let population = self.population.borrow();
        sources.sort_by_cached_key(|(id, _)| population.source_distance(*id).unwrap_or(f32::INFINITY).to_bits());
        sources
    }

    pub fn read_viewers(&self) {
        self.viewers.read(&mut self.population.borrow_mut().viewers);
    }

    pub fn corpses_of(&self, source: SourceId) -> Vec<LifeId> {
        let Some((link, _)) = self.find(source) else { return Vec::new() };
        self.lives.corpses_of(Some(link.id))
    }

    /// Whether its node runs now, or would but for a pause that settling lifts.
    pub fn may_run(&self, source: SourceId) -> bool {
        self.find(source).and_then(|(link, _)| link.node()).is_some_and(|node| self.settling.may_run(&node))
    }

    /// While a director drives a source, it does not fill itself, and rings the director's alarm when it moves or goes.
    pub fn set_driven(&self, source: SourceId, alarm: &Rc<Alarm>, is_driven: bool) {
        self.population.borrow_mut().drive_source(source, is_driven);
        if let Some(state) = self.states.borrow_mut().get_mut(source) {
            state.alarms.retain(|other| !Rc::ptr_eq(other, alarm));
            if is_driven {
                state.alarms.push(alarm.clone());
            }
        }
    }

    fn add(&self, link: Link<dyn SourceNode>, spatial: Spatial, rules: SourceRules, random: Random) -> SourceId {
        let data = SourceData { node: link.node().into(), memory: None };
        let id = self.population.borrow_mut().add_source(data, rules, spatial.place().unwrap_or_default());
        self.states.borrow_mut().insert(id, SourceState::new(link, spatial, random));
        id
    }

    fn note_move(&self, source: SourceId) {
        let states = self.states.borrow();
        if let Some(state) = states.get(source)
            && let Some(place) = state.spatial.place()
        {
            self.population.borrow_mut().move_source(source, place);
            state.ring_alarms();
        }
    }

    /// Cancels its requests, and despawns its instances and corpses under the budget.
    fn despawn_all(&self, source: SourceId) {
        let mut population = self.population.borrow_mut();
        population.cancel_of_source(source, |_| true);
        for life in population.lives_of(source) {
            population.queue_despawn(life, Reason::Cleared);
        }
        drop(population);
        self.lives.remove_corpses(self.corpses_of(source));
        self.requests.announce_cancellations();
    }

    /// Runs user code.
    fn remove(&self, source: SourceId, keeps_instances: bool) {
        let corpses = self.corpses_of(source);
        let mut orphans = self.population.borrow_mut().remove_source(source);
        orphans.extend(corpses);
        if let Some(state) = self.states.borrow_mut().remove(source) {
            state.ring_alarms();
        }
        if keeps_instances {
            for life in orphans {
                self.lives.forget_source_of(life);
            }
        } else {
            self.lives.end_all(&orphans, Reason::Unloaded);
        }
        self.requests.announce_cancellations();
    }

    fn find(&self, source: SourceId) -> Option<(Link<dyn SourceNode>, Spatial)> {
        self.states.borrow().get(source).map(|state| (state.link, state.spatial))
    }
}
