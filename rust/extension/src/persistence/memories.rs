//! Every memory of the running game by its key, whether its level is loaded or not.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::Odometer;
use spawn_budget_core::saves::{Memory, WorldError, read_world, write_world};

use super::subject::{Subject, ViewerTravel};
use crate::engine::files::path_of_uid;
use crate::engine::{NodeRef, StateCell, lineage, messages};
use crate::spawner::Spawner;

/// In a key that was made from a level's file, it stands between that file's path and the node's path within it.
pub(super) const KEY_SEPARATOR: char = '#';

/// A memory whose node is in the tree.
pub(super) struct ActiveMemory {
    pub key: String,
    /// Of the level's file, where the key starts with that.
    pub uid: String,
    pub node: NodeRef<Node>,
    pub subject: Rc<dyn Subject>,
    pub forget_after: Cell<f64>,
    /// For how long no viewer has been there.
    pub seconds_away: Cell<f64>,
}

/// A memory whose level is not loaded.
#[derive(Clone)]
struct StoredMemory {
    memory: Memory,
    /// In game time.
    stored_at: f64,
}

#[derive(Default)]
pub struct Memories {
    active: StateCell<BTreeMap<String, Rc<ActiveMemory>>>,
    stored: StateCell<BTreeMap<String, StoredMemory>>,
    odometer: StateCell<Odometer>,
    /// How often the world has been loaded or forgotten.
    load_count: Cell<u64>,
}

impl Memories {
    pub(super) fn load_count(&self) -> u64 {
        self.load_count.get()
    }

    /// Gives the subject what is stored under the memory's key. False, with a warning, where another has that key.
    ///
    /// `has_missed_a_load` means that the world was loaded while the node was outside the tree. Runs user code.
    pub(super) fn attach(&self, spawner: &Spawner, active: &Rc<ActiveMemory>, has_missed_a_load: bool) -> bool {
        if !self.free_key_for(spawner, active) {
            return false;
        }
        self.active.borrow_mut().insert(active.key.clone(), active.clone());
        let stored = self.stored.borrow_mut().remove(&active.key);
        let stored = stored.map(|stored| stored.aged_until_now(spawner));
        active.subject.clone().attach(spawner);
        let forget_after = active.forget_after.get();
        match stored {
            Some(memory) if forget_after <= 0.0 || memory.away < forget_after => {
                active.restore(spawner, Some(memory), has_missed_a_load);
            }
            None if !has_missed_a_load => {}
            _ => active.start_afresh(spawner),
        }
        true
    }

    /// False, with a warning, if another memory has the key and is staying. Runs user code.
    fn free_key_for(&self, spawner: &Spawner, newcomer: &ActiveMemory) -> bool {
        let Some(holder) = self.active.borrow().get(&newcomer.key).cloned() else { return true };
        let Some(holder_node) = holder.node.get() else { return true };
        // A level may be loaded again before its last copy has been freed.
        if lineage(holder_node.clone()).any(|node| node.is_queued_for_deletion()) {
            self.detach(spawner, &holder);
            return true;
        }
        let this = newcomer.node.get().map(|node| messages::describe(&node)).unwrap_or_default();
        let other = messages::describe(&holder_node);
        messages::warn(format!(
            "{this} remembers nothing, because {other} has its key \"{}\". Give it another.",
            newcomer.key
        ));
        false
    }

    /// Stores what the subject has, until a memory with the same key enters the tree. Runs user code.
    pub(super) fn detach(&self, spawner: &Spawner, active: &Rc<ActiveMemory>) {
        if !self.is_attached(active) {
            return;
        }
        let memory = active.snapshot(spawner);
        // The snapshot ran scripts, which may have detached it.
        if !self.is_attached(active) {
            return;
        }
        self.active.borrow_mut().remove(&active.key);
        let stored_at = spawner.population.borrow().now();
        self.stored.borrow_mut().insert(active.key.clone(), StoredMemory { memory, stored_at });
        active.subject.detach(spawner);
    }

