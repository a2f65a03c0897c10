//! Keeping the ground under bodies: a streamed floor comes before what stands on it, and stays while anything does.

use godot::classes::Engine;
use godot::obj::Singleton;
use spawn_budget_core::{Bounds, Place, WorldId};

use super::Streamers;
use super::records::Record;
use super::state::{Location, StreamerState};
use crate::persistence::Thing;
use crate::sources::Floors;
use crate::spawner::Spawner;

/// How far below a body a floor is still its floor, in metres.
const DEEPEST_DROP: f32 = 20.0;
/// Bounds are grown by this many metres, so that those which only just meet count as touching.
const MARGIN: f32 = 0.1;
const FRAMES_TO_KEEP_ACTOR_PLACES: u64 = 8;
/// A floor that `has_floor_under` was asked about stays this long, for what is about to be put on it.
const FRAMES_TO_KEEP_A_FLOOR: u32 = 90;

/// Where the instances are that no streamer has spawned.
#[derive(Default)]
pub(super) struct ActorPlaces {
    /// The engine's process frame.
    read_in: Option<u64>,
    places: Vec<Place>,
}

impl Location {
    /// Where the floor of a body with these bounds may be.
    fn space_below(&self, body: Bounds) -> Bounds {
        body.grown(MARGIN).swept(-self.up * DEEPEST_DROP)
    }

    /// Where a body that needs this floor may be.
    fn space_above(&self, floor: Bounds) -> Bounds {
        floor.grown(MARGIN).swept(self.up * DEEPEST_DROP)
    }
}

impl Floors for Streamers {
    fn has_floor_under(&self, world: WorldId, body: Bounds) -> bool {
        let mut are_all_there = true;
        // No early exit, so that every streamer brings its floors at once.
        for state in self.all.borrow().iter() {
            are_all_there &= state.need_floors_under(world, body);
        }
        are_all_there
    }
}

impl Streamers {
    /// Whether a streamed body, or an instance of any other kind, may need this floor.
    pub(super) fn is_stood_on(&self, spawner: &Spawner, location: Location, floor: Bounds) -> bool {
        let frame = Engine::singleton().get_process_frames();
        if self.actors.borrow().read_in.is_none_or(|then| frame - then >= FRAMES_TO_KEEP_ACTOR_PLACES) {
            self.actors.replace(ActorPlaces { read_in: Some(frame), places: spawner.lives.places_of_actors() });
        }
        let above = location.space_above(floor);
        let is_above = |place: &Place| place.world == location.world && above.distance_to(place.position) == 0.0;
        self.actors.borrow().places.iter().any(is_above)
            || self.all.borrow().iter().any(|state| state.has_a_body_on(spawner, location.world, floor))
    }
}

impl StreamerState {
    /// Marks the floors under a body as needed, so that they come and stay. True if all are there.
    fn need_floors_under(&self, world: WorldId, body: Bounds) -> bool {
        let location = self.location.get();
        if location.world != world {
            return true;
        }
        let below = location.space_below(body).transformed(location.frame.inverse());
        let things = self.records.things();
        let index = self.records.filing();
        if !index.extent.is_some_and(|extent| extent.touches(&below)) {
            return true;
        }
        let mut are_all_there = true;
        index.grid.for_each_touching(below, |id, _| {
            let record = &things[id].own;
            if !record.file.may_be_a_floor() || record.file.has_failed() {
                return;
            }
            self.floor_needed_in.borrow_mut().insert(id, self.frames.get());
            if things[id].life().is_none() {
                self.wake();
                are_all_there = false;
                let mut missing = self.missing_floors.borrow_mut();
                if !missing.contains(&id) {
                    missing.push(id);
                }
            }
        });
        are_all_there
    }

    pub(super) fn expire_floor_needs(&self) {
        let frame = self.frames.get();
        self.floor_needed_in.borrow_mut().retain(|_, then| frame.wrapping_sub(*then) < FRAMES_TO_KEEP_A_FLOOR);
    }

    fn has_a_body_on(&self, spawner: &Spawner, world: WorldId, floor: Bounds) -> bool {
        let location = self.location.get();
        if location.world != world {
            return false;
        }
        let is_a_body_on_it = |thing: &Thing<Record>| {
            thing.own.file.needs_a_floor()
                && thing.status.is_active()
                && location.space_below(self.global_bounds_of(spawner, thing)).touches(&floor)
        };
        let things = self.records.things();
        self.active.borrow().iter().filter_map(|id| things.get(*id)).any(is_a_body_on_it)
    }
}
