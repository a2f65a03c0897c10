//! A streamer's frame: removing the records that are far, finding those that are near, and letting files go.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::Bounds;

use super::Streamers;
use super::records::{RecordId, RecordStatus};
use super::state::{Location, Search, Setup, StreamerState, frame_of};
use crate::engine::Valid;
use crate::spawner::Spawner;

/// It searches once the viewers have moved this share of its ring, or after this many frames if they moved at all.
const RING_SHARE_PER_SEARCH: f32 = 0.03;
const FRAMES_PER_SEARCH: u32 = 10;
/// The distance of this many active records is checked in a frame, and of more if a round would take longer than this.
const CHECKS_PER_FRAME: usize = 64;
const FRAMES_PER_ROUND: usize = 8;
/// A file is let go once no record has needed it for this long. That is longer than a round of checks, in which each
/// active record says that it does.
const FRAMES_TO_KEEP_A_FILE: u32 = 30;

/// What the steps of one streamer's tick share.
pub(super) struct TickContext<'a> {
    pub spawner: &'a Spawner,
    pub streamers: &'a Streamers,
    pub setup: &'a Setup,
    /// The streamer. User code may free it during the tick.
    pub node: &'a Gd<Node>,
    pub viewers: &'a [Vec3],
}

impl StreamerState {
    pub(super) fn tick(self: &Rc<Self>, spawner: &Spawner, streamers: &Streamers) {
        let Some(setup) = self.setup() else { return };
        if !self.is_present.get() {
            return;
        }
        let Some(node) = setup.node.node().filter(|node| spawner.settling.may_run(node)) else { return };
        let Some(place) = setup.node.place() else { return };
        let location = Location { world: place.world, frame: frame_of(setup.node), up: setup.node.dimension().up() };
        if self.location.replace(location) != location {
            self.search_again();
        }
        self.frames.update(|frames| frames.wrapping_add(1));

        let population = spawner.population.borrow();
        if !self.odometer.borrow_mut().follow(&population.viewers) {
            self.search_again();
        }
        let Some(viewers) = population.viewers.of(place.world).map(|it| it.positions().to_vec()) else { return };
        let ring_scale = population.limits.ring_scale as f32;
        drop(population);

        let tick = TickContext { spawner, streamers, setup: &setup, node: &node, viewers: &viewers };
        self.remove_far_records(&tick, setup.ring_despawn.max(setup.ring_spawn_in) * ring_scale);
        if setup.is_enabled {
            self.find_near_records(&viewers, setup.ring_spawn_in * ring_scale);
            self.request_near_records(&tick);
        } else {
            self.to_request.take();
            self.search_again();
        }
        if node.is_instance_valid() && self.frames.get() % FRAMES_TO_KEEP_A_FILE == 1 {
            self.load_or_release_files(&tick);
        }
    }

    /// Fills `to_request`, if a search is due.
    fn find_near_records(&self, viewers: &[Vec3], ring: f32) {
        let odometer_reading = self.odometer.borrow().metres;
        let any_move_counts = self.frames.get().is_multiple_of(FRAMES_PER_SEARCH);
        let ignored_travel = if any_move_counts { 0.0 } else { ring * RING_SHARE_PER_SEARCH };
        if let Some(last) = self.last_search.get()
            && odometer_reading - last.odometer_reading <= ignored_travel.into()
            && last.ring == ring
        {
            return;
        }
        self.last_search.set(Some(Search { odometer_reading, ring }));
        let records = self.records.borrow();
        let frame = self.location.get().frame;
        let mut found = Vec::new();
        for &viewer in viewers {
            let region = Bounds::between(viewer, viewer).grown(ring).transformed(frame.inverse());
            records.grid.for_each_touching(region, |id, bounds| {
                let distance = bounds.transformed(frame).distance_to(viewer);
                if distance <= ring && records.all[id].status == RecordStatus::Away {
                    // The bits of a float that is not negative sort as its value does.
                    found.push((distance.to_bits(), id));
                }
            });
        }
        found.sort_unstable();
        self.to_request.replace(found.into_iter().rev().map(|(_, id)| id).collect());
    }

    /// Checks the next few of `active`. Runs user code.
    fn remove_far_records(&self, tick: &TickContext, ring: f32) {
        self.expire_floor_needs();
        let count = self.active.borrow().len();
        for _ in 0..CHECKS_PER_FRAME.max(count / FRAMES_PER_ROUND).min(count) {
            let cursor = (self.cursor.get() + 1) % self.active.borrow().len().max(1);
            self.cursor.set(cursor);
            let Some(id) = self.active.borrow().get(cursor).copied() else { break };
            if self.records.borrow().status_of(id).is_some_and(RecordStatus::is_active) {
                self.remove_if_far(tick, id, ring);
            } else {
                self.active.borrow_mut().swap_remove(cursor);
            }
        }
    }

    /// Queues its despawn, or cancels its request. Runs user code.
    fn remove_if_far(&self, tick: &TickContext, id: RecordId, ring: f32) {
        let TickContext { spawner, streamers, viewers, .. } = *tick;
        let records = self.records.borrow();
        let Some(record) = records.all.get(id) else { return };
        record.file.needed_in.set(self.frames.get());
        let bounds = self.global_bounds_of(spawner, record);
        let status = record.status;
        let is_floor = record.file.may_be_a_floor();
        drop(records);

        let is_near = viewers.iter().any(|viewer| bounds.distance_to(*viewer) <= ring);
        if is_near || self.floor_needed_in.borrow().contains_key(&id) {
            return;
        }
        match status {
            RecordStatus::Live(_) if is_floor && streamers.is_stood_on(spawner, self.location.get(), bounds) => {}
            RecordStatus::Live(life) => spawner.population.borrow_mut().banish(life),
            // One of those that have yet to be requested may be waiting for this floor.
            RecordStatus::Waiting(_) if is_floor && !self.to_request.borrow().is_empty() => {}
            RecordStatus::Waiting(request) => {
                spawner.requests.cancel(request);
            }
            RecordStatus::Away | RecordStatus::Killed => {}
        }
    }

    /// Without `load_on_demand` every file is loaded, and with it those that no record needs are let go.
    fn load_or_release_files(&self, tick: &TickContext) {
        for file in self.files.all() {
            if tick.setup.loads_on_demand {
                if self.frames.get().wrapping_sub(file.needed_in.get()) > FRAMES_TO_KEEP_A_FILE {
                    file.let_go(false);
                }
            } else if let Some(node) = tick.node.valid() {
                file.scene(&node, tick.setup.node.dimension().kind(), true);
            }
        }
    }
}
