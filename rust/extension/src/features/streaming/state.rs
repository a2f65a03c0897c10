//! One streamer's running state, and what a script may do with it.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};
use spawn_budget_core::lives::Reason;
use spawn_budget_core::{Odometer, WorldId};

use super::files::Files;
use super::records::{ADDED, Overrides, Presence, Record, RecordId, Records};
use crate::engine::{Link, NodeRef, StateCell};
use crate::persistence::Remembering;
use crate::scheduler::BudgetGroup;
use crate::space::Spatial;
use crate::spawner::Spawner;

use spawn_budget_core::saves::{FileName, MOST_RECORDS, Record as Saved};

/// A streamer's node as its state sees it, whatever its class.
pub trait StreamerNode {
    fn setup(&self) -> Setup;
}

/// The node's properties, copied out so that it is not bound while user code runs.
pub struct Setup {
    pub node: Spatial,
    pub spawn_in: f32,
    pub despawn: f32,
    pub weight: f64,
    pub is_enabled: bool,
    pub group: BudgetGroup,
    pub is_staged: bool,
    pub loads_on_demand: bool,
}

/// Where a streamer is in this frame.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Site {
    pub world: WorldId,
    pub frame: Affine3A,
    pub up: Vec3,
}

#[derive(Default)]
pub struct StreamerState {
    pub node: Cell<Option<Link<dyn StreamerNode>>>,
    pub(super) is_present: Cell<bool>,
    pub(super) records: StateCell<Records>,
    pub(super) files: Files,
    /// Those that are near and not yet asked for, the nearest last.
    pub(super) due: StateCell<Vec<RecordId>>,
    /// Floors that a body waits for, however far they are.
    pub(super) sent_for: StateCell<Vec<RecordId>>,
    /// Floors that something is about to be put on, each with the frame in which it last asked.
    pub(super) wanted_in: StateCell<FxHashMap<RecordId, u32>>,
    /// Those that wait or are live. One that has gone is dropped when met.
    pub(super) active: StateCell<Vec<RecordId>>,
    pub(super) cursor: Cell<usize>,
    pub(super) frames: Cell<u32>,
    pub(super) site: Cell<Site>,
    pub(super) odometer: StateCell<Odometer>,
    /// The odometer's reading and the ring at the last look around.
    pub(super) looked_at: Cell<Option<(f64, f32)>>,
    pub(super) remembering: StateCell<Option<Rc<Remembering>>>,
    /// Those whose state is yet to be read.
    pub(super) leavers: StateCell<Vec<(RecordId, NodeRef<Node>)>>,
    /// From a save, of scenes that nothing has named yet.
    pub(super) strangers: StateCell<Vec<(FileName, Saved)>>,
}

impl StreamerState {
    pub fn record_count(&self) -> usize {
        self.records.borrow().filed
    }

    pub fn live_count(&self) -> usize {
        let records = self.records.borrow();
        self.active
            .borrow()
            .iter()
            .filter(|id| matches!(records.all.get(**id).map(|it| it.presence), Some(Presence::Live(_))))
            .count()
    }

    pub fn instance_at(&self, spawner: &Spawner, path: &str) -> Option<Gd<Node>> {
        let records = self.records.borrow();
        let Presence::Live(life) = records.all[*records.by_name.get(path.trim_start_matches("./"))?].presence else {
            return None;
        };
        spawner.lives.root(life)
    }

    /// Lets a save bring back records of this scene.
    pub fn allow(&self, path: &GString) {
        self.files.get(path).is_addable.set(true);
        self.admit_strangers();
    }

    /// At a global frame. Dropped items aside, the same scene at the same place is the same record in every run.
    /// `None` at the limit.
    pub fn add(&self, path: &GString, frame: Affine3A, values: Vec<(StringName, Variant)>) -> Option<RecordId> {
        let (node, file) = (self.setup()?.node, self.files.get(path));
        self.admit_strangers();
        let frame = frame_of(node).inverse() * frame;
        let (mut records, mut hasher) = (self.records.borrow_mut(), FxHasher::default());
        (frame.translation * 100.0).round().to_array().map(|it| it as i64).hash(&mut hasher);
        let is_free = |name: &String| {
            let known = records.by_name.get(name.as_str()).map(|id| &records.all[*id]);
            known.is_none_or(|it| it.is_unclaimed && !it.is_dropped() && Rc::ptr_eq(&it.file, &file))
        };
        let named = |count: usize| format!("{ADDED}{:x}", hasher.finish().wrapping_add(count as u64));
        // Past a few on one spot, counting on from the last keeps a heap of coins from costing its square.
        let name = (0..8).chain(records.all.len()..).map(named).find(is_free)?;
        let new =
            Record::new(name.into(), file, node.node().into(), frame, Overrides { values, ..Overrides::default() });
        self.look_again();
        let Some(id) = records.by_name.get(&new.name).copied() else {
            return (records.all.len() < MOST_RECORDS).then(|| records.insert(new));
        };
        let claim = |known: &mut Record| {
            known.wandered_to =
                Some(known.frame()).filter(|it| *it != frame && known.presence != Presence::Killed).map(Box::new);
            (known.authored, known.overrides) = (frame, new.overrides);
            (known.is_unclaimed, known.is_only_saved) = (false, false);
        };
        records.edit(id, claim).map(|()| id)
    }

    /// Runs user code.
    pub fn remove(&self, spawner: Option<&Spawner>, id: RecordId) -> bool {
        let removed = self.records.borrow().all.get(id).map(|record| record.presence);
        let record = self.records.borrow_mut().remove(id);
        spawner.zip(removed).inspect(|(spawner, presence)| end(spawner, &[*presence], Reason::Cleared));
        record.is_some()
    }

    pub fn look_again(&self) {
        self.looked_at.set(None);
    }

    pub(super) fn setup(&self) -> Option<Setup> {
        self.node.get()?.read(|node| node.setup())
    }

    pub(super) fn unload(&self, spawner: &Spawner) {
        end(spawner, &self.presences(), Reason::Unloaded);
        self.due.take();
        self.files.to_measure.take();
        // A look at all comes first, so that the waits for them overlap.
        for waits in [false, true] {
            self.files.all().iter().for_each(|file| file.let_go(waits));
        }
    }

    /// Of those that wait or are live.
    pub(super) fn presences(&self) -> Vec<Presence> {
        self.active.borrow().iter().filter_map(|id| Some(self.records.borrow().all.get(*id)?.presence)).collect()
    }
}

/// Its global frame, and outside the tree its own. One that is scaled to nothing counts as not moved.
pub(super) fn frame_of(node: Spatial) -> Affine3A {
    node.frame().or_else(|| Some(node.local_pose()?.frame())).filter(|it| it.inverse().is_finite()).unwrap_or_default()
}

/// Runs user code.
pub(super) fn end(spawner: &Spawner, presences: &[Presence], reason: Reason) {
    let lives = presences.iter().filter_map(|it| if let Presence::Live(life) = it { Some(*life) } else { None });
    for presence in presences {
        if let Presence::Waiting(request) = presence {
            spawner.population.borrow_mut().cancel(*request);
        }
    }
    spawner.lives.end_all(&lives.collect::<Vec<_>>(), reason);
    spawner.requests.announce_cancellations();
}
