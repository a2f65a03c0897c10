//! A streamer's frame: removing the records that are far, finding those that are near, and letting files go.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::Bounds;

use super::Streamers;
use super::records::{Record, bounds_of};
use super::state::{Search, Setup, StreamerState};
use crate::engine::Valid;
use crate::persistence::{Status, ThingId};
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

/// A streamer's rings, in metres and scaled.
#[derive(Clone, Copy)]
struct Rings {
    spawn_in: f32,
    despawn: f32,
    scale: f32,
}

impl Rings {
    /// One with a distance of its own has the same gap between the two.
    fn of(self, record: &Record) -> Self {
        let Some(distance) = record.distance() else { return self };
        let spawn_in = distance * self.scale;
        Self { spawn_in, despawn: spawn_in + self.despawn - self.spawn_in, ..self }
    }
}

impl StreamerState {
    pub(super) fn tick(self: &Rc<Self>, spawner: &Spawner, streamers: &Streamers) {
        let Some(setup) = self.setup() else { return };
        if !self.is_present.get() {
            return;
        }
        let Some(node) = setup.node.node().filter(|node| spawner.settling.may_run(node)) else { return };
        if !self.locate(&setup) {
            return;
        }
        self.frames.update(|frames| frames.wrapping_add(1));
        self.added_without_a_memory.take();
        let has_a_moving_group = self.follow_groups();
        self.take_back_those_put_back(spawner);
        if self.records.has_changed.take() {
            self.search_again();
        }

        let population = spawner.population.borrow();
        let Some(viewers) = population.viewers.of(self.location.get().world).map(|it| it.positions().to_vec()) else {
            return;
        };
        let scale = population.limits.ring_scale as f32;
        drop(population);

        let despawn = setup.ring_despawn.max(setup.ring_spawn_in) * scale;
        let rings = Rings { spawn_in: setup.ring_spawn_in * scale, despawn, scale };
        let tick = TickContext { spawner, streamers, setup: &setup, node: &node, viewers: &viewers };
        self.remove_far_records(&tick, rings);
        if setup.is_enabled {
            self.find_near_records(&viewers, rings, streamers.odometer.borrow().metres);
            self.request_near_records(&tick);
        } else {
            self.to_request.take();
            self.search_again();
        }
        if node.is_instance_valid() && self.frames.get() % FRAMES_TO_KEEP_A_FILE == 1 {
            self.load_or_release_files(&tick);
        }
        let has_files_to_release = || setup.loads_on_demand && self.files.holds_any();
        if !has_a_moving_group && self.active.borrow().is_empty() && !has_files_to_release() {
            let widest_own = self.records.filing().by_distance.last().map_or(0.0, |(bits, _)| f32::from_bits(*bits));
            self.try_to_sleep(&streamers.odometer.borrow(), &viewers, rings.spawn_in.max(widest_own * scale));
        }
    }

    /// Fills `to_request`, if a search is due.
    fn find_near_records(&self, viewers: &[Vec3], rings: Rings, odometer_reading: f64) {
        let ring = rings.spawn_in;
        // With nothing active, a search is what lets it sleep.
        let any_move_counts = self.frames.get().is_multiple_of(FRAMES_PER_SEARCH) || self.active.borrow().is_empty();
        let ignored_travel = if any_move_counts { 0.0 } else { ring * RING_SHARE_PER_SEARCH };
        if let Some(last) = self.last_search.get()
            && odometer_reading - last.odometer_reading <= ignored_travel.into()
            && last.ring == ring
        {
            return;
        }
        self.last_search.set(Some(Search { odometer_reading, ring }));
        let things = self.records.things();
        let index = self.records.filing();
        let frame = self.location.get().frame;
        let least_beyond_the_ring = ((ring / rings.scale).to_bits(), ThingId::default());
        let mut found = Vec::new();
        for &viewer in viewers {
            let mut consider = |id: ThingId, bounds: &Bounds| {
                let distance = bounds.transformed(frame).distance_to(viewer);
                if things[id].status == Status::Away && distance <= rings.of(&things[id].own).spawn_in {
                    // The bits of a float that is not negative sort as its value does.
                    found.push((distance.to_bits(), id));
                }
            };
            let region = Bounds::between(viewer, viewer).grown(ring).transformed(frame.inverse());
            index.grid.for_each_touching(region, &mut consider);
            for (_, id) in index.by_distance.range(least_beyond_the_ring..) {
                consider(*id, &bounds_of(&things[*id]));
            }
        }
        found.sort_unstable();
        found.dedup();
        self.to_request.replace(found.into_iter().rev().map(|(_, id)| id).collect());
    }

    /// Checks the next few of `active`. Runs user code.
    fn remove_far_records(&self, tick: &TickContext, rings: Rings) {
        self.expire_floor_needs();
        let count = self.active.borrow().len();
        for _ in 0..CHECKS_PER_FRAME.max(count / FRAMES_PER_ROUND).min(count) {
            let cursor = (self.cursor.get() + 1) % self.active.borrow().len().max(1);
            self.cursor.set(cursor);
            let Some(id) = self.active.borrow().get(cursor).copied() else { break };
            if self.records.status(id).is_some_and(Status::is_active) {
                self.remove_if_far(tick, id, rings);
            } else {
                self.records.edit(id, |thing| thing.own.is_listed_as_active = false);
                self.active.borrow_mut().swap_remove(cursor);
            }
        }
    }

    /// Queues its despawn, or cancels its request. Runs user code.
    fn remove_if_far(&self, tick: &TickContext, id: ThingId, rings: Rings) {
        let TickContext { spawner, streamers, viewers, .. } = *tick;
        let things = self.records.things();
        let Some(thing) = things.get(id) else { return };
        thing.own.file.needed_in.set(self.frames.get());
        let bounds = self.global_bounds_of(spawner, thing);
        let ring = rings.of(&thing.own).despawn;
        let status = thing.status;
        let is_floor = thing.own.file.may_be_a_floor();
        let is_corpse = thing.is_corpse();
        drop(things);

        let is_near = viewers.iter().any(|viewer| bounds.distance_to(*viewer) <= ring);
        if is_near || self.floor_needed_in.borrow().contains_key(&id) {
            return self.sharing.mirroring.keep(id);
        }
        if !self.sharing.mirroring.may_unload(id) {
            return;
        }
        match status {
            Status::Live(_) if is_floor && streamers.is_stood_on(spawner, self.location.get(), bounds) => {}
            Status::Live(life) if is_corpse => spawner.lives.remove_corpses(vec![life]),
            Status::Live(life) => spawner.population.borrow_mut().banish(life),
            // One of those that have yet to be requested may be waiting for this floor.
            Status::Waiting(_) if is_floor && !self.to_request.borrow().is_empty() => {}
            Status::Waiting(request) => {
                spawner.requests.cancel(request);
            }
            Status::Away | Status::Gone => {}
        }
    }

    /// Without `load_on_demand` every file is loaded, and with it those that no record needs are let go.
    fn load_or_release_files(&self, tick: &TickContext) {
        for file in self.files.all() {
            if tick.setup.loads_on_demand {
                if self.frames.get().wrapping_sub(file.needed_in.get()) > FRAMES_TO_KEEP_A_FILE {
                    file.let_go();
                }
            } else if let Some(node) = tick.node.valid() {
                file.scene(&node, tick.setup.node.dimension().kind(), None);
            }
        }
    }
}
