//! Encounters: the engine's side of the core's state machine. The spawner knows nothing of it.

mod blocker;
mod direction;
mod methods;
mod node;
mod pacing;
mod recycler;

use std::cell::RefCell;
use std::rc::Rc;

pub use direction::Direction;
pub use node::SpawnBudgetDirector;

use crate::runtime::Runtime;

/// The directors in the tree.
#[derive(Default)]
pub struct Directors(RefCell<Vec<Rc<Direction>>>);

impl Directors {
    /// A copy, because a director's signals may add and remove others.
    pub fn all(&self) -> Vec<Rc<Direction>> {
        self.0.borrow().clone()
    }

    /// Before the sources fill themselves, so that a listed one never does.
    pub fn tick(&self, runtime: &Runtime, delta: f64) {
        self.all().iter().for_each(|direction| direction.tick(runtime, delta));
    }

    pub fn physics_tick(&self, runtime: &Runtime) {
        self.all().iter().for_each(|direction| direction.find_points_for_stragglers(runtime));
    }

    fn add(&self, direction: &Rc<Direction>) {
        self.0.borrow_mut().push(direction.clone());
    }

    fn remove(&self, direction: &Rc<Direction>) {
        self.0.borrow_mut().retain(|other| !Rc::ptr_eq(other, direction));
    }
}
