//! The SpawnBudgetMemory nodes in the tree, what those outside it have left behind, and the saved world of both.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Vec3;
use spawn_budget_core::Odometer;
use spawn_budget_core::saves::{Address, Archive, Memory, WorldError, read_world, write_world};

use super::active_memory::{ActiveMemory, Name, now};
use super::guests::Guests;
use super::identity::{Found, Identities};
use super::reporting::Reporting;
use super::succession::are_in_copies_of_a_level;
use super::{Owner, Surroundings};
use crate::engine::files::path_of_uid;
use crate::engine::{StateCell, messages};
use crate::space::Dimension;
use crate::spawner::Spawner;

#[derive(Default)]
pub struct Memories {
    pub(super) active: StateCell<BTreeMap<Name, Rc<ActiveMemory>>>,
    /// Those of sources that have left the tree, and whose instances live on.
    left_behind: StateCell<Vec<Rc<ActiveMemory>>>,
    pub(super) archive: StateCell<Archive>,
    pub(super) reporting: Reporting,
    identities: Identities,
    odometer: StateCell<Odometer>,
    /// How often the world has been loaded or forgotten.
    load_count: Cell<u64>,
    arrivals: Cell<u64>,
    has_a_new_shift: Cell<bool>,
    has_lost_some: Cell<bool>,
    pub(super) guests: Guests,
}

impl Memories {
    pub(super) fn load_count(&self) -> u64 {
        self.load_count.get()
    }

    /// False, with a warning, where another has its `key`. `has_missed_a_load` is for one that was outside the tree
    /// meanwhile. Runs user code.
    pub(super) fn attach(
        &self,
        spawner: &Spawner,
        active: &Rc<ActiveMemory>,
        key: String,
        has_missed_a_load: bool,
    ) -> bool {
        let Some(owner) = active.node.get().and_then(|node| node.get_parent()) else { return false };
        let has_own_key = !key.is_empty();
        let Found { identity, tables } =
            if has_own_key { Identities::with_key(key, &owner) } else { self.identities.of(&owner, &spawner.lives) };
        self.retire_predecessors(spawner, &identity.address.key);
        let namesakes = self.with_key(&identity.address.key);
        if has_own_key && let Some(holder) = namesakes.iter().find(|it| !are_in_copies_of_a_level(it, active)) {
            let describe = |it: &ActiveMemory| it.node.get().map(|node| messages::describe(&node)).unwrap_or_default();
            messages::warn(format!(
                "{} remembers nothing, because {} has its key \"{}\". Give it another.",
                describe(active),
                describe(holder),
                identity.address.key
            ));
            return false;
        }
        if !owner.is_instance_valid() {
            return false;
        }

        let copies: Vec<_> = namesakes.iter().map(|other| other.copy.borrow().clone()).collect();
        let copies: Vec<_> = copies.iter().map(String::as_str).collect();
        let has_id = |id| tables.iter().any(|table| table.has_id(id));
        let stored = self.archive.borrow_mut().claim(&identity, &copies, has_id, now(spawner));
        let copy = match &stored {
            _ if has_own_key && copies.is_empty() => String::new(),
            Some(memory) if identity.level_name.is_none() && !copies.contains(&&*memory.copy) => memory.copy.clone(),
            _ => identity.new_copy(&copies),
        };
        active.identity.replace(identity.clone());
        active.copy.replace(copy);
        active.tables.replace(tables);
        self.arrivals.update(|count| count + 1);
        active.arrival.set(self.arrivals.get());
        self.active.borrow_mut().insert(active.name(), active.clone());
        if identity.inside.is_empty() {
            self.reporting.note_owner(&identity.address.key, &owner);
            self.reporting.look_soon();
        }

        let tables = &self.identities.tables;
        active.subject.clone().attach(spawner, &Owner { identity: &identity, node: &owner, tables });
        if owner.is_instance_valid() && self.guests.has(owner.instance_id()) {
            active.put_aside(Memory::default());
        }
        let is_remembered = |it: &Memory| active.forget_after.get() <= 0.0 || it.away < active.forget_after.get();
        if stored.is_some() || has_missed_a_load {
            active.restore(spawner, stored.filter(is_remembered));
        }
        true
    }

