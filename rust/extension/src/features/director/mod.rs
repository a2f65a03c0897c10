//! Directors: the engine's side of the core's `Encounter`, which decides how many to spawn and when.
//!
//! `state.rs` has one director's state and its tick. `orders.rs` turns what the encounter wants into requests for its
//! `entries.rs`, `adopting.rs` takes in instances from elsewhere, and `observer.rs` reports what becomes of both.
//! `recycler.rs` brings back those that have fallen behind, and `shut_in.rs` the members that are shut in. `falls.rs`
//! replaces those that fell out of the world.
//! `sleep.rs` spares the ticks of idle directors, `memory.rs` saves one, and `blocker.rs` says why one spawns nothing.

mod adopting;
mod blocker;
mod classes;
mod entries;
mod falls;
mod memory;
mod observer;
mod orders;
mod recycler;
mod shut_in;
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
    /// Those that were awake in the last tick.
    awake: StateCell<Vec<Rc<DirectorState>>>,
    odometer: StateCell<Odometer>,
    ticks: Cell<usize>,
}

impl Directors {
    /// A copy, because a director's signals may add and remove others.
    pub fn all(&self) -> Vec<Rc<DirectorState>> {
        self.all.borrow().clone()
    }

    /// Call it before the sources fill themselves, so that one which a director lists never does.
    pub fn tick(&self, spawner: &Spawner, delta: f64) {
        let awake = self.find_awake(spawner);
        for state in &awake {
            let was_running = state.encounter.borrow().is_active() && !state.is_dormant();
            let Some(setup) = state.setup_if_present() else { continue };
            state.tick(spawner, &setup, delta);
            if !was_running {
                state.try_to_sleep(spawner, &setup, &self.odometer.borrow());
            }
        }
        self.awake.replace(awake);
    }

    /// For a pause that `settle` lifts. No time passes and nothing starts, but those that were alive come back.
    pub fn bring_back_in_a_pause(&self, spawner: &Spawner) {
        for state in self.all() {
            let Some(setup) = state.setup_if_present() else { continue };
            state.drive(spawner, &setup.sources);
            if state.yet_to_return(spawner) > 0 {
                state.encounter.borrow_mut().advance(0.0, &setup.rules);
                state.request_wanted(spawner);
            }
        }
    }

    /// How many were alive and are about to be asked for again.
    pub fn yet_to_return(&self, spawner: &Spawner) -> usize {
        self.all().iter().map(|state| state.yet_to_return(spawner)).sum()
    }

    pub fn physics_tick(&self, spawner: &Spawner) {
        let awake = self.awake.borrow().clone();
        for state in &awake {
            if state.is_present.get() {
                state.find_points_for_stragglers(spawner);
                state.bring_back_the_shut_in(spawner);
            }
        }
    }

    fn add(&self, state: &Rc<DirectorState>) {
        state.is_present.set(true);
        state.alarm.ring();
        self.all.borrow_mut().push(state.clone());
    }

    /// Runs user code: the handlers of `despawned`.
    fn remove(&self, spawner: &Spawner, state: &Rc<DirectorState>) {
        state.is_present.set(false);
        self.all.borrow_mut().retain(|other| !Rc::ptr_eq(other, state));
        state.unload(spawner);
    }
}
