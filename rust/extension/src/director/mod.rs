//! Encounters: the engine's side of the core's state machine. The spawner knows nothing of it.

mod blocker;
mod methods;
mod node;
mod pacing;
mod recycler;
mod state;

use std::cell::RefCell;
use std::rc::Rc;

pub use node::SpawnBudgetDirector;
pub use state::DirectorState;

use crate::runtime::Runtime;

/// The directors in the tree.
#[derive(Default)]
pub struct Directors(RefCell<Vec<Rc<DirectorState>>>);

impl Directors {
    /// A copy, because a director's signals may add and remove others.
    pub fn all(&self) -> Vec<Rc<DirectorState>> {
        self.0.borrow().clone()
    }

    /// Before the sources fill themselves, so that a listed one never does.
    pub fn tick(&self, runtime: &Runtime, delta: f64) {
        self.all().iter().for_each(|state| state.tick(runtime, delta));
    }

    pub fn physics_tick(&self, runtime: &Runtime) {
        self.all().iter().for_each(|state| state.find_points_for_stragglers(runtime));
    }

    fn add(&self, state: &Rc<DirectorState>) {
        self.0.borrow_mut().push(state.clone());
    }

    fn remove(&self, state: &Rc<DirectorState>) {
        self.0.borrow_mut().retain(|other| !Rc::ptr_eq(other, state));
    }
}
