//! Queueing the spawns of the records that are near, once each has its scene, its measures and its floor.

use std::rc::Rc;

use glam::Affine3A;
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_core::requests::RequestId;

use super::files::SceneFile;
use super::observer::RecordObserver;
use super::records::{ADDED_PREFIX, RecordId, RecordStatus};
use super::state::StreamerState;
use super::ticking::TickContext;
use crate::engine::{NodeRef, Valid};
use crate::lives::SpawnOptions;
use crate::sources::Floors;

const MOST_REQUESTED_PER_FRAME: usize = 32;
const MOST_POSTPONED_PER_FRAME: usize = 256;

/// What a request needs of a record, copied out because loading its scene may run a script.
struct WantedRecord {
    id: RecordId,
    name: Rc<str>,
    file: Rc<SceneFile>,
    parent: NodeRef<Node>,
    /// This and the next are in the streamer's space.
    frame: Affine3A,
    bounds: Bounds,
}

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
    fn try_to_request(self: &Rc<Self>, tick: &TickContext, id: RecordId) -> bool {
        let Some(record) = self.wanted_record(id) else { return true };
        let Some(scene) = self.measured_scene(tick, &record.file) else { return false };
        let Some(request) = self.enqueue(tick, &record, scene) else { return false };
        self.records.borrow_mut().edit(id, |record| record.status = RecordStatus::Waiting(request));
        let mut active = self.active.borrow_mut();
        if !active.contains(&id) {
            active.push(id);
        }
        true
    }

    /// `None` for one that is not away, or can never be spawned.
    fn wanted_record(&self, id: RecordId) -> Option<WantedRecord> {
        let records = self.records.borrow();
        let record = records.all.get(id)?;
        if record.status != RecordStatus::Away || record.file.has_failed() || record.parent.get().is_none() {
            return None;
        }
        Some(WantedRecord {
            id,
            name: record.name.clone(),
            file: record.file.clone(),
            parent: record.parent,
            frame: record.frame(),
            bounds: record.bounds_at(record.frame()),
        })
    }

    /// Starts loading it and then measuring it, and gives it once both are done. Runs user code.
    fn measured_scene(&self, tick: &TickContext, file: &Rc<SceneFile>) -> Option<Gd<PackedScene>> {
        file.needed_in.set(self.frames.get());
        let node = tick.node.valid()?;
        let scene = file.scene(&node, tick.setup.node.dimension().kind(), false)?;
        self.measure_if_needed(tick.spawner, file, &scene);
        file.measures.get().is_some().then_some(scene)
    }

    /// `None` if its floor is missing, there is no room, or the streamer has left the tree.
    fn enqueue(
        self: &Rc<Self>,
        tick: &TickContext,
        record: &WantedRecord,
        scene: Gd<PackedScene>,
    ) -> Option<RequestId> {
        let TickContext { spawner, streamers, setup, node, viewers } = *tick;
        let location = self.location.get();
        let bounds = record.bounds.transformed(location.frame);
        if record.file.needs_a_floor() && !streamers.has_floor_under(location.world, bounds) {
            return None;
        }
        let nearest_viewer = viewers.iter().min_by_key(|viewer| bounds.distance_to(**viewer).to_bits())?;
        let streamer = node.valid()?;
        if !self.is_present.get() {
            return None;
        }
        let pose = setup.node.dimension().pose_of(location.frame * record.frame);
        let node_name = record.name.rsplit('/').next()?.replace(ADDED_PREFIX, "Added_");
        let options = SpawnOptions {
            parent: record.parent,
            is_direct_child: true,
            name: Some(GString::from(&node_name)),
            weight: setup.weight,
            group: setup.group.clone(),
            is_staged: setup.is_staged,
            // `max_population` must not take the ground from under anyone.
            essential: record.file.may_be_a_floor(),
            observer: Some(RecordObserver::new(self, record.id)),
            ..SpawnOptions::plain(Some(scene), pose)
        };
        spawner.spawning.enqueue_observed(options, &streamer, bounds.nearest_to(*nearest_viewer))
    }
}
