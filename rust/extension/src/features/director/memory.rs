//! A director as the subject of a memory: its encounter, and the places and states of the instances that it owes.

use std::rc::Rc;

use godot::prelude::*;
use serde_json::value::RawValue;
use spawn_budget_core::lives::Reason;
use spawn_budget_core::saves::Memory;
use spawn_budget_core::sources::SourceId;

use super::state::DirectorState;
use crate::persistence::{Absentee, Absentees, MemoryCounts, MemorySettings, Subject, scenes_of};
use crate::space::Dimension;
use crate::spawner::Spawner;

pub(super) struct DirectorMemory {
    director: Rc<DirectorState>,
    absentees: Rc<Absentees>,
}

impl DirectorMemory {
    pub fn new(director: Rc<DirectorState>, dimension: &'static dyn Dimension, level: Option<Gd<Node>>) -> Self {
        Self { director, absentees: Absentees::new(dimension, level) }
    }
}

impl Subject for DirectorMemory {
    fn set_settings(&self, settings: Rc<MemorySettings>) {
        self.absentees.settings.replace(settings);
    }

    fn attach(self: Rc<Self>, _spawner: &Spawner) {
        self.director.absentees.replace(Some(self.absentees.clone()));
    }

    fn detach(&self, _spawner: &Spawner) {
        self.director.absentees.take();
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        let director = RawValue::from_string(self.director.save(Some(spawner))).ok();
        let mut memory = Memory { director, ..Memory::default() };
        let instances = self.absentees.with_the_living(spawner, &self.director.lives());
        // An adopted one that holds a slot is its source's to remember.
        for absentee in instances.survivors.into_iter().filter(|absentee| absentee.slot.is_none()) {
            absentee.add_to(&mut memory, String::new());
        }
        memory
    }

    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Memory>, _is_a_load: bool) {
        let memory = memory.unwrap_or_default();
        let replaced = self.director.lives();
        let is_loaded = match &memory.director {
            Some(json) => self.director.load(Some(spawner), json.get()).is_ok(),
            None => false,
        };
        if !is_loaded {
            self.director.start_afresh(spawner);
        }
        let scenes = scenes_of(&memory);
        for record in memory.records.into_iter().filter(|record| record.killed.is_none()) {
            let scene = scenes[record.scene].clone();
            self.absentees.insert(Absentee::from_record(record, scene, None));
        }
        // At once and not under the budget, so that none stands beside the one that returns in its place.
        spawner.lives.end_all(&replaced, Reason::Cleared);
    }

    fn counts(&self, _spawner: &Spawner) -> MemoryCounts {
        MemoryCounts { away: self.absentees.all.borrow().len(), killed: self.director.encounter.borrow().killed() }
    }

    fn is_attended(&self, spawner: &Spawner) -> bool {
        let is_running = self.director.encounter.borrow().is_running() && !self.director.is_dormant();
        let is_near = |source: &SourceId| spawner.population.borrow().is_source_in_range(*source);
        is_running || self.director.setup().is_some_and(|setup| setup.sources.iter().any(is_near))
    }
}