    /// Runs user code.
    pub(super) fn detach(&self, spawner: &Spawner, active: &Rc<ActiveMemory>) {
        if !self.holds(active) {
            return;
        }
        let memory = active.snapshot(spawner);
        if !self.holds(active) {
            return;
        }
        self.active.borrow_mut().remove(&active.name());
        self.has_lost_some.set(true);
        let is_in_an_instance = !memory.inside.is_empty();
        if is_in_an_instance && active.node.get().is_some_and(|node| spawner.lives.is_part_of_a_kill(&node)) {
            // Its owner goes for good, with the instance that it is part of.
        } else if let Some(successor) = self.successor_of(spawner, active).filter(|it| self.holds(it)) {
            active.subject.detach(spawner);
            self.active.borrow_mut().remove(&successor.name());
            successor.copy.replace(memory.copy.clone());
            self.active.borrow_mut().insert(successor.name(), successor.clone());
            successor.restore(spawner, Some(memory));
            return;
        } else if active.subject.leaves_instances_behind(spawner) {
            self.left_behind.borrow_mut().push(active.clone());
        } else {
            self.archive.borrow_mut().insert(memory, now(spawner), true);
        }
        active.subject.detach(spawner);
    }

    pub fn tick(&self, spawner: &Spawner, seconds: f64) {
        if self.has_lost_some.take() {
            self.identities.forget_those_unloaded();
        }
        self.archive_those_left_behind(spawner, |active| !active.subject.is_attended(spawner));
        self.report_now_and_then(spawner);
        self.take_up_those_of_former_guests(spawner);
        if self.has_a_new_shift.take() {
            for active in self.all() {
                if let Some((anchor, _)) = active.subject.anchor() {
                    anchor.settle_shift();
                }
            }
        }
        if self.active.borrow().is_empty() {
            return;
        }
        let are_readings_void = !self.odometer.borrow_mut().follow(&spawner.population.borrow().viewers);
        let around = Surroundings { spawner, travelled: self.odometer.borrow().metres, are_readings_void };
        let busy: Vec<_> = self.active.borrow().values().filter(|active| active.has_work()).cloned().collect();
        for active in busy {
            active.subject.clone().tick(around);
            let settings = active.settings.borrow().clone();
            settings.report_missing_properties(|| active.subject.scenes(spawner));
            if active.count_time_away(spawner, seconds) {
                self.forget(spawner, &active);
            }
        }
    }

    /// Its parent starts afresh, and so do the memories inside that one's instances. Runs user code.
    pub(super) fn forget(&self, spawner: &Spawner, active: &ActiveMemory) {
        let (key, copy) = active.name();
        // The key of a level's root ends in a dot.
        let below = key.strip_suffix('.').map_or_else(|| format!("{key}/"), String::from);
        let is_the_only_copy = self.with_key(&key).len() == 1;
        let is_inside = |key: &str, inside: &str, of_copy: &str| {
            key.starts_with(&below) && !inside.is_empty() && (is_the_only_copy || of_copy == copy)
        };
        for inner in self.all() {
            let (key, copy) = inner.name();
            let inside = inner.identity.borrow().inside.clone();
            if is_inside(&key, &inside, &copy) && self.holds(&inner) {
                self.discard(spawner, &inner);
            }
        }
        self.archive.borrow_mut().remove_where(|memory| is_inside(&memory.key, &memory.inside, &memory.copy));
        active.restore(spawner, None);
    }

    /// For one that goes with its instance, and is to leave nothing behind. Runs user code.
    fn discard(&self, spawner: &Spawner, active: &ActiveMemory) {
        self.active.borrow_mut().remove(&active.name());
        active.restore(spawner, None);
        active.subject.detach(spawner);
    }

