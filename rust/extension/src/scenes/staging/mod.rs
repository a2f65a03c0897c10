//! Large scenes that arrive, and leave, over several frames.
//!
//! The engine makes every node. `reading` hands a scene's files to the core, which cuts them into a *frame* and slices
//! of scenery, and `build` puts those together again. Where no script could tell, the scenery enters the tree as it is
//! made, and all that acts follows in the last step. Otherwise the instance enters whole, by one `add_child`.
//! `taking_down` is the way back. `measuring` makes a scene's `bare_nodes` only to learn its size.
//!
//! A build's state is in its [`StagedBuild`], which the caller owns. This file has what is kept of each scene. The cut
//! is not, because a scene can be packed again without a sign.

mod bare_nodes;
mod build;
mod dimensions;
mod measuring;
mod reading;
mod taking_down;
mod values;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use godot::prelude::*;

use super::findings::{Connection, ScriptFacts, is_marked_staged};
use super::scene::Scene;
use crate::engine::StateCell;

pub use build::{Stage, StagedBuild};
pub use measuring::{Measures, Measuring, PhysicsRole};
pub(super) use taking_down::Pieces;

#[derive(Default)]
pub(super) struct SceneStaging {
    is_wanted: OnceCell<bool>,
    is_unfit: Cell<bool>,
    /// Held so that they are read once.
    scripts: StateCell<Vec<Rc<ScriptFacts>>>,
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

fn has_game_listeners(object: &Gd<impl Inherits<Object>>, signal: &StringName) -> bool {
    Connection::from_signal(object, signal).iter().any(Connection::is_the_games)
}
