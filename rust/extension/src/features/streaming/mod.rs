//! Streamers: what was placed by hand is a small record, and exists only while a viewer is near.
//!
//! - From children to records: `eligibility.rs` tells which children can be streamed, `placeholders.rs` has the editor
//!   save them as placeholders, and `reading.rs` turns them into records in the game. `stored.rs` reads what a scene
//!   file holds of a node.
//! - A streamer's state: `state.rs`, with its `records.rs` and their scenes in `files.rs`.
//! - A frame: `ticking.rs` finds what is near and removes what is far, `requesting.rs` queues the spawns, and
//!   `observer.rs` follows each. `measuring.rs` finds a scene's bounds, and `floors.rs` keeps the ground under bodies.
//! - Saving and loading: `memory.rs`.

mod classes;
mod eligibility;
mod files;
mod floors;
mod measuring;
mod memory;
mod observer;
mod placeholders;
mod reading;
mod records;
mod requesting;
mod state;
mod stored;
mod ticking;

use std::rc::Rc;

use crate::engine::StateCell;
use crate::scheduler::Payer;
use crate::spawner::Spawner;
use floors::ActorPlaces;
use state::StreamerState;

/// The streamers in the tree.
#[derive(Default)]
pub struct Streamers {
    all: StateCell<Vec<Rc<StreamerState>>>,
    actors: StateCell<ActorPlaces>,
}

impl Streamers {
    fn add(&self, state: &Rc<StreamerState>) {
        state.is_present.set(true);
        state.search_again();
        self.all.borrow_mut().push(state.clone());
    }

    /// Runs user code.
    fn remove(&self, spawner: &Spawner, state: &Rc<StreamerState>) {
        state.is_present.set(false);
        self.all.borrow_mut().retain(|other| !Rc::ptr_eq(other, state));
        state.unload(spawner);
    }

    pub fn tick(&self, spawner: &Spawner) {
        // A copy, because user code may add and remove streamers.
        let all = self.all.borrow().clone();
        for state in &all {
            spawner.scheduler.charged(Payer::default(), || state.tick(spawner, self));
        }
    }

    /// How many records are near and have yet to be requested. `None` while a file is being loaded.
    pub fn left(&self) -> Option<usize> {
        let all = self.all.borrow().clone();
        if all.iter().any(|state| state.files.is_loading()) {
            return None;
        }
        Some(all.iter().map(|state| state.to_request.borrow().len()).sum())
    }
}
