//! Queueing the spawns of the records that are near, once each has its scene, its measures and its floor.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::requests::RequestId;
use spawn_budget_core::saves::Record as SavedRecord;

use super::files::SceneFile;
use super::observer::RecordObserver;
use super::records::{ADDED_PREFIX, bounds_of};
use super::state::StreamerState;
use super::ticking::TickContext;
use crate::engine::Valid;
use crate::lives::SpawnOptions;
use crate::persistence::{Status, ThingId};
use crate::sharing::Role;
use crate::sources::Floors;

const MOST_REQUESTED_PER_FRAME: usize = 32;
const MOST_POSTPONED_PER_FRAME: usize = 256;

impl StreamerState {
    /// The missing floors first, and then the nearest records. Runs user code.
    pub(super) fn request_near_records(self: &Rc<Self>, tick: &TickContext) {
        for id in self.missing_floors.take() {
            self.try_to_request(tick, id);
        }
        let mut postponed = Vec::new();
        let mut requested = 0;
        while requested < MOST_REQUESTED_PER_FRAME && postponed.len() < MOST_POSTPONED_PER_FRAME {
            let Some(id) = self.to_request.borrow_mut().pop() else { break };
            if self.try_to_request(tick, id) {
                requested += 1;
            } else {
                postponed.push(id);
            }
        }
        // Those that must wait go to the back, so that they hold up no others.
        self.to_request.borrow_mut().splice(0..0, postponed.into_iter().rev());
    }

    /// False if it has to wait: for its file, its floor or room. True also for one that needs no request.
    fn try_to_request(self: &Rc<Self>, tick: &TickContext, id: ThingId) -> bool {
        if self.sharing.role.get() == Role::Peer && self.file_if_wanted(id).is_some() {
            self.take_over_from_the_authority(id);
        }
        let Some(file) = self.file_if_wanted(id) else { return true };
        let Some(scene) = self.measured_scene(tick, &file) else { return false };
        // Loading may have run a script.
        if self.file_if_wanted(id).is_some() && !self.drop_if_expired(tick, id) {
            if self.enqueue(tick, id, scene).is_none() {
                return false;
            }
            self.list_as_active(id);
        }
        true
    }

    /// `None` for one that is not away, or can never be spawned.
    fn file_if_wanted(&self, id: ThingId) -> Option<Rc<SceneFile>> {
        let things = self.records.things();
        let thing = things.get(id)?;
        let can_come = !thing.own.file.has_failed() && thing.own.group.node.get().is_some();
        (thing.status == Status::Away && can_come).then(|| thing.own.file.clone())
    }

    /// One whose `release_after` has run out while it was away is gone. True if it was.
    fn drop_if_expired(&self, tick: &TickContext, id: ThingId) -> bool {
        let now = tick.spawner.population.borrow().now();
        let expires = self.records.things().get(id).and_then(|thing| thing.kept.as_ref()?.extra.as_ref()?.expires);
        let has_expired = expires.is_some_and(|expires| expires <= now);
        if has_expired {
            self.records.reset(id, Some(SavedRecord { killed: expires, ..SavedRecord::default() }));
        }
        has_expired
    }

    /// Starts loading it and then measuring it, and gives it once both are done. Runs user code.
    fn measured_scene(&self, tick: &TickContext, file: &Rc<SceneFile>) -> Option<Gd<PackedScene>> {
        file.needed_in.set(self.frames.get());
        let node = tick.node.valid()?;
        let scene = file.scene(&node, tick.setup.node.dimension().kind(), Some(&tick.streamers.loader))?;
        self.measure_if_needed(tick.spawner, file, &scene);
        file.measures.get().is_some().then_some(scene)
    }

    /// `None` if its floor is missing, there is no room, or the streamer has left the tree.
    fn enqueue(&self, tick: &TickContext, id: ThingId, scene: Gd<PackedScene>) -> Option<RequestId> {
        let TickContext { spawner, streamers, setup, node, viewers } = *tick;
        let location = self.location.get();
        let things = self.records.things();
        let thing = things.get(id)?;
        let bounds = bounds_of(thing).transformed(location.frame);
        let file = thing.own.file.clone();
        let parent = thing.own.group.node;
        let node_name = thing.own.name.rsplit('/').next()?.replace(ADDED_PREFIX, "Added_");
        let may_share = self.sharing.has_a_synchronizer.get() && self.sharing.role.get() != Role::Peer;
        let is_synchronized = may_share && spawner.pool.scene(&scene).has_synchronizer();
        let observer = RecordObserver::new(self.node_id(), &thing.own, is_synchronized);
        drop(things);

        if !self.is_present.get() || (file.needs_a_floor() && !streamers.has_floor_under(location.world, bounds)) {
            return None;
        }
        let nearest_viewer = viewers.iter().min_by_key(|viewer| bounds.distance_to(**viewer).to_bits())?;
        let returning = self.records.returning(id)?;
        let pose = returning.pose?;
        let options = SpawnOptions {
            parent,
            is_direct_child: true,
            name: Some(GString::from(&node_name)),
            weight: setup.weight,
            group: setup.group.clone(),
            is_staged: setup.is_staged,
            // `max_population` must not take the ground from under anyone.
            essential: file.may_be_a_floor(),
            observer: Some(observer),
            returning: Some(returning),
            ..SpawnOptions::plain(Some(scene), pose)
        };
        spawner.spawning.enqueue_observed(options, &node.valid()?, bounds.nearest_to(*nearest_viewer))
    }
}
