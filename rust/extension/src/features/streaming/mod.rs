//! Streamers: what was placed by hand is a small record, and exists only while a viewer is near.

mod authoring;
mod classes;
mod eligibility;
mod files;
mod following;
mod keeping;
mod memory;
mod records;
mod state;
mod ticking;

use std::rc::Rc;

use godot::classes::Engine;
use godot::obj::Singleton;
use spawn_budget_core::{Bounds, Offer, Place, WorldId};

use crate::engine::StateCell;
use crate::scheduler::{Payer, Worker};
use crate::sources::Floors;
use crate::spawner::Spawner;
use state::Site;

pub use state::StreamerState;

/// How far below a body a floor is still its floor.
const DEEPEST_DROP: f32 = 20.0;
const FRAMES_PER_LOOK_AT_ACTORS: u64 = 8;

/// The streamers in the tree.
#[derive(Default)]
pub struct Streamers {
    all: StateCell<Vec<Rc<StreamerState>>>,
    /// Where the instances of sources and requests are, as of the frame beside it.
    actors: StateCell<(Option<u64>, Vec<Place>)>,
}

struct Measurer<'a>(&'a Streamers, &'a Spawner);

impl Worker for Measurer<'_> {
    fn offer(&self) -> Option<Offer> {
        self.0.all.borrow().iter().any(|it| it.files.has_one_to_measure()).then(|| Offer::costing(0.1))
    }

    fn work(&self) -> Payer {
        let state = self.0.all.borrow().iter().find(|it| it.files.has_one_to_measure()).cloned();
        state.and_then(|state| state.measure_a_step(self.1));
        Payer::default()
    }
}

impl Streamers {
    pub fn add(&self, state: &Rc<StreamerState>) {
        state.is_present.set(true);
        state.look_again();
        self.all.borrow_mut().push(state.clone());
    }

    /// Runs user code.
    pub fn remove(&self, spawner: &Spawner, state: &Rc<StreamerState>) {
        state.is_present.set(false);
        self.all.borrow_mut().retain(|other| !Rc::ptr_eq(other, state));
        state.unload(spawner);
    }

    pub fn tick(&self, spawner: &Spawner) {
        let all = self.all.borrow().clone();
        all.iter().for_each(|state| _ = spawner.scheduler.charged(Payer::default(), || state.tick(spawner, self)));
    }

    pub fn measuring_worker<'a>(&'a self, spawner: &'a Spawner) -> impl Worker {
        Measurer(self, spawner)
    }

    /// How many are wanted and not yet asked for. `None` while a file is being loaded.
    pub fn left(&self) -> Option<usize> {
        let all = self.all.borrow().clone();
        (!all.iter().any(|state| state.files.is_loading()))
            .then(|| all.iter().map(|state| state.due.borrow().len()).sum())
    }

    /// Whether a streamed body, or an instance of any other kind, may need this floor.
    fn is_stood_on(&self, spawner: &Spawner, site: Site, floor: Bounds) -> bool {
        let frame = Engine::singleton().get_process_frames();
        if self.actors.borrow().0.is_none_or(|then| frame - then >= FRAMES_PER_LOOK_AT_ACTORS) {
            self.actors.replace((Some(frame), spawner.lives.places_of_actors()));
        }
        let above = floor.grown(0.1).swept(site.up * DEEPEST_DROP);
        self.actors.borrow().1.iter().any(|it| it.world == site.world && above.distance_to(it.position) == 0.0)
            || self.all.borrow().iter().any(|it| it.has_a_body_on(spawner, site.world, floor))
    }
}

impl Floors for Streamers {
    fn has_floor_under(&self, world: WorldId, body: Bounds) -> bool {
        self.all.borrow().iter().fold(true, |all, state| state.send_for_floors(world, body) & all)
    }
}
