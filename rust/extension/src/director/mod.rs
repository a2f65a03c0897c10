//! Encounters: the engine's side of the core's state machine. The spawner knows nothing of it.

mod blocker;
mod recycler;
mod state;

use std::rc::Rc;

use crate::engine::StateCell;
use crate::spawner::Spawner;

pub use blocker::NO_SOURCES;
pub use recycler::Recycling;
pub use state::{DirectorNode, DirectorState, Setup};

/// The directors in the tree.
#[derive(Default)]
pub struct Directors(StateCell<Vec<Rc<DirectorState>>>);

impl Directors {
    /// A copy, because a director's signals may add and remove others.
    pub fn all(&self) -> Vec<Rc<DirectorState>> {
        self.0.borrow().clone()
    }

    /// Before the sources fill themselves, so that a listed one never does.
    pub fn tick(&self, spawner: &Spawner, delta: f64) {
        self.all().iter().for_each(|state| state.tick(spawner, delta));
    }

    pub fn physics_tick(&self, spawner: &Spawner) {
        self.all().iter().for_each(|state| state.find_points_for_stragglers(spawner));
    }

    pub fn add(&self, state: &Rc<DirectorState>) {
        state.is_present.set(true);
        self.0.borrow_mut().push(state.clone());
    }

    /// Runs user code: the handlers of `despawned`.
    pub fn remove(&self, spawner: &Spawner, state: &Rc<DirectorState>) {
        state.is_present.set(false);
        self.0.borrow_mut().retain(|other| !Rc::ptr_eq(other, state));
        state.unload(spawner);
    }
}
