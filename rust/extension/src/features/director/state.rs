//! One director's running state, its tick, and what a script may do with it.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use indexmap::IndexMap;
use rand::{Rng, SeedableRng};
use rustc_hash::{FxBuildHasher, FxHashMap};
use spawn_budget_core::Random;
use spawn_budget_core::director::{Encounter, Event, LoadError, Role, Rules};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::sources::SourceId;

use super::falls::Falls;
use super::recycler::{Recycler, Recycling};
use super::shut_in::ShutIns;
use crate::engine::files::{file_named, present_path};
use crate::engine::{Link, StateCell, emit, messages, name, random_from};
use crate::persistence::{ByEntry, Ledger};
use crate::sources::{Alarm, Choice};
use crate::space::Dimension;
use crate::spawner::Spawner;

/// A director as its state sees it, whatever its class.
pub trait DirectorNode {
    fn setup(&self) -> Setup;
    /// The entries that can be picked, and what is wrong with others.
    fn choices(&self) -> (Vec<Choice>, Vec<String>);
    /// With those that are off or have no weight.
    fn all_choices(&self) -> Vec<Choice>;
    /// One that is outside the tree has no id.
    fn sources(&self) -> Vec<(Gd<Node>, Option<SourceId>)>;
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
    /// This peer is its multiplayer authority, or need not be.
    pub may_run_here: bool,
}

pub struct DirectorState {
    pub encounter: StateCell<Encounter>,
    pub(super) link: Cell<Option<Link<dyn DirectorNode>>>,
    /// It is in the tree.
    pub(super) is_present: Cell<bool>,
    /// Its live instances. The recycler goes through them by index.
    pub(super) roles: StateCell<IndexMap<LifeId, Role, FxBuildHasher>>,
    /// Its SpawnBudgetMemory's, if it has one.
    pub(super) ledger: StateCell<Option<Rc<Ledger<ByEntry>>>>,
    /// By path: the scenes that it has adopted an instance of, and that no entry of its has.
    pub(super) summoned_scenes: StateCell<FxHashMap<String, Gd<PackedScene>>>,
    /// The sources that have been told not to fill themselves.
    pub(super) driven: StateCell<Vec<SourceId>>,
    pub(super) alarm: Rc<Alarm>,
    /// While it sleeps: a viewer that is this near to one of its sources wakes it.
    pub(super) wakes_within: Cell<Option<f32>>,
    pub(super) is_dormant: Cell<bool>,
    pub(super) recycler: Recycler,
    pub(super) shut_ins: ShutIns,
    pub(super) falls: StateCell<Falls>,
    /// Counts resets and loads. What was ordered before the last one does not belong to the encounter.
    pub(super) generation: Cell<u32>,
    /// Counts those that were ordered again or relocated, so that each gets other points.
    pub(super) replacements: Cell<usize>,
    /// It has been triggered, stopped, reset or loaded, so `auto_start` does not apply.
    has_been_directed: Cell<bool>,
    is_seeded: Cell<bool>,
}

/// It is seeded when it is first triggered.
fn unseeded_encounter() -> Encounter {
    Encounter::new(Random::seed_from_u64(0))
}

impl Default for DirectorState {
    fn default() -> Self {
        Self {
            encounter: StateCell::new(unseeded_encounter()),
            link: Cell::default(),
            is_present: Cell::default(),
            roles: StateCell::default(),
            ledger: StateCell::default(),
            summoned_scenes: StateCell::default(),
            driven: StateCell::default(),
            alarm: Rc::default(),
            wakes_within: Cell::default(),
            is_dormant: Cell::default(),
            recycler: Recycler::default(),
            shut_ins: ShutIns::default(),
            falls: StateCell::default(),
            generation: Cell::default(),
            replacements: Cell::default(),
            has_been_directed: Cell::default(),
            is_seeded: Cell::default(),
        }
    }
}

impl DirectorState {
    pub fn node(&self) -> Option<Gd<Node>> {
        self.link.get()?.node()
    }

    pub(super) fn node_id(&self) -> Option<InstanceId> {
        self.link.get().map(|link| link.id)
    }

    pub fn setup(&self) -> Option<Setup> {
        self.link.get()?.read(|node| node.setup())
    }

