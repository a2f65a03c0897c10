//! A source's memory: its kills, its corpses, and those that keep their slots while they are away.

use std::rc::{Rc, Weak};

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::saves::{EntryName, FileName, Memory, MemoryWriter, Record};
use spawn_budget_core::sources::{Kills, SourceId};

use super::{
    Anchor, ByEntry, Entry, Ledger, Loaded, Lookout, MemoryCounts, MemorySettings, Owner, Status, Subject,
    Surroundings, Thing, Unclaimed, end_all,
};
use crate::engine::StateCell;
use crate::lives::{Follower, SlotMemory};
use crate::sources::{NamedChoice, OrderOptions, Sources};
use crate::space::Dimension;
use crate::spawner::Spawner;

pub(super) struct SourceMemory {
    id: SourceId,
    dimension: &'static dyn Dimension,
    ledger: Rc<Ledger<ByEntry>>,
    unclaimed: Unclaimed,
    sources: StateCell<Weak<Sources>>,
    /// By slot, and kept for the slots whose entry has gone.
    names: StateCell<FxHashMap<usize, SlotName>>,
    /// Its kills as of the last snapshot, for when the source has left the tree.
    last_kills: StateCell<Vec<(f64, usize)>>,
    lookout: Lookout,
}

struct SlotName {
    name: Rc<EntryName>,
    scene: InstanceId,
}

impl SourceMemory {
    pub fn new(id: SourceId, dimension: &'static dyn Dimension, level: Option<Gd<Node>>) -> Self {
        let ledger = Rc::<Ledger<ByEntry>>::default();
        ledger.anchor.set(level.and_then(|level| dimension.spatial(&level)));
        Self {
            id,
            dimension,
            ledger,
            unclaimed: Unclaimed::default(),
            sources: StateCell::default(),
            names: StateCell::default(),
            last_kills: StateCell::default(),
            lookout: Lookout::default(),
        }
    }

    fn entries(&self, sources: &Sources) -> Vec<NamedChoice> {
        let entries = sources.named_choices(self.id);
        self.note_names(&entries);
        entries
    }

    fn note_names(&self, entries: &[NamedChoice]) {
        for NamedChoice { name, slot, choice } in entries {
            let name = SlotName { name: self.ledger.name_for(name), scene: choice.scene.instance_id() };
            self.names.borrow_mut().insert(*slot, name);
        }
    }

    /// As of the last call of [`Self::note_names`].
    fn name_of(&self, slot: usize) -> Option<Rc<EntryName>> {
        Some(self.names.borrow().get(&slot)?.name.clone())
    }

    fn give_up_slot(&self, spawner: &Spawner, thing: &Thing<Entry>) {
        if matches!(thing.status, Status::Away | Status::Waiting(_))
            && !thing.is_corpse()
            && let Some(slot) = thing.own.slot
        {
            spawner.population.borrow_mut().keep_slot(self.id, slot, false);
        }
    }

    /// Empties the ledger, and returns the requests and lives that are yet to be ended.
    fn clear(&self, spawner: &Spawner) -> Vec<Status> {
        let things = self.ledger.clear();
        for thing in &things {
            self.give_up_slot(spawner, thing);
        }
        things.into_iter().map(|thing| thing.status).collect()
    }

    /// Gives the records that wait to their entries, as far as those are there and `max_alive` has room.
    fn claim(&self, spawner: &Spawner) {
        let entries = self.entries(&spawner.sources);
        let mut kills = Vec::new();
        let mut room = spawner.population.borrow().get_source(self.id).map_or(0, |source| source.lacks());
        for (scene, record) in self.unclaimed.take() {
            let needs_room = !record.is_corpse();
            let entry = if needs_room && room == 0 { None } else { entry_for(&entries, &scene, &record) };
            let Some(entry) = entry else {
                self.unclaimed.add(scene, record);
                continue;
            };
            let slot = entry.slot;
            room -= usize::from(needs_room);
            if let Some(time) = record.killed {
                kills.push((time, slot));
                continue;
            }
            if needs_room {
                spawner.population.borrow_mut().keep_slot(self.id, slot, true);
            }
            self.ledger.insert(Entry { name: self.ledger.name_for(&entry.name), slot: Some(slot) }, Some(record));
        }
        if !kills.is_empty() {
            spawner.population.borrow_mut().add_kills(self.id, kills);
        }
    }

    /// Whether the source could fill a slot in this frame, which belongs to a record that waits.
    fn may_fill_now(&self, spawner: &Spawner) -> bool {
        let population = spawner.population.borrow();
        let Some(source) = population.get_source(self.id) else { return false };
        let ring = source.rules.rings.in_force(population.limits.ring_scale as f32).keep_alive;
        let distance = population.source_place(self.id).and_then(|place| population.viewers.distance(place));
        source.lacks() > 0 && (source.rules.screen_margin.is_some() || distance.is_some_and(|it| it <= ring))
    }

