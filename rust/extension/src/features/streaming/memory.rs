//! A streamer as the subject of a memory: its records in the saved world.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Affine3A;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::lives::Reason;
use spawn_budget_core::saves::{FileName, MOST_RECORDS, Memory, MemoryWriter, Record as SavedRecord};

use super::files::SceneFile;
use super::groups::Group;
use super::records::{ADDED_PREFIX, Record};
use super::state::StreamerState;
use crate::engine::lineage;
use crate::persistence::{Loaded, MemoryCounts, MemorySettings, Owner, Status, Subject, Thing, ThingId, end_all};
use crate::spawner::Spawner;

/// By name and by the scene's path: what a save says of children that the level lacks, of generated records that have
/// yet to be added, and of dropped items whose scene is not addable.
pub(super) type UnclaimedRecords = BTreeMap<(Box<str>, String), (Rc<FileName>, SavedRecord)>;

impl Subject for StreamerState {
    fn set_settings(&self, settings: Rc<MemorySettings>) {
        self.records.settings.replace(Some(settings));
    }

    fn attach(self: Rc<Self>, _spawner: &Spawner, owner: &Owner) {
        self.records.set_owner(owner);
        self.node_ids.replace(owner.ids_below());
        self.warn_of_ordinary_children();
    }

    fn detach(&self, _spawner: &Spawner) {
        self.records.settings.take();
    }

    /// Holds only what differs from the level.
    fn snapshot(&self, spawner: &Spawner) -> Memory {
        self.take_back_those_put_back(spawner);
        let mut live = self.records.read_the_live(&spawner.lives);
        let now = spawner.population.borrow().now();
        self.kill_those_of_freed_groups(now, &mut live);
        let mut writer = MemoryWriter::new(now);
        let differs = |(id, thing): &(ThingId, &Thing<Record>)| thing.may_differ() || live.contains_key(id);
        let ids: Vec<_> = self.records.things().iter().filter(differs).map(|(id, _)| id).collect();
        for id in ids {
            if let Some((file, saved)) = self.to_saved(id, live.remove(&id)) {
                writer.add(&file.name, saved);
            }
        }
        for (scene, saved) in self.unclaimed.borrow().values() {
            writer.add(scene, saved.clone());
        }
        writer.finish()
    }

