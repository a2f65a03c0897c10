//! Encounters: the engine's side of the core's state machine. The spawner knows nothing of it.

mod blocker;
mod classes;
mod falls;
mod memory;
mod orders;
mod recycler;
mod sleep;
mod state;

use std::cell::Cell;
use std::rc::Rc;

use spawn_budget_core::Odometer;

use crate::engine::StateCell;
use crate::spawner::Spawner;

pub use state::DirectorState;

/// The directors in the tree.
#[derive(Default)]
pub struct Directors {
    all: StateCell<Vec<Rc<DirectorState>>>,
    /// Those of the last tick.
    awake: StateCell<Vec<Rc<DirectorState>>>,
    odometer: StateCell<Odometer>,
    ticks: Cell<usize>,
}

impl Directors {
    /// A copy, because a director's signals may add and remove others.
    pub fn all(&self) -> Vec<Rc<DirectorState>> {
        self.all.borrow().clone()
    }

    /// Before the sources fill themselves, so that a listed one never does.
    pub fn tick(&self, spawner: &Spawner, delta: f64) {
        let awake = self.find_awake(spawner);
        for state in &awake {
            let was_running = state.encounter.borrow().is_active() && !state.is_dormant.get();
            let setup = state.tick(spawner, delta);
            setup.filter(|_| !was_running).inspect(|setup| state.try_to_sleep(spawner, setup, &self.odometer.borrow()));
        }
        self.awake.replace(awake);
    }

    pub fn physics_tick(&self, spawner: &Spawner) {
        let awake = self.awake.borrow().clone();
        awake.iter().filter(|state| state.is_present.get()).for_each(|state| state.find_points_for_stragglers(spawner));
    }

    pub fn add(&self, state: &Rc<DirectorState>) {
        state.is_present.set(true);
        state.alarm.ring();
        self.all.borrow_mut().push(state.clone());
    }

    /// Runs user code: the handlers of `despawned`.
    pub fn remove(&self, spawner: &Spawner, state: &Rc<DirectorState>) {
        state.is_present.set(false);
        self.all.borrow_mut().retain(|other| !Rc::ptr_eq(other, state));
        state.unload(spawner);
    }
}