    fn bring_back_the_near(&self, around: Surroundings) {
        let spawner = around.spawner;
        let is_enabled = spawner.population.borrow().get_source(self.id).is_some_and(|it| it.rules.enabled);
        let (near, leeway) =
            if is_enabled { self.ledger.near_ones(spawner, self.id, false) } else { (Vec::new(), f32::INFINITY) };
        self.lookout.sleep(around, leeway);
        let entries = if near.is_empty() { Vec::new() } else { self.entries(&spawner.sources) };
        for id in near {
            let now = spawner.population.borrow().now();
            if self.ledger.drop_if_expired(id, now) {
                continue;
            }
            let Some(own) = self.ledger.entry_of(id) else { continue };
            let is_its_entry =
                |it: &&NamedChoice| Some(it.slot) == own.slot && it.name.scene.path == own.name.scene.path;
            if let Some(entry) = entries.iter().find(is_its_entry) {
                if let Some(returning) = self.ledger.returning_through(spawner, self.id, id) {
                    let options = OrderOptions { returning: Some(returning), ..OrderOptions::default() };
                    spawner.sources.bring_back(self.id, &entry.choice, options);
                }
            } else if let Some(thing) = self.ledger.remove(id) {
                self.give_up_slot(spawner, &thing);
                let record = Record { order: Some(own.name.order), ..*thing.kept.unwrap_or_default() };
                self.unclaimed.add(Rc::new(own.name.scene.clone()), record);
                self.claim(spawner);
            }
        }
    }

    fn take_back_those_put_back(&self, spawner: &Spawner) {
        for taken in self.ledger.find_those_put_back(|parent| spawner.sources.spawns_under(self.id, parent)) {
            let slot = if taken.is_corpse { None } else { self.ledger.entry_of(taken.thing).and_then(|it| it.slot) };
            let Some(life) = spawner.sources.take_back(self.id, slot, &taken.instance, taken.is_corpse) else {
                self.ledger.remove(taken.thing);
                continue;
            };
            if let Some(slot) = slot {
                spawner.population.borrow_mut().take_back_kill(self.id, slot);
            }
            taken.finish(&spawner.lives, life);
        }
    }

    /// Follows all that hold a slot. Returns the slots of those that a director has adopted, and saves as its own.
    fn follow_the_living(&self, spawner: &Spawner) -> Vec<usize> {
        let slot_of = |life: LifeId| spawner.population.borrow().get_life(life)?.slot();
        let lives = spawner.population.borrow().lives_of(self.id);
        let own_id = Rc::as_ptr(&self.ledger).cast();
        let mut adopted = Vec::new();
        for life in lives {
            if let Some(slot) = slot_of(life)
                && spawner.lives.follower_of(life).is_some_and(|follower| follower.memory_id() != own_id)
            {
                adopted.push(slot);
            }
        }
        adopted
    }
}

impl SlotMemory for SourceMemory {
    fn follow(&self, slot: usize, scene: Option<InstanceId>) -> Option<Rc<dyn Follower>> {
        let sources = self.sources.borrow().upgrade()?;
        let is_the_same = |known: &SlotName| scene.map_or(known.name.scene.path.is_empty(), |it| it == known.scene);
        if !self.names.borrow().get(&slot).is_some_and(is_the_same) {
            self.note_names(&sources.named_choices(self.id));
        }
        Some(self.ledger.follow_new(Entry { name: self.name_of(slot)?, slot: Some(slot) }))
    }
}

impl Subject for SourceMemory {
    fn set_settings(&self, settings: Rc<MemorySettings>) {
        self.ledger.settings.replace(Some(settings));
    }

    fn attach(self: Rc<Self>, spawner: &Spawner, owner: &Owner) {
        self.ledger.open(spawner, self.dimension);
        self.ledger.set_owner(owner);
        self.sources.replace(Rc::downgrade(&spawner.sources));
        if let Some(data) = spawner.population.borrow_mut().source_data_mut(self.id) {
            data.memory = Some(self.clone());
        }
    }

    fn leaves_instances_behind(&self, spawner: &Spawner) -> bool {
        let has_instances = self.ledger.active().iter().any(|(_, status)| matches!(status, Status::Live(_)));
        has_instances && spawner.sources.keeps_instances_on_exit(self.id)
    }

    fn detach(&self, spawner: &Spawner) {
        let leaves_instances_behind = self.leaves_instances_behind(spawner);
        let _itself = spawner.population.borrow_mut().source_data_mut(self.id).and_then(|data| data.memory.take());
        self.sources.take();
        let mut statuses: Vec<_> = self.ledger.active().into_iter().map(|(_, status)| status).collect();
        if leaves_instances_behind {
            self.ledger.keeps_the_gone.set(true);
            let away: Vec<_> = self.ledger.things().keys().collect();
            for id in away {
                if let Some(thing) = self.ledger.things().get(id) {
                    self.give_up_slot(spawner, thing);
                }
                self.ledger.edit(id, |thing| thing.own.slot = None);
            }
        } else {
            self.clear(spawner);
        }
        statuses.retain(|status| matches!(status, Status::Waiting(_)));
        end_all(spawner, statuses, Reason::Unloaded);
    }