    fn is_attached(&self, active: &Rc<ActiveMemory>) -> bool {
        self.active.borrow().get(&active.key).is_some_and(|holder| Rc::ptr_eq(holder, active))
    }

    pub fn tick(&self, spawner: &Spawner, seconds: f64) {
        let all = self.all_active();
        if all.is_empty() {
            return;
        }
        let has_restarted = !self.odometer.borrow_mut().follow(&spawner.population.borrow().viewers);
        let travel = ViewerTravel { metres: self.odometer.borrow().metres, has_restarted };
        for active in all {
            active.subject.clone().tick(spawner, travel);
            active.count_time_away(spawner, seconds);
        }
    }

    /// Runs user code.
    pub fn save(&self, spawner: &Spawner) -> String {
        let mut memories = BTreeMap::new();
        for active in &self.all_active() {
            memories.insert(active.key.clone(), active.snapshot(spawner));
        }
        for (key, stored) in self.stored.borrow().iter() {
            memories.insert(key.clone(), stored.clone().aged_until_now(spawner));
        }
        let (text, problem) = write_world(&memories.into_values().collect::<Vec<_>>());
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

    /// Makes these the whole world. A subject that has none among them starts afresh. Runs user code.
    pub fn replace(&self, spawner: &Spawner, memories: Vec<Memory>) {
        self.load_count.update(|count| count + 1);
        let stored_at = spawner.population.borrow().now();
        let mut stored = BTreeMap::new();
        for mut memory in memories {
            memory.key = present_key(&memory);
            stored.insert(memory.key.clone(), StoredMemory { memory, stored_at });
        }
        // All are stored before any is restored, so that a signal handler which saves finds the new world.
        self.stored.replace(stored);
        for active in self.all_active() {
            let stored = self.stored.borrow_mut().remove(&active.key);
            active.restore(spawner, stored.map(|stored| stored.memory), true);
        }
    }

    /// A copy, because user code may add and remove memories.
    fn all_active(&self) -> Vec<Rc<ActiveMemory>> {
        self.active.borrow().values().cloned().collect()
    }
}

/// The key with the path that its level's file has today, which may have been moved since the save.
fn present_key(memory: &Memory) -> String {
    if let Some(path) = path_of_uid(&memory.uid)
        && let Some((_, node_path)) = memory.key.split_once(KEY_SEPARATOR)
    {
        return format!("{path}{KEY_SEPARATOR}{node_path}");
    }
    memory.key.clone()
}

impl ActiveMemory {
    /// Runs user code.
    pub fn start_afresh(&self, spawner: &Spawner) {
        self.restore(spawner, None, false);
    }

    fn restore(&self, spawner: &Spawner, memory: Option<Memory>, is_a_load: bool) {
        self.seconds_away.set(memory.as_ref().map_or(0.0, |it| it.away));
        self.subject.clone().restore(spawner, memory, is_a_load);
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        let away = self.seconds_away.get();
        Memory { key: self.key.clone(), uid: self.uid.clone(), away, ..self.subject.snapshot(spawner) }
    }

    /// The subject starts afresh in the frame in which `forget_after` is reached. Runs user code.
    fn count_time_away(&self, spawner: &Spawner, seconds: f64) {
        if self.forget_after.get() > 0.0 {
            let is_attended = self.subject.is_attended(spawner);
            let before = self.seconds_away.get();
            let after = if is_attended { 0.0 } else { before + seconds };
            self.seconds_away.set(after);
            if (before..=after).contains(&self.forget_after.get()) {
                self.subject.clone().restore(spawner, None, false);
            }
        }
    }
}

impl StoredMemory {
    fn aged_until_now(mut self, spawner: &Spawner) -> Memory {
        self.memory.age_by(spawner.population.borrow().now() - self.stored_at);
        self.memory
    }
}