    pub(super) fn setup_if_present(&self) -> Option<Setup> {
        if self.is_present.get() { self.setup() } else { None }
    }

    pub(super) fn lives(&self) -> Vec<LifeId> {
        self.roles.borrow().keys().copied().collect()
    }

    pub(super) fn ledger(&self) -> Option<Rc<Ledger<ByEntry>>> {
        self.ledger.borrow().clone()
    }

    pub(super) fn is_dormant(&self) -> bool {
        self.is_dormant.get()
    }

    /// Those that were alive, unless something keeps it from asking for them.
    pub(super) fn yet_to_return(&self, spawner: &Spawner) -> usize {
        let count = self.encounter.borrow().yet_to_return();
        let may_ask = || {
            self.node().is_some_and(|node| spawner.settling.may_run(&node))
                && self.setup().is_some_and(|setup| setup.may_run_here && !self.update_dormancy(spawner, &setup))
        };
        if count > 0 && may_ask() { count } else { 0 }
    }

    /// The distance at which `auto_start` will trigger it, if that is still to come.
    pub(super) fn auto_starts_within(&self, setup: &Setup) -> Option<f32> {
        if self.has_been_directed.get() { None } else { setup.starts_within }
    }

    /// Runs user code.
    pub(super) fn tick(self: &Rc<Self>, spawner: &Spawner, setup: &Setup, delta: f64) {
        self.drive(spawner, &setup.sources);
        if !setup.can_process || !setup.may_run_here {
            return;
        }
        let is_dormant = self.update_dormancy(spawner, setup);
        let change = self.encounter.borrow_mut().advance(if is_dormant { 0.0 } else { delta }, &setup.rules);
        if change == Some(Event::Started) {
            self.emit_event(Event::Started);
        }
        if self.auto_starts_within(setup).is_some_and(|metres| is_viewer_within(spawner, setup, metres)) {
            self.trigger(Some(spawner));
        }
        if is_dormant {
            self.lie_dormant(spawner);
            return;
        }
        self.request_wanted(spawner);
        self.recycle(spawner, setup);
        self.replace_the_fallen(spawner, setup);
        if let Some(event @ Event::PhaseChanged(_)) = change {
            self.emit_event(event);
        }
        self.emit_end_of_run();
    }

    /// At most `exhausted` and `cleared`, so that handlers which trigger it again cannot hold the frame up.
    fn emit_end_of_run(&self) {
        for _ in 0..2 {
            // Read anew each time, since a handler may have edited or removed the director.
            let Some(rules) = self.setup_if_present().map(|setup| setup.rules) else { return };
            let Some(event) = self.encounter.borrow_mut().next_event(&rules) else { return };
            self.emit_event(event);
        }
    }

    /// This and the next few work without the autoload too, and so without a spawner.
    pub fn trigger(self: &Rc<Self>, spawner: Option<&Spawner>) {
        let Some(node) = self.node() else { return };
        let Some(setup) = self.setup().filter(|setup| setup.may_run_here) else { return };
        if let Some(problem) = setup.rules.problem() {
            messages::warn(format!("{} does not start. {problem}", messages::describe(&node)));
            return;
        }
        self.has_been_directed.set(true);
        self.alarm.ring();
        if !self.is_seeded.replace(true) {
            self.encounter.borrow_mut().random = random_from(setup.random_seed);
        }
        let has_started = self.encounter.borrow_mut().trigger(&setup.rules);
        if has_started {
            self.emit_event(Event::Started);
        }
        if let Some(spawner) = spawner {
            self.request_wanted(spawner);
        }
    }

    pub(super) fn stop(&self, spawner: Option<&Spawner>) {
        self.has_been_directed.set(true);
        if let Some(spawner) = spawner {
            self.cancel_requests(spawner);
        }
        self.encounter.borrow_mut().stop();
    }

    /// Its present instances are despawned under the budget, and count no more.
    pub(super) fn replace_encounter(&self, spawner: Option<&Spawner>, encounter: Encounter) {
        self.stop(spawner);
        self.generation.update(|generation| generation.wrapping_add(1));
        self.is_seeded.set(true);
        self.alarm.ring();
        self.encounter.replace(encounter);
        if let Some(ledger) = self.ledger() {
            ledger.clear();
        }
        if let Some(spawner) = spawner {
            for life in self.roles.take().into_keys() {
                spawner.population.borrow_mut().queue_despawn(life, Reason::Cleared);
            }
            spawner.lives.remove_corpses(self.corpses(spawner));
        }
    }