    /// With `None`, all is as it was placed. Only its script decides which generated records there are.
    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Loaded>) {
        let replaced: Vec<_> = self.records.active().into_iter().map(|(_, status)| status).collect();
        self.records.forget_leavers();
        self.unclaimed.take();
        let restored = self.restore_records(memory.unwrap_or_default());

        let came_before_the_memory = self.added_without_a_memory.take();
        let carried = self.records.things_taken_away();
        let others: Vec<_> = self.records.things().keys().filter(|id| !restored.contains(id)).collect();
        // Dropped last: their values may hold the last reference to a resource, whose script then runs.
        let mut removed = Vec::new();
        for id in others {
            let is_dropped_item = self.records.things()[id].own.is_dropped_item();
            if is_dropped_item && carried.contains(&id) {
                // It stays gone, and can still be put back.
            } else if is_dropped_item && !came_before_the_memory.contains(&id) {
                removed.push(self.records.remove(id));
            } else {
                self.reset(id, None);
            }
        }
        self.search_again();
        let corpses = spawner.lives.corpses_of(self.node_id());
        end_all(spawner, replaced.into_iter().chain(corpses.into_iter().map(Status::Live)), Reason::Cleared);
    }

    /// One that is away counts only if there is something to remember of it.
    fn counts(&self, _spawner: &Spawner) -> MemoryCounts {
        let is_remembered =
            |thing: &&Thing<Record>| thing.status == Status::Away && thing.kept.is_some() && !thing.is_corpse();
        let away = self.records.things().values().filter(is_remembered).count();
        MemoryCounts { away, killed: self.records.filing().killed_count }
    }

    fn is_attended(&self, _spawner: &Spawner) -> bool {
        self.live_count() > 0
    }

    fn scenes(&self, _spawner: &Spawner) -> Vec<String> {
        self.files.all().iter().map(|file| file.name.path.clone()).collect()
    }

    fn unclaimed(&self, _spawner: &Spawner, with_generated: bool) -> Vec<String> {
        let mut names = Vec::new();
        for (name, scene) in self.unclaimed.borrow().keys() {
            if !name.starts_with(ADDED_PREFIX) {
                names.push(name.to_string());
            } else if with_generated {
                names.push(scene.clone());
            }
        }
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl StreamerState {
    /// What a save says of the generated record with this name and scene.
    pub(super) fn claim_generated(&self, name: &str, file: &SceneFile) -> Option<SavedRecord> {
        let mut unclaimed = self.unclaimed.borrow_mut();
        if unclaimed.is_empty() || file.is_addable.get() {
            return None;
        }
        Some(unclaimed.remove(&(name.into(), file.name.path.clone()))?.1)
    }

    /// For a scene that has just become addable.
    pub(super) fn claim_dropped_items(&self, file: &Rc<SceneFile>) {
        let is_of_the_file =
            |(name, scene): &(Box<str>, String)| name.starts_with(ADDED_PREFIX) && *scene == file.name.path;
        let keys: Vec<_> = self.unclaimed.borrow().keys().filter(|key| is_of_the_file(key)).cloned().collect();
        for key in keys {
            let Some((scene, saved)) = self.unclaimed.borrow_mut().remove(&key) else { continue };
            if let Err(saved) = self.insert_dropped_item(file, saved) {
                self.unclaimed.borrow_mut().insert(key, (scene, *saved));
            }
        }
    }

    /// Freeing a group frees its children, also those that are away.
    fn kill_those_of_freed_groups(&self, now: f64, live: &mut FxHashMap<ThingId, SavedRecord>) {
        let streamer = self.node();
        let is_freed = |group: &&Rc<Group>| {
            let Some(node) = group.node.get() else { return true };
            lineage(node).take_while(|it| Some(it) != streamer.as_ref()).any(|it| it.is_queued_for_deletion())
        };
        let freed: FxHashSet<_> = self.groups.borrow().iter().filter(is_freed).map(Rc::as_ptr).collect();
        if freed.is_empty() {
            return;
        }
        for (id, thing) in self.records.things().iter() {
            if thing.status != Status::Gone && freed.contains(&Rc::as_ptr(&thing.own.group)) {
                live.insert(id, SavedRecord { killed: Some(now), ..SavedRecord::default() });
            }
        }
    }

    /// A child that stays an ordinary node is no record, so nothing of it is kept.
    fn warn_of_ordinary_children(&self) {
        let Some(settings) = self.records.settings() else { return };
        for (child, cause) in self.ordinary_children.take() {
            if let Some(child) = child.get().filter(|child| settings.has_something_of(child)) {
                settings
                    .warn(&format!("\"{}\" is not streamed and not remembered, because it {cause}.", child.get_name()));
            }
        }
    }

    /// `None` for one that a save need not hold. `live` is how its instance differs now. It may print a warning.
    fn to_saved(&self, id: ThingId, live: Option<SavedRecord>) -> Option<(Rc<SceneFile>, SavedRecord)> {
        let things = self.records.things();
        let Thing { kept, own, .. } = things.get(id)?;
        let mut saved = live.or_else(|| kept.as_deref().cloned()).unwrap_or_default();
        let file = own.file.clone();
        saved.name = (*own.name).into();
        if !own.is_dropped_item() {
            saved.id = if own.is_added() { None } else { self.node_ids.borrow().id_of(&own.name) };
            return (!saved.says_nothing()).then_some((file, saved));
        }
        // Nothing adds a dropped item again, so leaving it out is enough.
        if saved.killed.is_some() {
            return None;
        }
        let home = own.authored.to_cols_array();
        if *saved.place.get_or_insert(home) != home {
            saved.extra_mut().home = Some(home);
        }
        let overrides = own.overrides.clone();
        drop(things);
        let settings = self.records.settings();
        if let Some((overrides, settings)) = overrides.zip(settings) {
            saved.extra_mut().given = settings.write_given(&overrides.values);
        }
        Some((file, saved))
    }

    /// Returns the records that the memory has set or added.
    fn restore_records(&self, memory: Loaded) -> FxHashSet<ThingId> {
        let mut restored = FxHashSet::default();
        let mut by_name = Vec::new();
        // Ids come first, so that a child which has taken another's name does not get its state.
        for (scene, saved) in memory.records {
            let known = saved.id.and_then(|id| self.records.named(self.node_ids.borrow().path_of(id)?));
            match known {
                Some(id) if restored.insert(id) => self.reset(id, Some(saved)),
                _ => by_name.push((scene, saved)),
            }
        }
        for (scene, saved) in by_name {
            match self.restore_by_name(&scene, saved, &restored) {
                Ok(id) => _ = restored.insert(id),
                Err(saved) => {
                    _ = self.unclaimed.borrow_mut().insert((saved.name.clone(), scene.path.clone()), (scene, *saved))
                }
            }
        }
        restored
    }

    /// Gives it back where there is no such record, and none can be made.
    fn restore_by_name(
        &self,
        scene: &FileName,
        saved: SavedRecord,
        restored: &FxHashSet<ThingId>,
    ) -> Result<ThingId, Box<SavedRecord>> {
        let Some(file) = self.files.known(&scene.path) else { return Err(Box::new(saved)) };
        let is_dropped_item = saved.name.starts_with(ADDED_PREFIX) && file.is_addable.get();
        let is_the_one =
            |id: &ThingId| !restored.contains(id) && Rc::ptr_eq(&self.records.things()[*id].own.file, &file);
        let Some(id) = self.records.named(&saved.name).filter(is_the_one) else {
            return if is_dropped_item { self.insert_dropped_item(&file, saved) } else { Err(Box::new(saved)) };
        };
        if is_dropped_item {
            // The save may mean another item that lay on the same spot.
            let _overrides = self.records.edit(id, |thing| {
                thing.own.authored = home_of(&saved);
                thing.own.overrides.take()
            });
        }
        self.reset(id, Some(saved));
        Ok(id)
    }

    fn insert_dropped_item(&self, file: &Rc<SceneFile>, saved: SavedRecord) -> Result<ThingId, Box<SavedRecord>> {
        if self.records.things().len() >= MOST_RECORDS {
            return Err(Box::new(saved));
        }
        let home = home_of(&saved);
        let is_taken = self.records.named(&saved.name).is_some();
        let name = if is_taken { self.records.name_for_added(file, home) } else { Some(saved.name.to_string()) };
        let Some(name) = name else {
            return Err(Box::new(saved));
        };
        Ok(self.records.insert(Record::new(name.into(), file.clone(), self.own_group(), home), Some(saved)))
    }

    fn reset(&self, id: ThingId, saved: Option<SavedRecord>) {
        let is_as_placed =
            self.records.things().get(id).is_some_and(|it| it.status == Status::Away && it.kept.is_none());
        if saved.is_some() || !is_as_placed {
            self.records.reset(id, saved);
        }
        if self.records.things().get(id).is_some_and(|thing| thing.own.is_added()) {
            self.records.edit(id, |thing| thing.own.may_be_added_again = true);
        }
    }
}

/// Where a dropped item was dropped.
fn home_of(saved: &SavedRecord) -> Affine3A {
    let home = saved.extra.as_ref().and_then(|extra| extra.home).or(saved.place);
    home.map(|home| Affine3A::from_cols_array(&home)).unwrap_or_default()
}
