//! One director's running state: the encounter, its requests and its instances.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use rand::SeedableRng;
use spawn_budget_core::Random;
use spawn_budget_core::director::{Encounter, Event, LoadError, Role, Rules};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::sources::SourceId;

use super::recycler::{Recycler, Recycling};
use crate::engine::{Link, StateCell, emit, messages, name, random_from};
use crate::lives::{LifeMemory, Returning};
use crate::sources::{Alarm, Choice};
use crate::space::Dimension;
use crate::spawner::Spawner;

/// A director as its state sees it, whatever its class.
pub trait DirectorNode {
    fn setup(&self) -> Setup;
    /// The entries that can be picked, and what is wrong with others.
    fn choices(&self) -> (Vec<Choice>, Vec<String>);
    /// Those without a weight too.
    fn guest_choices(&self) -> Vec<Choice>;
    /// One that is outside the tree has no id.
    fn sources(&self) -> Vec<(Gd<Node>, Option<SourceId>)>;
}

/// What remembers those of a director that leave alive.
pub trait DirectorMemory: LifeMemory {
    /// One of that scene that is away, or with `None` a member of a crowd.
    fn recall(self: Rc<Self>, scene: Option<&Gd<PackedScene>>) -> Option<Returning>;
    /// The director has been reset, or has loaded another state.
    fn forget_the_away(&self);
}

/// The node's properties, copied out so that it is not bound while user code runs.
pub struct Setup {
    pub rules: Rules,
    pub dimension: &'static dyn Dimension,
    pub sources: Vec<SourceId>,
    /// Some that it lists are outside the tree.
    pub has_absent_sources: bool,
    /// `None` without `auto_start`; 0 starts at any distance.
    pub starts_within: Option<f32>,
    pub recycling: Option<Recycling>,
    /// 0 is never.
    pub dormant_distance: f32,
    pub warning_seconds: f64,
    pub warning_scene: Option<Gd<PackedScene>>,
    pub essential: bool,
    pub random_seed: i64,
    pub can_process: bool,
    pub may_run_here: bool,
}

pub(super) type Lives = indexmap::IndexMap<LifeId, Role, rustc_hash::FxBuildHasher>;

pub struct DirectorState {
    pub encounter: StateCell<Encounter>,
    pub(super) lives: StateCell<Lives>,
    pub alarm: Rc<Alarm>,
    pub memory: StateCell<Option<Rc<dyn DirectorMemory>>>,
    pub(super) wakes_within: Cell<Option<f32>>,
    pub(super) recycler: Recycler,
    pub(super) falls: StateCell<super::falls::Falls>,
    /// It has been triggered, stopped, reset or loaded, so `auto_start` no longer applies.
    pub(super) has_been_directed: Cell<bool>,
    pub(super) node: Cell<Option<Link<dyn DirectorNode>>>,
    pub(super) is_present: Cell<bool>,
    /// Counts resets and loads. What was ordered before the last one no longer belongs to the encounter.
    pub(super) era: Cell<u32>,
    is_seeded: Cell<bool>,
    pub(super) driven: StateCell<Vec<SourceId>>,
    /// Counts those that were ordered again, so that each gets other points.
    pub(super) replacements: Cell<usize>,
    pub(super) is_dormant: Cell<bool>,
}

impl Default for DirectorState {
    fn default() -> Self {
        Self {
            encounter: StateCell::new(Encounter::new(Random::seed_from_u64(0))),
            lives: StateCell::default(),
            alarm: Rc::default(),
            memory: StateCell::default(),
            wakes_within: Cell::default(),
            recycler: Recycler::default(),
            falls: StateCell::default(),
            has_been_directed: Cell::default(),
            node: Cell::default(),
            is_present: Cell::default(),
            era: Cell::default(),
            is_seeded: Cell::default(),
            driven: StateCell::default(),
            replacements: Cell::default(),
            is_dormant: Cell::default(),
        }
    }
}

impl DirectorState {
    pub fn node(&self) -> Option<Gd<Node>> {
        self.node.get()?.node()
    }

    pub fn lives(&self) -> Vec<LifeId> {
        self.lives.borrow().iter().map(|(life, _)| *life).collect()
    }

    pub(super) fn id(&self) -> Option<InstanceId> {
        self.node.get().map(|node| node.id)
    }

    pub fn attach(&self, node: Link<dyn DirectorNode>) {
        self.node.set(Some(node));
    }

    pub fn setup(&self) -> Option<Setup> {
        self.node.get()?.read(|node| node.setup())
    }

    /// Returns the setup that it went by.
    pub(super) fn tick(self: &Rc<Self>, spawner: &Spawner, delta: f64) -> Option<Setup> {
        let setup = self.setup().filter(|_| self.is_present.get())?;
        self.drive(spawner, &setup.sources);
        if !(setup.can_process && setup.may_run_here) {
            return Some(setup);
        }
        let is_dormant = self.is_dormant_now(spawner, &setup);
        let change = self.encounter.borrow_mut().advance(if is_dormant { 0.0 } else { delta }, &setup.rules);
        if change == Some(Event::Started) {
            self.emit(name!(c"started"), &[]);
        }
        if !self.has_been_directed.get()
            && setup.starts_within.is_some_and(|metres| is_viewer_within(spawner, &setup, metres))
        {
            self.trigger(Some(spawner));
        }
        if is_dormant {
            self.lie_dormant(spawner);
            return Some(setup);
        }
        self.request_wanted(spawner);
        self.recycle(spawner, &setup);
        self.replace_the_fallen(spawner, &setup);
        let rules = || self.setup().filter(|_| self.is_present.get()).map(|setup| setup.rules);
        let next_event = || rules().and_then(|rules| self.encounter.borrow_mut().next_event(&rules));
        for event in change.into_iter().chain(std::iter::from_fn(next_event).take(2)) {
            match event {
                Event::Started => {}
                Event::PhaseChanged(phase) => self.emit(name!(c"phase_changed"), &[(phase as i64).to_variant()]),
                Event::Exhausted => self.emit(name!(c"exhausted"), &[]),
                Event::Cleared => self.emit(name!(c"cleared"), &[]),
            }
        }
        Some(setup)
    }