    /// One that has yet to start by itself is saved as such, so an ambush that was not sprung is still set.
    pub(super) fn save(&self, spawner: Option<&Spawner>) -> String {
        let mut encounter = self.encounter.borrow().clone();
        if let Some(spawner) = spawner {
            let roles = self.roles.borrow().clone();
            for (life, role) in roles {
                if spawner.lives.is_doomed(life) {
                    encounter.ended(role, true);
                }
            }
        }
        for scene in encounter.scenes_mut() {
            *scene = file_named(&GString::from(&scene.path));
        }
        encounter.save(self.has_been_directed.get())
    }

    pub(super) fn load(&self, spawner: Option<&Spawner>, json: &str) -> Result<(), LoadError> {
        let (mut encounter, has_been_directed) = Encounter::load(json)?;
        for scene in encounter.scenes_mut() {
            scene.path = present_path(scene);
        }
        self.replace_encounter(spawner, encounter);
        self.has_been_directed.set(has_been_directed);
        self.is_seeded.set(has_been_directed);
        Ok(())
    }

    /// As it was before it first ran.
    pub(super) fn start_afresh(&self, spawner: &Spawner) {
        self.replace_encounter(Some(spawner), unseeded_encounter());
        self.has_been_directed.set(false);
        self.is_seeded.set(false);
    }

    /// The director is leaving the tree. What it had alive or waiting is owed again.
    pub(super) fn unload(&self, spawner: &Spawner) {
        self.drive(spawner, &[]);
        self.cancel_requests(spawner);
        let mut lives = self.lives();
        lives.extend(self.corpses(spawner));
        spawner.lives.end_all(&lives, Reason::Unloaded);
    }

    fn emit_event(&self, event: Event) {
        match event {
            Event::Started => self.emit(name!(c"started"), &[]),
            Event::PhaseChanged(phase) => self.emit(name!(c"phase_changed"), &[(phase as i64).to_variant()]),
            Event::Exhausted => self.emit(name!(c"exhausted"), &[]),
            Event::Cleared => self.emit(name!(c"cleared"), &[]),
        }
    }

    pub(super) fn emit(&self, signal: &StringName, arguments: &[Variant]) {
        if let Some(node) = self.node_id() {
            emit(node, signal, arguments);
        }
    }

    /// A generator for the replacement with this number. It uses up nothing of the encounter's own sequence.
    pub(super) fn random_for_replacement(&self, number: usize) -> Random {
        let next_seed = self.encounter.borrow().random.clone().next_u64();
        Random::seed_from_u64(next_seed.wrapping_add(number as u64))
    }

    pub(super) fn corpses(&self, spawner: &Spawner) -> Vec<LifeId> {
        spawner.lives.corpses_of(self.node_id())
    }

    /// Keeps these sources from filling themselves, and lets go of any others.
    pub(super) fn drive(&self, spawner: &Spawner, sources: &[SourceId]) {
        if *self.driven.borrow() == sources {
            return;
        }
        for source in self.driven.replace(sources.to_vec()) {
            spawner.sources.set_driven(source, &self.alarm, false);
        }
        for &source in sources {
            spawner.sources.set_driven(source, &self.alarm, true);
        }
    }

    pub(super) fn cancel_requests(&self, spawner: &Spawner) {
        // A corpse that is on its way back is not among the encounter's.
        if self.encounter.borrow().pending() > 0 || self.ledger.borrow().is_some() {
            spawner.requests.cancel_observed_by(self.node_id());
        }
    }
}

/// A distance of 0 needs no viewer.
pub(super) fn is_viewer_within(spawner: &Spawner, setup: &Setup, metres: f32) -> bool {
    metres <= 0.0 || setup.sources.iter().filter_map(|source| viewer_distance(spawner, *source)).any(|it| it <= metres)
}

/// From the source to its nearest viewer.
pub(super) fn viewer_distance(spawner: &Spawner, source: SourceId) -> Option<f32> {
    let population = spawner.population.borrow();
    population.viewers.distance(population.source_place(source)?)
}
