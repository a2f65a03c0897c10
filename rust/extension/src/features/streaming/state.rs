//! One streamer's running state, and what a script may do with it.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::lives::Reason;
use spawn_budget_core::saves::MOST_RECORDS;
use spawn_budget_core::{Bounds, WorldId};

use super::files::Files;
use super::groups::Group;
use super::memory::UnclaimedRecords;
use super::records::{Overrides, Record, Records, bounds_of};
use super::sharing::Sharing;
use crate::engine::{Link, NodeRef, StateCell};
use crate::persistence::{Anchor, NodeIds, Thing, ThingId, end_all};
use crate::scheduler::BudgetGroup;
use crate::sources::Alarm;
use crate::space::{Spatial, spatial};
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
    pub records: Rc<Records>,
    /// The grouping nodes below it.
    pub groups: StateCell<Vec<Rc<Group>>>,
    own_group: OnceCell<Rc<Group>>,
    pub files: Files,
    pub sharing: Sharing,

    pub alarm: Alarm,
    pub last_search: Cell<Option<Search>>,
    /// The records that are near and have no request yet, the nearest last.
    pub to_request: StateCell<Vec<ThingId>>,
    /// The records that wait or are live. One that has gone stays until `remove_far_records` comes to it.
    pub active: StateCell<Vec<ThingId>>,
    /// The place in `active` that `remove_far_records` has come to.
    pub cursor: Cell<usize>,

    /// Floors that a body waits for, however far they are.
    pub missing_floors: StateCell<Vec<ThingId>>,
    /// Floors that something is about to be put on, each with the frame in which it last asked.
    pub floor_needed_in: StateCell<FxHashMap<ThingId, u32>>,

    /// These four are for its SpawnBudgetMemory. Each ordinary child has the cause and the fix.
    pub ordinary_children: StateCell<Vec<(NodeRef<Node>, String)>>,
    pub node_ids: StateCell<NodeIds>,
    pub unclaimed: StateCell<UnclaimedRecords>,
    /// Dropped items that a script added before the memory had entered the tree, and which that cannot know.
    pub added_without_a_memory: StateCell<FxHashSet<ThingId>>,
}

impl StreamerState {
    pub fn node(&self) -> Option<Gd<Node>> {
        self.link.get()?.node()
    }

    pub fn node_id(&self) -> Option<InstanceId> {
        self.link.get().map(|link| link.id)
    }

    /// Unlike [`Self::setup`], this works while the node is bound.
    pub fn spatial(&self) -> Option<Spatial> {
        spatial(&self.node()?)
    }

    pub fn setup(&self) -> Option<Setup> {
        self.link.get()?.read(|node| node.setup())
    }

    /// The group of the children that are right under it.
    pub fn own_group(&self) -> Rc<Group> {
        let new = || {
            let anchor = Anchor::following(self.spatial(), Affine3A::IDENTITY);
            Rc::new(Group { node: self.node().into(), anchor: Rc::new(anchor), ..Group::default() })
        };
        self.own_group.get_or_init(new).clone()
    }

    pub fn record_count(&self) -> usize {
        self.records.things().len() - self.records.filing().killed_count
    }

    pub fn live_count(&self) -> usize {
        let things = self.records.things();
        let is_alive = |thing: &&Thing<Record>| thing.life().is_some() && !thing.is_corpse();
        self.active.borrow().iter().filter_map(|id| things.get(*id)).filter(is_alive).count()
    }

    pub fn instance_at(&self, spawner: &Spawner, path: &str) -> Option<Gd<Node>> {
        let id = self.records.named(path.trim_start_matches("./"))?;
        spawner.lives.root(self.records.things()[id].life()?)
    }

    /// Lets a save bring back records of this scene.
    pub fn make_addable(&self, path: &GString) {
        let file = self.files.get(path);
        if !file.is_addable.replace(true) {
            self.claim_dropped_items(&file);
        }
    }

    /// Adds a record at a global frame. `None` at the limit.
    ///
    /// Dropped items aside, the same scene at the same place is the same record in every run.
    pub fn add(&self, path: &GString, frame: Affine3A, values: Vec<(StringName, Variant)>) -> Option<ThingId> {
        let node = self.spatial()?;
        let file = self.files.get(path);
        let frame = frame_of(node).inverse() * frame;
        let name = self.records.name_for_added(&file, frame)?;
        let overrides = Overrides { values, ..Overrides::default() };
        let mut new =
            Record::new(name.into(), file, self.own_group(), frame).with_overrides(overrides, node.dimension());
        self.search_again();
        if let Some(id) = self.records.named(&new.name) {
            // What a save said of it holds. Its earlier overrides are dropped with `new`, after the borrow.
            self.records.edit(id, |known| {
                std::mem::swap(&mut known.own.overrides, &mut new.overrides);
                known.own.own_distance = new.own_distance;
                known.own.authored = frame;
                known.own.may_be_added_again = false;
            });
            return Some(id);
        }
        if self.records.things().len() >= MOST_RECORDS {
            return None;
        }
        let saved = self.claim_generated(&new.name, &new.file);
        let id = self.records.insert(new, saved);
        if !self.is_present.get() {
            self.added_without_a_memory.borrow_mut().insert(id);
        }
        Some(id)
    }

    /// False for a stale id. Runs user code.
    pub fn remove(&self, spawner: Option<&Spawner>, id: ThingId) -> bool {
        let Some(removed) = self.records.remove(id) else { return false };
        if let Some(spawner) = spawner {
            end_all(spawner, [removed.status], Reason::Cleared);
        }
        true
    }

    /// Notes where it is. False outside the tree.
    pub fn locate(&self, setup: &Setup) -> bool {
        let Some(place) = setup.node.place() else { return false };
        let location = Location { world: place.world, frame: frame_of(setup.node), up: setup.node.dimension().up() };
        if self.location.replace(location) != location {
            self.search_again();
        }
        true
    }

    /// Makes the next tick search for near records, even if no viewer has moved.
    pub fn search_again(&self) {
        self.last_search.set(None);
        self.wake();
    }

    /// The streamer is leaving the tree. Runs user code.
    pub fn unload(&self, spawner: &Spawner) {
        end_all(spawner, self.records.active().into_iter().map(|(_, status)| status), Reason::Unloaded);
        self.to_request.take();
        self.files.to_measure.take();
        for file in &self.files.all() {
            file.let_go();
        }
    }

    /// Where its instance is, if it has one.
    pub fn global_bounds_of(&self, spawner: &Spawner, thing: &Thing<Record>) -> Bounds {
        if let Some(instance) = thing.life().and_then(|life| spawner.lives.present_instance(life))
            && let Some(frame) = instance.spatial.and_then(|root| root.frame()).filter(Affine3A::is_finite)
        {
            return thing.own.bounds_at(frame, instance.box_around_bodies());
        }
        bounds_of(thing).transformed(self.location.get().frame)
    }

    /// Adds it to `active`, unless it is still there.
    pub fn list_as_active(&self, id: ThingId) {
        if self.records.edit(id, |thing| std::mem::replace(&mut thing.own.is_listed_as_active, true)) == Some(false) {
            self.active.borrow_mut().push(id);
        }
    }
}

/// Its global frame, and outside the tree its own. One that is scaled to nothing counts as not moved.
pub(super) fn frame_of(node: Spatial) -> Affine3A {
    let frame = node.frame().or_else(|| Some(node.local_pose()?.frame()));
    frame.filter(|frame| frame.inverse().is_finite()).unwrap_or_default()
}
