//! Memories: what sources, directors and streamers keep across distance, level changes and save games.

mod absentees;
mod classes;
mod remembering;
mod sources;
mod subject;
mod values;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::Odometer;
use spawn_budget_core::saves::{Memory, WorldError, read_world, write_world};

use crate::engine::files::path_of_uid;
use crate::engine::{NodeRef, StateCell, lineage, messages};
use crate::spawner::Spawner;
use subject::Surroundings;

pub use absentees::{Absentee, Absentees, Way, scenes_of};
pub use remembering::{Recollection, Remembering};
pub use subject::{Subject, SubjectNode};

/// In a key that was made from a level's file, it stands between that and the path within it.
pub const IN_FILE: char = '#';

/// A memory whose node is in the tree.
pub struct Present {
    pub key: String,
    pub uid: String,
    pub node: NodeRef<Node>,
    pub subject: Rc<dyn Subject>,
    pub forget_after: Cell<f64>,
    pub away: Cell<f64>,
}

#[derive(Default)]
pub struct Memories {
    present: StateCell<BTreeMap<String, Rc<Present>>>,
    /// Those whose level is not loaded, each with the game time since which.
    stored: StateCell<BTreeMap<String, (Memory, f64)>>,
    odometer: StateCell<Odometer>,
    /// How often the world has been loaded or forgotten.
    loads: Cell<u64>,
}

impl Memories {
    pub fn loads(&self) -> u64 {
        self.loads.get()
    }

    /// False, with a warning, where another has that key. `has_missed_a_load` is for one that was outside the tree
    /// meanwhile. Runs user code.
    pub fn attach(&self, spawner: &Spawner, present: &Rc<Present>, has_missed_a_load: bool) -> bool {
        let holder = self.present.borrow().get(&present.key).cloned();
        if let Some((holder, node)) = holder.and_then(|it| Some((it.clone(), it.node.get()?))) {
            // A level may be loaded again before its last copy has gone.
            if !lineage(node.clone()).any(|it| it.is_queued_for_deletion()) {
                let [this, other] =
                    [present.node.get(), Some(node)].map(|it| it.map(|it| messages::describe(&it)).unwrap_or_default());
                messages::warn(format!(
                    "{this} remembers nothing, because {other} has its key \"{}\". Give it another.",
                    present.key
                ));
                return false;
            }
            self.detach(spawner, &holder);
        }
        self.present.borrow_mut().insert(present.key.clone(), present.clone());
        let stored = self.stored.borrow_mut().remove(&present.key).map(|stored| aged(spawner, stored));
        present.subject.clone().attach(spawner);
        let is_remembered = |it: &Memory| present.forget_after.get() <= 0.0 || it.away < present.forget_after.get();
        match stored {
            Some(memory) if is_remembered(&memory) => present.restore(spawner, Some(memory), has_missed_a_load),
            None if !has_missed_a_load => {}
            _ => present.restore(spawner, None, false),
        }
        true
    }

    /// Runs user code.
    pub fn detach(&self, spawner: &Spawner, present: &Rc<Present>) {
        let holds_its_key = || self.present.borrow().get(&present.key).is_some_and(|it| Rc::ptr_eq(it, present));
        if let Some(memory) = holds_its_key().then(|| present.snapshot(spawner)).filter(|_| holds_its_key()) {
            self.present.borrow_mut().remove(&present.key);
            self.stored.borrow_mut().insert(present.key.clone(), (memory, spawner.population.borrow().now()));
            present.subject.detach(spawner);
        }
    }

    pub fn tick(&self, spawner: &Spawner, seconds: f64) {
        let Some(all) = Some(self.all()).filter(|all| !all.is_empty()) else { return };
        let are_readings_void = !self.odometer.borrow_mut().follow(&spawner.population.borrow().viewers);
        let travelled = self.odometer.borrow().metres;
        for present in all {
            present.subject.clone().tick(Surroundings { spawner, travelled, are_readings_void });
            if present.forget_after.get() > 0.0 {
                let before = present.away.replace(if present.subject.is_attended(spawner) {
                    0.0
                } else {
                    present.away.get() + seconds
                });
                if (before..=present.away.get()).contains(&present.forget_after.get()) {
                    present.subject.clone().restore(spawner, None, false);
                }
            }
        }
    }

    /// Runs user code.
    pub fn save(&self, spawner: &Spawner) -> String {
        let mut memories: BTreeMap<_, _> = self.all().iter().map(|it| (it.key.clone(), it.snapshot(spawner))).collect();
        for (key, stored) in self.stored.borrow().iter() {
            memories.insert(key.clone(), aged(spawner, stored.clone()));
        }
        let (text, problem) = write_world(&memories.into_values().collect::<Vec<_>>());
        problem.inspect(|cause| {
            messages::error(format!(
                "SpawnBudget.save_world: load_world will refuse this save, because {cause}. Remember less."
            ))
        });
        text
    }

    /// Runs user code.
    pub fn load(&self, spawner: &Spawner, text: &str) -> Result<(), WorldError> {
        self.replace(spawner, read_world(text)?);
        Ok(())
    }

    /// Runs user code.
    pub fn replace(&self, spawner: &Spawner, memories: Vec<Memory>) {
        self.loads.update(|loads| loads + 1);
        let now = spawner.population.borrow().now();
        let key_of = |it: &Memory| match path_of_uid(&it.uid).zip(it.key.split_once(IN_FILE)) {
            Some((path, (_, within))) => format!("{path}{IN_FILE}{within}"),
            None => it.key.clone(),
        };
        // They wait there meanwhile, so that a save from a handler finds the new world.
        self.stored
            .replace(memories.into_iter().map(|it| (key_of(&it), (Memory { key: key_of(&it), ..it }, now))).collect());
        for present in self.all() {
            let memory = self.stored.borrow_mut().remove(&present.key);
            present.restore(spawner, memory.map(|(memory, _)| memory), true);
        }
    }

    fn all(&self) -> Vec<Rc<Present>> {
        self.present.borrow().values().cloned().collect()
    }
}

impl Present {
    pub fn restore(&self, spawner: &Spawner, memory: Option<Memory>, is_a_load: bool) {
        self.away.set(memory.as_ref().map_or(0.0, |it| it.away));
        self.subject.clone().restore(spawner, memory, is_a_load);
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        Memory { key: self.key.clone(), uid: self.uid.clone(), away: self.away.get(), ..self.subject.snapshot(spawner) }
    }
}

fn aged(spawner: &Spawner, (mut memory, since): (Memory, f64)) -> Memory {
    memory.pass(spawner.population.borrow().now() - since);
    memory
}
