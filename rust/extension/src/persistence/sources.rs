//! A source's memory: its kills, and those that keep their slots while they are away.

use std::cell::Cell;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use spawn_budget_core::lives::Reason;
use spawn_budget_core::saves::{FileName, Memory, Record};
use spawn_budget_core::sources::{Kills, SourceId};
use spawn_budget_core::{Bounds, Place};

use super::absentees::{Absentee, Absentees, Way, scenes_of};
use super::remembering::Remembering;
use super::subject::{Subject, Surroundings};
use crate::sources::Choice;
use crate::space::Dimension;
use crate::spawner::Spawner;

const MOST_RECALLS_PER_FRAME: usize = 256;
/// Even with viewers that stand still, it looks this often, because rings may be edited and levels moved.
const FRAMES_PER_LOOK: u32 = 30;

struct SourceMemory {
    id: SourceId,
    absentees: Rc<Absentees>,
    /// The odometer's reading before which no viewer can be near one that is away.
    asleep_until: Cell<f64>,
    frames: Cell<u32>,
}

pub fn of_source(id: SourceId, dimension: &'static dyn Dimension, level: Option<Gd<Node>>) -> Rc<dyn Subject> {
    Rc::new(SourceMemory {
        id,
        absentees: Absentees::new(dimension, level),
        asleep_until: Cell::new(0.0),
        frames: Cell::new(0),
    })
}

/// Its number, its slot and its place.
type NearOne = (u64, usize, Place);

struct Entry {
    /// Its place in the source's list, as text.
    name: String,
    scene: Rc<FileName>,
    choice: Choice,
}

impl SourceMemory {
    fn entries(&self, spawner: &Spawner) -> Vec<Entry> {
        let entry = |(place, choice): (usize, Choice)| {
            let scene = self.absentees.name_of((!spawner.sources.has_a_crowd(self.id)).then_some(&choice.scene));
            Entry { name: place.to_string(), scene, choice }
        };
        spawner.sources.numbered_choices(self.id).into_iter().map(entry).collect()
    }

    fn give_up(&self, spawner: &Spawner, absentees: impl IntoIterator<Item = Absentee>) {
        let slots = absentees.into_iter().filter(|it| !matches!(it.way, Way::Arriving(_))).filter_map(|it| it.slot);
        slots.for_each(|slot| spawner.population.borrow_mut().keep_slot(self.id, slot, false));
    }

    fn set_keeper(&self, spawner: &Spawner, is_on: bool) {
        let keeper = is_on.then(|| self.absentees.clone() as _);
        spawner
            .population
            .borrow_mut()
            .source_data_mut(self.id)
            .into_iter()
            .for_each(|data| data.memory = keeper.clone());
    }

    /// Those that a viewer is near, and how far the viewers can go before another is.
    fn near_ones(&self, spawner: &Spawner) -> Option<(Vec<NearOne>, f32)> {
        let up = spawner.sources.up_of(self.id);
        let (population, frame) = (spawner.population.borrow(), self.absentees.level_frame());
        let rules = population.get_source(self.id).map(|it| it.rules).filter(|it| it.enabled)?;
        let (home, ring) =
            (population.source_place(self.id)?, rules.rings.in_force(population.limits.ring_scale as f32).spawn_in);
        let (mut near, mut leeway) = (Vec::new(), f32::INFINITY);
        let has_fallen = |place: &mut Affine3A| {
            let offset = frame.transform_point3(place.translation.into()) - home.position;
            up.is_some_and(|up| -offset.dot(up) > ring.max(offset.reject_from_normalized(up).length()))
        };
        for (number, it) in self.absentees.all.borrow_mut().iter_mut().filter(|(_, it)| it.way == Way::Away) {
            // No viewer may ever come near one that fell out of the world, so it returns to its source.
            it.place.take_if(has_fallen);
            let place = it
                .place
                .map_or(home, |place| Place { position: frame.transform_point3(place.translation.into()), ..home });
            let gap = population.viewers.distance(place)? - ring;
            leeway = leeway.min(gap);
            near.extend(
                it.slot
                    .filter(|_| gap <= 0.0 && near.len() < MOST_RECALLS_PER_FRAME)
                    .map(|slot| (*number, slot, place)),
            );
        }
        Some((near, leeway))
    }
}

impl Subject for SourceMemory {
    fn set_remembering(&self, remembering: Rc<Remembering>) {
        self.absentees.remembering.replace(remembering);
    }

    fn attach(self: Rc<Self>, spawner: &Spawner) {
        self.set_keeper(spawner, true);
    }

    fn detach(&self, spawner: &Spawner) {
        self.set_keeper(spawner, false);
        self.give_up(spawner, self.absentees.clear(Some(spawner)));
        spawner.requests.announce_cancellations();
    }

