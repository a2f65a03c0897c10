//! Large scenes that arrive, and leave, over several frames.
//!
//! `unpacking` makes a scene's nodes from its files a few at a time, with no scripts. In `build`, scenery then enters
//! the tree bit by bit. All that acts enters at the end, when the scripts hear what the engine would have told them, in
//! its order. `taking_down` is the way back. `measuring` unpacks a scene only to learn its size.
//!
//! A build's state is in its [`StagedBuild`], which the caller owns. This file has what is kept of each scene.

mod build;
mod dimensions;
mod measuring;
mod taking_down;
mod unpacking;

use std::cell::{Cell, OnceCell};

use super::findings::is_marked_staged;
use super::scene::Scene;

pub use build::{Stage, StagedBuild};
pub use measuring::{Measures, Measuring, PhysicsRole};
pub(super) use taking_down::Pieces;

const NODES_PER_STEP: usize = 16;

#[derive(Default)]
pub(super) struct SceneStaging {
    is_wanted: OnceCell<bool>,
    is_unfit: Cell<bool>,
}

impl Scene {
    /// Whether its SpawnBudgetPoolOptions has `staged` on.
    pub fn wants_stages(&self) -> bool {
        *self.staging.is_wanted.get_or_init(|| is_marked_staged(&self.packed))
    }

    /// After a [`Stage::Unfit`], so that it is not tried again.
    pub fn note_unfit_for_stages(&self) {
        self.staging.is_unfit.set(true);
    }
}
