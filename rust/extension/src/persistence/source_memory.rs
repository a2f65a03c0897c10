//! A source's memory: its kills, and the instances that keep their slots while they are away.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::lives::Reason;
use spawn_budget_core::saves::{FileName, Memory, Record};
use spawn_budget_core::sources::{Kills, SourceId};
use spawn_budget_core::{Bounds, Place};

use super::absentees::{Absentee, AbsenteeStatus, Absentees, InstancesToSave, scenes_of};
use super::instance_state::MemorySettings;
use super::subject::{MemoryCounts, Subject, ViewerTravel};
use crate::lives::LifeMemory;
use crate::sources::Choice;
use crate::space::Dimension;
use crate::spawner::Spawner;

const MOST_RETURNS_PER_FRAME: usize = 256;
/// Even with viewers that stand still, it searches this often, because rings may be edited and levels moved.
const FRAMES_PER_SEARCH: u32 = 30;

pub(super) struct SourceMemory {
    id: SourceId,
    absentees: Rc<Absentees>,
    /// The odometer's reading before which no viewer can be near one that is away.
    asleep_until: Cell<f64>,
    frames: Cell<u32>,
}

/// One of the source's entries.
struct Entry {
    /// Its place in the source's list, as text.
    name: String,
    scene: Rc<FileName>,
    choice: Choice,
}

/// What a search among those that are away has found.
struct Search {
    near: Vec<NearAbsentee>,
    /// How far the viewers can go before one is near.
    least_gap: f32,
}

/// One that is within the spawn ring of a viewer.
struct NearAbsentee {
    number: u64,
    slot: usize,
    place: Place,
}

impl SourceMemory {
    pub fn new(id: SourceId, dimension: &'static dyn Dimension, level: Option<Gd<Node>>) -> Self {
        Self { id, absentees: Absentees::new(dimension, level), asleep_until: Cell::new(0.0), frames: Cell::new(0) }
    }

    fn entries(&self, spawner: &Spawner) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (place, choice) in spawner.sources.numbered_choices(self.id) {
            let scene = if spawner.sources.has_a_crowd(self.id) { None } else { Some(&choice.scene) };
            entries.push(Entry { name: place.to_string(), scene: self.absentees.name_of(scene), choice });
        }
        entries
    }

    fn give_up_slot(&self, spawner: &Spawner, absentee: &Absentee) {
        // The slot of one that is arriving has passed to its new life.
        if !absentee.is_arriving()
            && let Some(slot) = absentee.slot
        {
            spawner.population.borrow_mut().keep_slot(self.id, slot, false);
        }
    }

    /// The caller has to announce the cancelled requests.
    fn forget_absentees(&self, spawner: &Spawner) {
        for absentee in self.absentees.cancel_all(spawner) {
            self.give_up_slot(spawner, &absentee);
        }
    }

    /// Who is told when one of the source's instances leaves alive.
    fn set_life_memory(&self, spawner: &Spawner, memory: Option<Rc<dyn LifeMemory>>) {
        if let Some(data) = spawner.population.borrow_mut().source_data_mut(self.id) {
            data.memory = memory;
        }
    }

    /// `None` if the source is disabled or outside the tree, or its world has no viewer.
    fn search(&self, spawner: &Spawner) -> Option<Search> {
        let up = spawner.sources.up_of(self.id);
        let level_frame = self.absentees.level_frame();
        let population = spawner.population.borrow();
        let rules = population.get_source(self.id).map(|it| it.rules).filter(|it| it.enabled)?;
        let home = population.source_place(self.id)?;
        let ring = rules.rings.in_force(population.limits.ring_scale as f32).spawn_in;
        let mut search = Search { near: Vec::new(), least_gap: f32::INFINITY };
        for (&number, absentee) in self.absentees.all.borrow_mut().iter_mut() {
            if absentee.status != AbsenteeStatus::Away {
                continue;
            }
            let mut place = home;
            if let Some(frame) = absentee.place {
                let position = level_frame.transform_point3(frame.translation.into());
                // No viewer may ever come near one that fell out of the world, so it returns to its source.
                if up.is_some_and(|up| has_fallen(position - home.position, up, ring)) {
                    absentee.place = None;
                } else {
                    place.position = position;
                }
            }
            let gap = population.viewers.distance(place)? - ring;
            search.least_gap = search.least_gap.min(gap);
            if gap <= 0.0
                && search.near.len() < MOST_RETURNS_PER_FRAME
                && let Some(slot) = absentee.slot
            {
                search.near.push(NearAbsentee { number, slot, place });
            }
        }
        Some(search)
    }

    /// Runs user code.
    fn bring_back(&self, spawner: &Spawner, near: NearAbsentee, entries: &[Entry]) {
        let NearAbsentee { number, slot, place } = near;
        let Some(entry) = entry_of_slot(entries, slot) else {
            let without_an_entry = self.absentees.all.borrow_mut().remove(&number);
            if let Some(absentee) = without_an_entry {
                self.give_up_slot(spawner, &absentee);
            }
            return;
        };
        let body = Bounds::between(place.position - Vec3::ONE, place.position + Vec3::ONE);
        if spawner.sources.placer.has_floor_under(place.world, body)
            && let Some(returning) = self.absentees.returning(number)
        {
            spawner.sources.bring_back(self.id, &entry.choice, returning);
        }
    }
}

