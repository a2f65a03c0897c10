//! A streamer as the subject of a memory: what it keeps of those that leave, and its records in the saved world.

use std::rc::Rc;

use glam::Affine3A;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::lives::Reason;
use spawn_budget_core::saves::{FileName, MOST_RECORDS, Memory, Record as SavedRecord, State};

use super::files::SceneFile;
use super::records::{ADDED_PREFIX, Overrides, Record, RecordId, RecordStatus};
use super::state::{StreamerState, end_all};
use crate::engine::NodeRef;
use crate::engine::files::present_path;
use crate::persistence::{MemoryCounts, MemorySettings, Subject};
use crate::spawner::Spawner;

/// An instance that is nearer than this to where it was placed has not moved.
const SAME_PLACE: f32 = 1e-3;

/// What a save reads from a record's live instance. The default stands for a record without one.
#[derive(Default)]
struct LiveValues {
    /// The end of the frame will count it as a kill.
    is_doomed: bool,
    frame: Option<Affine3A>,
    /// False while it is entering the tree, when its record's state still holds.
    has_own_state: bool,
    state: Option<State>,
}

impl Subject for StreamerState {
    fn set_settings(&self, settings: Rc<MemorySettings>) {
        self.memory_settings.replace(Some(settings));
    }

    fn detach(&self, _spawner: &Spawner) {
        self.memory_settings.take();
    }

    /// Holds only what differs from the level.
    fn snapshot(&self, spawner: &Spawner) -> Memory {
        self.read_leavers();
        let settings = self.memory_settings().unwrap_or_default();
        let mut living = self.read_the_living(spawner, &settings);
        let mut given_states = self.states_given_by_scripts(&settings);

        let mut memory = Memory::default();
        let mut scene_indices = FxHashMap::default();
        for (id, record) in &self.records.borrow().all {
            let live = living.remove(&id).unwrap_or_default();
            let Some(saved) = self.to_saved(record, live, given_states.remove(&id)) else { continue };
            let index = scene_indices.entry(Rc::as_ptr(&record.file));
            let scene = *index.or_insert_with(|| memory.scene_index(&record.file.name));
            memory.records.push(SavedRecord { scene, ..saved });
        }
        for (name, saved) in self.awaiting_scene.borrow().iter() {
            let scene = memory.scene_index(name);
            memory.records.push(SavedRecord { scene, ..saved.clone() });
        }
        memory
    }

    /// With `None`, all is as it was placed. A load also removes the added records that the memory lacks.
    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Memory>, is_a_load: bool) {
        let replaced = self.active_statuses();
        let starts_afresh = memory.is_none();
        // A fresh start keeps the generated records, which no script would add again, and loses the dropped items.
        let is_unwanted = |record: &Record| {
            record.is_only_saved
                || if starts_afresh { record.is_dropped_item() } else { is_a_load && record.is_added() }
        };
        // Dropped last: their values may hold the last reference to a resource, whose script then runs.
        let mut removed = Vec::new();
        let restored = self.restore_records(memory.unwrap_or_default(), &mut removed);

        let mut records = self.records.borrow_mut();
        let others: Vec<_> = records.all.keys().filter(|id| !restored.contains(id)).collect();
        for id in others {
            if !is_unwanted(&records.all[id]) {
                records.edit(id, |record| apply_saved(record, SavedRecord::default()));
            } else if let Some(record) = records.remove(id) {
                removed.push(record);
            }
        }
        drop(records);

        self.leavers.take();
        self.search_again();
        let node = self.node_id();
        let corpses = spawner.lives.corpses_where(|corpse| node.is_some() && corpse.observer_node() == node);
        spawner.lives.remove_corpses(corpses);
        end_all(spawner, &replaced, Reason::Cleared);
    }

    /// One that is away counts only if there is something to remember of it.
    fn counts(&self, _spawner: &Spawner) -> MemoryCounts {
        let records = self.records.borrow();
        let is_remembered = |record: &&Record| {
            record.status == RecordStatus::Away && (record.state.is_some() || record.moved_to.is_some())
        };
        MemoryCounts {
            away: records.all.values().filter(is_remembered).count(),
            killed: records.all.len() - records.unkilled_count,
        }
    }

    fn is_attended(&self, _spawner: &Spawner) -> bool {
        self.live_count() > 0
    }
}

impl StreamerState {
    pub(super) fn memory_settings(&self) -> Option<Rc<MemorySettings>> {
        self.memory_settings.borrow().clone()
    }

    /// `global` is the frame of its instance, if it has one. `None` where it stays as it was placed.
    pub(super) fn place_to_keep(&self, record: &Record, global: Option<Affine3A>) -> Option<Affine3A> {
        let keeps_transform = self.memory_settings.borrow().as_ref().is_none_or(|it| it.keeps_transform);
        let frame = global.map_or(record.frame(), |global| self.location.get().frame.inverse() * global);
        (keeps_transform && !frame.abs_diff_eq(record.authored, SAME_PLACE)).then_some(frame)
    }

    /// Reads the state of those that have left, while their nodes still have it. Runs user code.
    pub(super) fn read_leavers(&self) {
        loop {
            let Some((id, root)) = self.leavers.borrow_mut().pop() else { break };
            if let Some(settings) = self.memory_settings()
                && let Some(root) = root.get()
            {
                let state = settings.capture(&root);
                self.records.borrow_mut().edit(id, |record| record.state = state);
            }
        }
    }