    fn tick(self: Rc<Self>, Surroundings { spawner, travelled, are_readings_void }: Surroundings) {
        self.frames.update(|frames| frames.wrapping_add(1));
        let is_due = are_readings_void
            || travelled >= self.asleep_until.get()
            || self.frames.get().is_multiple_of(FRAMES_PER_LOOK);
        if self.absentees.all.borrow().is_empty()
            || !(self.absentees.has_changed.take() | is_due)
            || !spawner.sources.may_run(self.id)
        {
            return;
        }
        let (near, leeway) = self.near_ones(spawner).unwrap_or((Vec::new(), f32::INFINITY));
        self.asleep_until.set(travelled + f64::from(leeway));
        let entries = if near.is_empty() { Vec::new() } else { self.entries(spawner) };
        for (number, slot, place) in near {
            let Some(entry) = entries.iter().find(|it| it.choice.index == slot) else {
                let gone = self.absentees.all.borrow_mut().remove(&number);
                self.give_up(spawner, gone);
                continue;
            };
            let has_floor = spawner
                .sources
                .placer
                .has_floor_under(place.world, Bounds::between(place.position - Vec3::ONE, place.position + Vec3::ONE));
            self.absentees
                .recall(number)
                .filter(|_| has_floor)
                .map(|recall| spawner.sources.bring_back(self.id, &entry.choice, recall));
        }
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        let (entries, mut memory) = (self.entries(spawner), Memory::default());
        let (lives, mut kills, delay) = {
            let population = spawner.population.borrow();
            let Some(source) = population.get_source(self.id) else { return memory };
            let delay = source.rules.respawn_delay;
            (population.lives_of(self.id), source.kills().ages(population.now(), delay).collect::<Vec<_>>(), delay)
        };
        let (all, doomed) = self.absentees.with_the_living(spawner, &lives);
        kills.extend(doomed.iter().filter(|_| delay != 0.0).filter_map(|it| Some((0.0, it.slot?))));
        let entry_of = |slot: Option<usize>| entries.iter().find(|it| Some(it.choice.index) == slot);
        for (entry, absentee) in all.into_iter().filter_map(|it| Some((entry_of(it.slot)?, it))) {
            absentee.add_to(&mut memory, entry.name.clone());
        }
        for (entry, age) in kills.into_iter().filter_map(|(age, slot)| Some((entry_of(Some(slot))?, age))) {
            let scene = memory.scene_index(&entry.scene);
            memory.records.push(Record {
                name: entry.name.as_str().into(),
                scene,
                killed: Some(age),
                ..Record::default()
            });
        }
        memory
    }

    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Memory>, _is_a_load: bool) {
        let (entries, memory) = (self.entries(spawner), memory.unwrap_or_default());
        self.give_up(spawner, self.absentees.clear(Some(spawner)));
        let mut population = spawner.population.borrow_mut();
        let Some(most) = population.get_source(self.id).map(|it| it.rules.max_alive) else { return };
        let (scenes, now, mut kills) = (scenes_of(&memory), population.now(), Vec::new());
        population.cancel_where(|request| request.order.source == Some(self.id) && request.order.entry.is_some());
        let lives: Vec<_> =
            population.lives_of(self.id).into_iter().filter(|life| population.take_slot(*life)).collect();
        // A patch may have reordered the entries, or removed some.
        let entry_of = |record: &Record| {
            entries
                .iter()
                .filter(|it| it.scene.path == scenes[record.scene].path)
                .min_by_key(|it| *it.name != *record.name)
        };
        for (entry, record) in memory.records.into_iter().filter_map(|it| Some((entry_of(&it)?, it))).take(most) {
            if let Some(age) = record.killed {
                kills.push((now - age, entry.choice.index));
            } else {
                population.keep_slot(self.id, entry.choice.index, true);
                self.absentees.insert(Absentee::of(record, entry.scene.clone(), Some(entry.choice.index)));
            }
        }
        population.swap_kills(self.id, Kills::of(kills));
        drop(population);
        spawner.lives.remove_corpses(spawner.sources.corpses_of(self.id));
        spawner.lives.end_all(&lives, Reason::Cleared);
        spawner.requests.announce_cancellations();
    }

    fn counts(&self, spawner: &Spawner) -> [usize; 2] {
        let population = spawner.population.borrow();
        let kills =
            population.get_source(self.id).map(|it| it.kills().count_at(population.now(), it.rules.respawn_delay));
        [self.absentees.all.borrow().len(), kills.unwrap_or(0)]
    }

    fn is_attended(&self, spawner: &Spawner) -> bool {
        let population = spawner.population.borrow();
        population.is_source_in_range(self.id) || population.get_source(self.id).is_some_and(|it| it.live() > 0)
    }
}