    /// This and the next few work without the autoload too.
    pub fn trigger(self: &Rc<Self>, spawner: Option<&Spawner>) {
        let Some((node, setup)) = self.node().zip(self.setup()).filter(|(_, setup)| setup.may_run_here) else { return };
        if let Some(problem) = setup.rules.problem() {
            return messages::warn(format!("{} does not start. {problem}", messages::describe(&node)));
        }
        self.has_been_directed.set(true);
        self.alarm.ring();
        self.seed(setup.random_seed);
        if self.encounter.borrow_mut().trigger(&setup.rules) {
            self.emit(name!(c"started"), &[]);
        }
        spawner.inspect(|spawner| self.request_wanted(spawner));
    }

    pub fn stop(&self, spawner: Option<&Spawner>) {
        self.has_been_directed.set(true);
        spawner.inspect(|spawner| self.cancel_requests(spawner));
        self.encounter.borrow_mut().stop();
    }

    /// Its present instances are despawned under the budget, and count no more.
    pub fn replace(&self, spawner: Option<&Spawner>, encounter: Encounter) {
        self.stop(spawner);
        self.era.update(|era| era.wrapping_add(1));
        self.is_seeded.set(true);
        self.alarm.ring();
        self.encounter.replace(encounter);
        self.memory.borrow().clone().inspect(|memory| memory.forget_the_away());
        if let Some(spawner) = spawner {
            self.lives
                .take()
                .into_iter()
                .for_each(|(life, _)| spawner.population.borrow_mut().queue_despawn(life, Reason::Cleared));
            spawner.lives.remove_corpses(self.corpses(spawner));
        }
    }

    /// One that has yet to start by itself is saved as such, so an ambush that was not sprung is still set.
    pub fn save(&self, spawner: Option<&Spawner>) -> String {
        let mut encounter = self.encounter.borrow().clone();
        let lives = self.lives.borrow().clone();
        let doomed = lives.iter().filter(|(life, _)| spawner.is_some_and(|spawner| spawner.lives.is_doomed(**life)));
        doomed.for_each(|(_, role)| encounter.ended(*role, true));
        encounter.save(self.has_been_directed.get())
    }

    /// As it was before it first ran.
    pub fn start_afresh(&self, spawner: &Spawner) {
        self.replace(Some(spawner), Encounter::new(Random::seed_from_u64(0)));
        self.has_been_directed.set(false);
        self.is_seeded.set(false);
    }

    pub fn is_dormant(&self) -> bool {
        self.is_dormant.get()
    }

    pub fn load(&self, spawner: Option<&Spawner>, json: &str) -> Result<(), LoadError> {
        let (encounter, has_been_directed) = Encounter::load(json)?;
        self.replace(spawner, encounter);
        self.has_been_directed.set(has_been_directed);
        self.is_seeded.set(has_been_directed);
        Ok(())
    }

    /// The director is leaving the tree. What it had alive or waiting is owed again.
    pub(super) fn unload(&self, spawner: &Spawner) {
        self.drive(spawner, &[]);
        self.cancel_requests(spawner);
        let mut lives = self.lives();
        lives.extend(self.corpses(spawner));
        spawner.lives.end_all(&lives, Reason::Unloaded);
    }

    pub(super) fn emit(&self, signal: &StringName, arguments: &[Variant]) {
        self.id().inspect(|node| emit(*node, signal, arguments));
    }

    /// The next of these in turn.
    pub(super) fn take_turn(&self, count: usize) -> usize {
        let turn = &mut self.encounter.borrow_mut().turn;
        std::mem::replace(turn, turn.wrapping_add(1)) % count.max(1)
    }

    pub(super) fn corpses(&self, spawner: &Spawner) -> Vec<LifeId> {
        spawner.lives.corpses_where(|corpse| corpse.observer_node() == self.id())
    }

    fn seed(&self, seed: i64) {
        if !self.is_seeded.replace(true) {
            self.encounter.borrow_mut().random = random_from(seed);
        }
    }

    pub(super) fn drive(&self, spawner: &Spawner, sources: &[SourceId]) {
        if *self.driven.borrow() != sources {
            for source in self.driven.replace(sources.to_vec()) {
                spawner.sources.set_driven(source, &self.alarm, false);
            }
            for &source in sources {
                spawner.sources.set_driven(source, &self.alarm, true);
            }
        }
    }

    pub(super) fn cancel_requests(&self, spawner: &Spawner) {
        if self.encounter.borrow().pending() > 0 {
            spawner.requests.cancel_observed_by(self.id());
        }
    }
}

/// A distance of 0 needs no viewer.
pub(super) fn is_viewer_within(spawner: &Spawner, setup: &Setup, metres: f32) -> bool {
    let population = spawner.population.borrow();
    let distance = |source: &SourceId| population.viewers.distance(population.source_place(*source)?);
    metres <= 0.0 || setup.sources.iter().filter_map(distance).any(|distance| distance <= metres)
}