    /// Runs user code.
    fn read_the_living(&self, spawner: &Spawner, settings: &MemorySettings) -> FxHashMap<RecordId, LiveValues> {
        let active = self.active.borrow().clone();
        let mut living = FxHashMap::default();
        for id in active {
            let Some(RecordStatus::Live(life)) = self.records.borrow().status_of(id) else { continue };
            let Some(snapshot) = spawner.lives.snapshot(life) else { continue };
            let root = snapshot.root.get();
            let state = root.as_ref().and_then(|root| settings.capture(root));
            let is_doomed = spawner.lives.is_doomed(life);
            living.insert(id, LiveValues { is_doomed, frame: snapshot.frame, has_own_state: root.is_some(), state });
        }
        living
    }

    /// For the added records that have no state yet: the properties from `add_record` that the memory lists.
    fn states_given_by_scripts(&self, settings: &MemorySettings) -> FxHashMap<RecordId, State> {
        // Copied out first, because `state_of` may print a warning.
        let mut given = Vec::new();
        for (id, record) in &self.records.borrow().all {
            if let Some(overrides) = &record.overrides
                && record.is_added()
                && record.state.is_none()
            {
                given.push((id, overrides.clone()));
            }
        }
        let mut states = FxHashMap::default();
        for (id, overrides) in given {
            let values = overrides.values.iter().map(|(name, value)| (name.to_string(), value.clone()));
            let listed = values.filter(|(name, _)| settings.properties.contains(name)).collect();
            if let Some(state) = settings.state_of(listed) {
                states.insert(id, state);
            }
        }
        states
    }

    /// `None` for one that a save need not hold. The caller fills in `scene`.
    fn to_saved(&self, record: &Record, live: LiveValues, given_state: Option<State>) -> Option<SavedRecord> {
        let named = || SavedRecord { name: (*record.name).into(), ..SavedRecord::default() };
        if live.is_doomed || record.status == RecordStatus::Killed {
            // Nothing adds a dropped item again, so leaving it out is enough.
            return if record.is_dropped_item() { None } else { Some(SavedRecord { killed: Some(0.0), ..named() }) };
        }
        let place = self.place_to_keep(record, live.frame).or(record.is_added().then_some(record.authored));
        let state = if live.has_own_state { live.state } else { record.state.clone().or(given_state) };
        if place.is_none() && state.is_none() {
            return None;
        }
        Some(SavedRecord { place: place.map(|it| it.to_cols_array()), state, ..named() })
    }

    /// Returns the records that the memory has set or added. Those that it has replaced go into `removed`.
    fn restore_records(&self, memory: Memory, removed: &mut Vec<Record>) -> FxHashSet<RecordId> {
        let files: Vec<_> = memory.scenes.iter().map(|name| self.known_file(name)).collect();
        let parent = self.node().into();
        let mut records = self.records.borrow_mut();
        let mut awaiting_scene = Vec::new();
        let mut restored = FxHashSet::default();
        restored.reserve(memory.records.len());
        for saved in memory.records {
            let known = records.by_name.get(&*saved.name).copied();
            let is_added = saved.name.starts_with(ADDED_PREFIX);
            match (known, &files[saved.scene]) {
                (Some(id), Some(file)) if Rc::ptr_eq(&records.all[id].file, file) => {
                    records.edit(id, |record| apply_saved(record, saved));
                    restored.insert(id);
                }
                (_, Some(file)) if is_added && records.all.len() < MOST_RECORDS => {
                    if let Some(of_another_scene) = known.and_then(|id| records.remove(id)) {
                        removed.push(of_another_scene);
                    }
                    restored.insert(records.insert(record_from_saved(saved, file, parent)));
                }
                (None, None) if is_added => awaiting_scene.push((memory.scenes[saved.scene].clone(), saved)),
                _ => {}
            }
        }
        self.awaiting_scene.replace(awaiting_scene);
        restored
    }

    /// Makes records of those in `awaiting_scene` whose scene has been named meanwhile.
    pub(super) fn admit_records_of_new_scenes(&self) {
        if self.link.get().is_none() || !self.files.take_has_grown() {
            return;
        }
        let parent = self.node().into();
        let mut records = self.records.borrow_mut();
        let mut files = FxHashMap::default();
        for (name, saved) in self.awaiting_scene.take() {
            let Some(file) = files.entry(name.clone()).or_insert_with(|| self.known_file(&name)) else {
                self.awaiting_scene.borrow_mut().push((name, saved));
                continue;
            };
            if !records.by_name.contains_key(&*saved.name) {
                records.insert(record_from_saved(saved, file, parent));
            }
        }
    }

    fn known_file(&self, saved_name: &FileName) -> Option<Rc<SceneFile>> {
        self.files.known(&present_path(saved_name))
    }
}

fn apply_saved(record: &mut Record, saved: SavedRecord) {
    let frame = saved.place.map(|it| Affine3A::from_cols_array(&it));
    record.status = if saved.killed.is_some() { RecordStatus::Killed } else { RecordStatus::Away };
    record.moved_to = frame.filter(|frame| *frame != record.authored).map(Box::new);
    record.state = saved.state;
    record.is_unclaimed = true;
}

fn record_from_saved(saved: SavedRecord, file: &Rc<SceneFile>, parent: NodeRef<Node>) -> Record {
    let frame = saved.place.map(|it| Affine3A::from_cols_array(&it)).unwrap_or_default();
    let mut record = Record::new((*saved.name).into(), file.clone(), parent, frame, Overrides::default());
    record.is_only_saved = true;
    apply_saved(&mut record, saved);
    record
}