/// Whether it is further below its source than the spawn ring, and than it is to the side.
fn has_fallen(offset: Vec3, up: Vec3, ring: f32) -> bool {
    -offset.dot(up) > ring.max(offset.reject_from_normalized(up).length())
}

fn entry_of_slot(entries: &[Entry], slot: usize) -> Option<&Entry> {
    entries.iter().find(|entry| entry.choice.index == slot)
}

/// A patch of the game may have reordered the entries or removed some, so the scene decides before the place does.
fn entry_of_record<'a>(entries: &'a [Entry], record: &Record, scene: &FileName) -> Option<&'a Entry> {
    entries.iter().filter(|entry| entry.scene.path == scene.path).min_by_key(|entry| *entry.name != *record.name)
}

impl Subject for SourceMemory {
    fn set_settings(&self, settings: Rc<MemorySettings>) {
        self.absentees.settings.replace(settings);
    }

    fn attach(self: Rc<Self>, spawner: &Spawner) {
        self.set_life_memory(spawner, Some(self.absentees.clone()));
    }

    fn detach(&self, spawner: &Spawner) {
        self.set_life_memory(spawner, None);
        self.forget_absentees(spawner);
        spawner.requests.announce_cancellations();
    }

    fn tick(self: Rc<Self>, spawner: &Spawner, travel: ViewerTravel) {
        self.frames.update(|frames| frames.wrapping_add(1));
        if self.absentees.all.borrow().is_empty() {
            return;
        }
        let is_due = self.absentees.has_changed.take()
            || travel.has_restarted
            || travel.metres >= self.asleep_until.get()
            || self.frames.get().is_multiple_of(FRAMES_PER_SEARCH);
        if !is_due || !spawner.sources.may_run(self.id) {
            return;
        }
        let Some(search) = self.search(spawner) else {
            self.asleep_until.set(f64::INFINITY);
            return;
        };
        self.asleep_until.set(travel.metres + f64::from(search.least_gap));
        if search.near.is_empty() {
            return;
        }
        let entries = self.entries(spawner);
        for near in search.near {
            self.bring_back(spawner, near, &entries);
        }
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        let entries = self.entries(spawner);
        let population = spawner.population.borrow();
        let Some(source) = population.get_source(self.id) else { return Memory::default() };
        let respawn_delay = source.rules.respawn_delay;
        let lives = population.lives_of(self.id);
        let mut kills: Vec<_> = source.kills().ages(population.now(), respawn_delay).collect();
        drop(population);

        let InstancesToSave { survivors, doomed } = self.absentees.with_the_living(spawner, &lives);
        if respawn_delay != 0.0 {
            kills.extend(doomed.iter().filter_map(|snapshot| Some((0.0, snapshot.slot?))));
        }
        let mut memory = Memory::default();
        for absentee in survivors {
            if let Some(entry) = absentee.slot.and_then(|slot| entry_of_slot(&entries, slot)) {
                absentee.add_to(&mut memory, entry.name.clone());
            }
        }
        for (age, slot) in kills {
            let Some(entry) = entry_of_slot(&entries, slot) else { continue };
            let name = entry.name.as_str().into();
            let scene = memory.scene_index(&entry.scene);
            memory.records.push(Record { name, scene, killed: Some(age), ..Record::default() });
        }
        memory
    }

    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Memory>, _is_a_load: bool) {
        let entries = self.entries(spawner);
        let memory = memory.unwrap_or_default();
        self.forget_absentees(spawner);
        let mut population = spawner.population.borrow_mut();
        let Some(max_alive) = population.get_source(self.id).map(|it| it.rules.max_alive) else { return };
        let scenes = scenes_of(&memory);
        let now = population.now();
        population.cancel_where(|request| request.order.source == Some(self.id) && request.order.entry.is_some());
        let mut replaced = population.lives_of(self.id);
        replaced.retain(|life| population.take_slot(*life));

        let with_entry = |record: Record| Some((entry_of_record(&entries, &record, &scenes[record.scene])?, record));
        let mut kills = Vec::new();
        for (entry, record) in memory.records.into_iter().filter_map(with_entry).take(max_alive) {
            let slot = entry.choice.index;
            if let Some(age) = record.killed {
                kills.push((now - age, slot));
            } else {
                population.keep_slot(self.id, slot, true);
                self.absentees.insert(Absentee::from_record(record, entry.scene.clone(), Some(slot)));
            }
        }
        population.swap_kills(self.id, Kills::of(kills));
        drop(population);

        spawner.lives.remove_corpses(spawner.sources.corpses_of(self.id));
        spawner.lives.end_all(&replaced, Reason::Cleared);
        spawner.requests.announce_cancellations();
    }

    fn counts(&self, spawner: &Spawner) -> MemoryCounts {
        let population = spawner.population.borrow();
        let source = population.get_source(self.id);
        let killed = source.map_or(0, |it| it.kills().count_at(population.now(), it.rules.respawn_delay));
        MemoryCounts { away: self.absentees.all.borrow().len(), killed }
    }

    fn is_attended(&self, spawner: &Spawner) -> bool {
        let population = spawner.population.borrow();
        population.is_source_in_range(self.id) || population.get_source(self.id).is_some_and(|it| it.live() > 0)
    }
}
