//! A director's memory: its encounter, and the places and states of those that it owes.

use std::rc::Rc;

use godot::prelude::*;
use serde_json::value::RawValue;
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::saves::Memory;

use super::state::{DirectorMemory, DirectorState};
use crate::lives::{LifeMemory, LifeSnapshot, Returning};
use crate::persistence::{Absentee, Absentees, Remembering, Subject, Way, scenes_of};
use crate::space::Dimension;
use crate::spawner::Spawner;

struct Fight {
    director: Rc<DirectorState>,
    absentees: Rc<Absentees>,
}

pub fn of_director(
    director: Rc<DirectorState>,
    dimension: &'static dyn Dimension,
    level: Option<Gd<Node>>,
) -> Rc<dyn Subject> {
    Rc::new(Fight { director, absentees: Absentees::new(dimension, level) })
}

impl LifeMemory for Fight {
    fn left(&self, life: LifeId, snapshot: LifeSnapshot) -> bool {
        self.absentees.left(life, snapshot)
    }

    fn read_leavers(&self) {
        self.absentees.read_leavers();
    }
}

impl DirectorMemory for Fight {
    fn recall(self: Rc<Self>, scene: Option<&Gd<PackedScene>>) -> Option<Returning> {
        let name = self.absentees.name_of(scene);
        let number =
            *self.absentees.all.borrow().iter().find(|(_, it)| it.way == Way::Away && it.scene.path == name.path)?.0;
        self.absentees.recall(number)
    }

    fn forget_the_away(&self) {
        self.absentees.clear(None);
    }
}

impl Subject for Fight {
    fn set_remembering(&self, remembering: Rc<Remembering>) {
        self.absentees.remembering.replace(remembering);
    }

    fn attach(self: Rc<Self>, _spawner: &Spawner) {
        self.director.memory.replace(Some(self.clone()));
    }

    fn detach(&self, _spawner: &Spawner) {
        self.director.memory.take();
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        let mut memory =
            Memory { director: RawValue::from_string(self.director.save(Some(spawner))).ok(), ..Memory::default() };
        let (all, _) = self.absentees.with_the_living(spawner, &self.director.lives());
        all.into_iter().filter(|it| it.slot.is_none()).for_each(|it| it.add_to(&mut memory, String::new()));
        memory
    }

    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Memory>, _is_a_load: bool) {
        let (memory, lives) = (memory.unwrap_or_default(), self.director.lives());
        if memory.director.as_ref().is_none_or(|json| self.director.load(Some(spawner), json.get()).is_err()) {
            self.director.start_afresh(spawner);
        }
        let scenes = scenes_of(&memory);
        for record in memory.records.into_iter().filter(|it| it.killed.is_none()) {
            let scene = scenes[record.scene].clone();
            self.absentees.insert(Absentee::of(record, scene, None));
        }
        // At once, so that none stands beside the one that returns in its place.
        spawner.lives.end_all(&lives, Reason::Cleared);
    }

    fn counts(&self, _spawner: &Spawner) -> [usize; 2] {
        [self.absentees.all.borrow().len(), self.director.encounter.borrow().killed()]
    }

    fn is_attended(&self, spawner: &Spawner) -> bool {
        let is_near = |source: &_| spawner.population.borrow().is_source_in_range(*source);
        let fights = self.director.encounter.borrow().is_running() && !self.director.is_dormant();
        fights || self.director.setup().is_some_and(|setup| setup.sources.iter().any(is_near))
    }
}