    pub fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        self.has_a_new_shift.set(true);
        for active in self.all() {
            if let Some((anchor, own)) = active.subject.anchor()
                && own.kind() == dimension.kind()
            {
                anchor.note_shift(offset);
            }
        }
    }

    /// Runs user code.
    pub fn save(&self, spawner: &Spawner) -> String {
        let left_behind = self.left_behind.borrow().clone();
        let mut by_owner = BTreeMap::new();
        let live: Vec<_> = self.all().iter().chain(&left_behind).map(|active| active.snapshot(spawner)).collect();
        // What is archived comes last: during a load it is the new world, which its owners have yet to take.
        for memory in live.into_iter().chain(self.archive.borrow().all(now(spawner))) {
            by_owner.insert((memory.key.clone(), memory.ids.clone(), memory.copy.clone()), memory);
        }
        let (text, problem) = write_world(&by_owner.into_values().collect::<Vec<_>>());
        if let Some(cause) = problem {
            messages::error(format!(
                "SpawnBudget.save_world: load_world will refuse this save, because {cause}. Remember less."
            ));
        }
        text
    }

    /// Runs user code.
    pub fn load(&self, spawner: &Spawner, text: &str) -> Result<(), WorldError> {
        self.replace(spawner, read_world(text)?);
        Ok(())
    }

    /// Runs user code.
    pub fn replace(&self, spawner: &Spawner, memories: Vec<Memory>) {
        self.load_count.update(|count| count + 1);
        let load = self.load_count();
        let mut archive = Archive::default();
        for mut memory in memories {
            memory.set_address(at_present_path(memory.address()));
            memory.alone = memory.alone.into_iter().map(at_present_path).collect();
            archive.insert(memory, now(spawner), false);
        }
        self.archive.replace(archive);
        self.reporting.look_soon();
        for active in self.left_behind.take() {
            active.restore(spawner, None);
        }
        // The outer ones first. They replace their instances, and the memories inside the new ones claim their own.
        let mut all = self.all();
        all.sort_by_cached_key(|active| active.identity.borrow().inside.len());
        for active in all {
            // A handler may have loaded another game, or freed the level.
            if self.load_count() != load || !self.holds(&active) {
                continue;
            }
            let is_in_an_instance = !active.identity.borrow().inside.is_empty();
            if is_in_an_instance && active.is_leaving(spawner) {
                self.discard(spawner, &active);
            } else {
                let memory = self.claim_again(spawner, &active);
                active.restore(spawner, memory);
            }
        }
    }

    pub(super) fn all(&self) -> Vec<Rc<ActiveMemory>> {
        self.active.borrow().values().cloned().collect()
    }

    pub(super) fn with_key(&self, key: &str) -> Vec<Rc<ActiveMemory>> {
        let active = self.active.borrow();
        let from_there = active.range((key.to_owned(), String::new())..);
        from_there.take_while(|((other, _), _)| other == key).map(|(_, active)| active.clone()).collect()
    }

    fn holds(&self, active: &Rc<ActiveMemory>) -> bool {
        self.active.borrow().get(&active.name()).is_some_and(|other| Rc::ptr_eq(other, active))
    }

    fn claim_again(&self, spawner: &Spawner, active: &Rc<ActiveMemory>) -> Option<Memory> {
        let own_copy = active.copy.borrow().clone();
        let mut identity = active.identity.borrow().clone();
        let others = self.with_key(&identity.address.key).into_iter().filter(|other| !Rc::ptr_eq(other, active));
        let others: Vec<_> = others.map(|other| other.copy.borrow().clone()).collect();
        let others: Vec<_> = others.iter().map(String::as_str).collect();
        identity.level_name = Some(own_copy);
        let tables = active.tables.borrow().clone();
        self.archive.borrow_mut().claim(&identity, &others, |id| tables.iter().any(|it| it.has_id(id)), now(spawner))
    }

    /// A level may be loaded again before its last copy has gone.
    fn retire_predecessors(&self, spawner: &Spawner, key: &str) {
        for other in self.with_key(key) {
            if other.is_leaving(spawner) {
                self.detach(spawner, &other);
            }
        }
        self.archive_those_left_behind(spawner, |it| it.identity.borrow().address.key == key);
    }

    /// What is still alive of them is despawned, and will come back from the archive. Runs user code.
    fn archive_those_left_behind(&self, spawner: &Spawner, is_due: impl Fn(&ActiveMemory) -> bool) {
        if self.left_behind.borrow().is_empty() {
            return;
        }
        let (due, others): (Vec<_>, _) = self.left_behind.take().into_iter().partition(|active| is_due(active));
        self.left_behind.replace(others);
        for active in due {
            let memory = active.snapshot(spawner);
            self.archive.borrow_mut().insert(memory, now(spawner), true);
            active.restore(spawner, None);
        }
    }
}

/// A level's file may have been moved since the save.
fn at_present_path(mut address: Address) -> Address {
    if let Some(path) = path_of_uid(&address.uid) {
        address.set_file(&path);
    }
    address
}
