//! One streamer's running state, and what a script may do with it.

use std::cell::Cell;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::lives::Reason;
use spawn_budget_core::saves::{FileName, MOST_RECORDS, Record as SavedRecord};
use spawn_budget_core::{Bounds, Odometer, WorldId};

use super::files::Files;
use super::records::{Overrides, Record, RecordId, RecordStatus, Records};
use crate::engine::{Link, NodeRef, StateCell};
use crate::persistence::MemorySettings;
use crate::scheduler::BudgetGroup;
use crate::space::Spatial;
use crate::spawner::Spawner;

/// A streamer's node as its state sees it, whatever its class.
pub(super) trait StreamerNode {
    fn setup(&self) -> Setup;
}

/// The node's properties, copied out so that it is not bound while user code runs.
pub(super) struct Setup {
    pub node: Spatial,
    /// This and the next are in metres.
    pub ring_spawn_in: f32,
    pub ring_despawn: f32,
    pub weight: f64,
    pub is_enabled: bool,
    pub group: BudgetGroup,
    pub is_staged: bool,
    pub loads_on_demand: bool,
}

/// Where a streamer is, as of its last tick.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Location {
    pub world: WorldId,
    pub frame: Affine3A,
    pub up: Vec3,
}

/// When and how far a streamer last searched for records that are near.
#[derive(Clone, Copy)]
pub(super) struct Search {
    pub odometer_reading: f64,
    pub ring: f32,
}

#[derive(Default)]
pub(super) struct StreamerState {
    pub link: Cell<Option<Link<dyn StreamerNode>>>,
    /// It is in the tree.
    pub is_present: Cell<bool>,
    pub location: Cell<Location>,
    /// Counts its ticks.
    pub frames: Cell<u32>,
    pub records: StateCell<Records>,
    pub files: Files,

    pub odometer: StateCell<Odometer>,
    pub last_search: Cell<Option<Search>>,
    /// The records that are near and have no request yet, the nearest last.
    pub to_request: StateCell<Vec<RecordId>>,
    /// The records that wait or are live. One that has gone stays until `remove_far_records` comes to it.
    pub active: StateCell<Vec<RecordId>>,
    /// The place in `active` that `remove_far_records` has come to.
    pub cursor: Cell<usize>,

    /// Floors that a body waits for, however far they are.
    pub missing_floors: StateCell<Vec<RecordId>>,
    /// Floors that something is about to be put on, each with the frame in which it last asked.
    pub floor_needed_in: StateCell<FxHashMap<RecordId, u32>>,

    /// Those of its SpawnBudgetMemory, if it has one.
    pub memory_settings: StateCell<Option<Rc<MemorySettings>>>,
    /// The records and roots of those whose state `read_leavers` has yet to read.
    pub leavers: StateCell<Vec<(RecordId, NodeRef<Node>)>>,
    /// Records from a save whose scene neither the level nor a script has named yet. A save alone loads no scene.
    pub awaiting_scene: StateCell<Vec<(FileName, SavedRecord)>>,
}

impl StreamerState {
    pub fn node(&self) -> Option<Gd<Node>> {
        self.link.get()?.node()
    }

    pub fn node_id(&self) -> Option<InstanceId> {
        self.link.get().map(|link| link.id)
    }

    pub fn setup(&self) -> Option<Setup> {
        self.link.get()?.read(|node| node.setup())
    }

    pub fn record_count(&self) -> usize {
        self.records.borrow().unkilled_count
    }

    pub fn live_count(&self) -> usize {
        let records = self.records.borrow();
        let is_live = |id: &&RecordId| matches!(records.status_of(**id), Some(RecordStatus::Live(_)));
        self.active.borrow().iter().filter(is_live).count()
    }

    pub fn instance_at(&self, spawner: &Spawner, path: &str) -> Option<Gd<Node>> {
        let records = self.records.borrow();
        let id = *records.by_name.get(path.trim_start_matches("./"))?;
        spawner.lives.root(records.all[id].status.life()?)
    }

    /// Lets a save bring back records of this scene.
    pub fn make_addable(&self, path: &GString) {
        self.files.get(path).is_addable.set(true);
        self.admit_records_of_new_scenes();
    }

    /// Adds a record at a global frame. `None` at the limit.
    ///
    /// Dropped items aside, the same scene at the same place is the same record in every run.
    pub fn add(&self, path: &GString, frame: Affine3A, values: Vec<(StringName, Variant)>) -> Option<RecordId> {
        let node = self.setup()?.node;
        let file = self.files.get(path);
        self.admit_records_of_new_scenes();
        let frame = frame_of(node).inverse() * frame;
        let mut records = self.records.borrow_mut();
        let name = records.name_for_added(&file, frame)?;
        let overrides = Overrides { values, ..Overrides::default() };
        let new = Record::new(name.into(), file, node.node().into(), frame, overrides);
        self.search_again();
        if let Some(&id) = records.by_name.get(&new.name) {
            records.edit(id, |known| known.claim(new));
            return Some(id);
        }
        if records.all.len() >= MOST_RECORDS {
            return None;
        }
        Some(records.insert(new))
    }

    /// False for a stale id. Runs user code.
    pub fn remove(&self, spawner: Option<&Spawner>, id: RecordId) -> bool {
        let Some(status) = self.records.borrow().status_of(id) else { return false };
        // Dropped after the borrow: its values may hold the last reference to a resource.
        let _removed = self.records.borrow_mut().remove(id);
        if let Some(spawner) = spawner {
            end_all(spawner, &[status], Reason::Cleared);
        }
        true
    }

    /// Makes the next tick search for near records, even if no viewer has moved.
    pub fn search_again(&self) {
        self.last_search.set(None);
    }

    /// The streamer is leaving the tree. Runs user code.
    pub fn unload(&self, spawner: &Spawner) {
        end_all(spawner, &self.active_statuses(), Reason::Unloaded);
        self.to_request.take();
        self.files.to_measure.take();
        // Every file is polled before any is waited for, so that the waits overlap.
        for waits in [false, true] {
            for file in &self.files.all() {
                file.let_go(waits);
            }
        }
    }

    pub fn active_statuses(&self) -> Vec<RecordStatus> {
        let records = self.records.borrow();
        self.active.borrow().iter().filter_map(|id| records.status_of(*id)).collect()
    }

    /// Where its instance is, if it has one.
    pub fn global_bounds_of(&self, spawner: &Spawner, record: &Record) -> Bounds {
        let instance = record.status.life().and_then(|life| spawner.lives.instance(life));
        let frame = instance.and_then(|instance| instance.frame());
        record.bounds_at(frame.unwrap_or(self.location.get().frame * record.frame()))
    }
}

/// Its global frame, and outside the tree its own. One that is scaled to nothing counts as not moved.
pub(super) fn frame_of(node: Spatial) -> Affine3A {
    let frame = node.frame().or_else(|| Some(node.local_pose()?.frame()));
    frame.filter(|frame| frame.inverse().is_finite()).unwrap_or_default()
}

/// Cancels the requests of those that wait, and ends the lives of those that are live. Runs user code.
pub(super) fn end_all(spawner: &Spawner, statuses: &[RecordStatus], reason: Reason) {
    let mut lives = Vec::new();
    for status in statuses {
        match *status {
            RecordStatus::Waiting(request) => {
                spawner.population.borrow_mut().cancel(request);
            }
            RecordStatus::Live(life) => lives.push(life),
            RecordStatus::Away | RecordStatus::Killed => {}
        }
    }
    spawner.lives.end_all(&lives, reason);
    spawner.requests.announce_cancellations();
}
