//! Streamers: what was placed by hand is a small record, and exists only while a viewer is near.

mod authoring;
mod eligibility;
mod files;
mod following;
mod keeping;
mod records;
mod state;
mod ticking;

use std::rc::Rc;

use spawn_budget_core::projectiles::Bounds;
use spawn_budget_core::{Offer, Place};

use crate::engine::StateCell;
use crate::scheduler::{Payer, Worker};
use crate::spawner::Spawner;

pub use authoring::{Notes, SavedFlags};
pub use eligibility::Children;
pub use records::RecordId;
pub use state::{Setup, StreamerNode, StreamerState};

/// The streamers in the tree.
#[derive(Default)]
pub struct Streamers {
    all: StateCell<Vec<Rc<StreamerState>>>,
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

    /// How many are wanted and not yet asked for.
    pub fn left(&self) -> usize {
        self.all.borrow().iter().map(|state| state.due.borrow().len()).sum()
    }

    /// Whether every streamed floor under a body with these bounds is there. Those that are not are sent for.
    pub fn has_floor_under(&self, place: Place, bounds: Bounds) -> bool {
        self.all.borrow().iter().fold(true, |all, state| state.send_for_floors(place.world, bounds) & all)
    }
}