    fn has_work(&self) -> bool {
        self.ledger.has_some_away() || !self.unclaimed.is_empty() || self.ledger.has_some_taken_away()
    }

    fn tick(self: Rc<Self>, around: Surroundings) {
        let spawner = around.spawner;
        self.lookout.count_frame();
        self.take_back_those_put_back(spawner);
        if !self.unclaimed.is_empty() && (self.lookout.is_its_turn() || self.may_fill_now(spawner)) {
            self.claim(spawner);
        }
        let is_due = self.lookout.is_due(around) || self.ledger.has_changed.get();
        if self.ledger.has_some_away() && is_due && spawner.sources.may_run(self.id) {
            self.ledger.has_changed.set(false);
            self.bring_back_the_near(around);
        }
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        let now = spawner.population.borrow().now();
        let mut writer = MemoryWriter::new(now);
        let mut kills = self.last_kills.borrow().clone();
        let mut counts_kills = true;
        if self.sources.borrow().strong_count() > 0 {
            self.note_names(&spawner.sources.named_choices(self.id));
            self.take_back_those_put_back(spawner);
            let adopted = self.follow_the_living(spawner);
            if let Some(source) = spawner.population.borrow().get_source(self.id) {
                counts_kills = source.rules.respawn_delay != 0.0;
                kills =
                    source.kills().ages(now, source.rules.respawn_delay).map(|(age, slot)| (now - age, slot)).collect();
            }
            kills.extend(adopted.into_iter().map(|slot| (now, slot)));
            self.last_kills.replace(kills.clone());
        }
        let mut killed: Vec<_> =
            kills.into_iter().filter_map(|(time, slot)| Some((self.name_of(slot)?, time))).collect();
        self.ledger.write_to(&spawner.lives, &mut writer, |entry, time| {
            if counts_kills {
                killed.push((entry.name.clone(), time));
            }
        });
        for (name, time) in killed {
            writer.add_of_entry(&name, Record { killed: Some(time), ..Record::default() });
        }
        self.unclaimed.write_to(&mut writer);
        writer.finish()
    }

    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Loaded>) {
        let mut statuses = self.clear(spawner);
        self.unclaimed.take();
        if self.sources.borrow().strong_count() > 0 {
            let mut population = spawner.population.borrow_mut();
            population.cancel_of_source(self.id, |order| order.entry.is_some());
            let lives = population.lives_of(self.id).into_iter().filter(|life| population.take_slot(*life));
            statuses.extend(lives.map(Status::Live).collect::<Vec<_>>());
            population.swap_kills(self.id, Kills::default());
            drop(population);
            statuses.extend(spawner.sources.corpses_of(self.id).into_iter().map(Status::Live));
        }
        for (scene, record) in memory.unwrap_or_default().records {
            self.unclaimed.add(scene, record);
        }
        end_all(spawner, statuses, Reason::Cleared);
        if !self.unclaimed.is_empty() {
            self.claim(spawner);
        }
    }

    fn counts(&self, spawner: &Spawner) -> MemoryCounts {
        let away = self.ledger.away_count();
        let population = spawner.population.borrow();
        let kills =
            population.get_source(self.id).map(|it| it.kills().count_at(population.now(), it.rules.respawn_delay));
        MemoryCounts { away, killed: kills.unwrap_or(0) }
    }

    fn is_attended(&self, spawner: &Spawner) -> bool {
        let has_some_live = || self.ledger.active().iter().any(|(_, it)| matches!(it, Status::Live(_)));
        let population = spawner.population.borrow();
        match population.get_source(self.id) {
            Some(source) => population.is_source_in_range(self.id) || source.live() > 0,
            None => has_some_live(),
        }
    }

    fn scenes(&self, spawner: &Spawner) -> Vec<String> {
        self.entries(&spawner.sources).iter().map(|entry| entry.choice.scene.get_path().to_string()).collect()
    }

    fn unclaimed(&self, spawner: &Spawner, _with_generated: bool) -> Vec<String> {
        let entries = if self.unclaimed.is_empty() { Vec::new() } else { self.entries(&spawner.sources) };
        self.unclaimed.names(|scene, record| entry_for(&entries, scene, record).is_none().then(|| scene.path.clone()))
    }

    fn anchor(&self) -> Option<(&Anchor, &'static dyn Dimension)> {
        Some((&self.ledger.anchor, self.dimension))
    }
}

/// The one with its scene and its order. Where a patch has removed that, another with its scene will do.
fn entry_for<'a>(entries: &'a [NamedChoice], scene: &FileName, record: &Record) -> Option<&'a NamedChoice> {
    let is_the_one = |entry: &NamedChoice| match record.order {
        Some(order) => entry.name.order == order,
        // Format 1 has the entry's position as the record's name.
        None => record.name.parse() == Ok(entry.choice.index),
    };
    entries.iter().filter(|entry| entry.name.scene.path == scene.path).min_by_key(|entry| !is_the_one(entry))
}
