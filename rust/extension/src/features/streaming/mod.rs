//! Streamers: what was placed by hand is a small record, and exists only while a viewer is near.
//!
//! - From children to records: `eligibility.rs` tells which children can be streamed, `placeholders.rs` has the editor
//!   save them as placeholders, and `reading.rs` turns them into records in the game. `stored.rs` reads what a scene
//!   file holds of a node, and `saved_measures.rs` tells whether a scene's saved size still holds.
//! - A streamer's state: `state.rs`, with its `records.rs`, their `groups.rs`, and their scenes in `files.rs`, which
//!   `loader.rs` loads.
//! - A frame: `ticking.rs` finds what is near and removes what is far, `requesting.rs` queues the spawns, and
//!   `observer.rs` gives each what the level says. `measuring.rs` finds a scene's bounds, `floors.rs` keeps the ground
//!   under bodies, and `sleep.rs` spares the ticks of idle streamers.
//! - Saving and loading: `memory.rs`. `carrying.rs` takes back what the game has carried off.
//! - Co-op: `sharing.rs` on the authority, and `mirroring.rs` on the other peers.

mod carrying;
mod classes;
mod eligibility;
mod files;
mod floors;
mod groups;
mod loader;
mod measuring;
mod memory;
mod mirroring;
mod observer;
mod placeholders;
mod reading;
mod records;
mod requesting;
mod saved_measures;
mod sharing;
mod sleep;
mod state;
mod stored;
mod ticking;

use std::cell::Cell;
use std::rc::Rc;

use spawn_budget_core::Odometer;

use crate::engine::StateCell;
use crate::scheduler::Payer;
use crate::spawner::Spawner;
use floors::ActorPlaces;
use loader::Loader;
use saved_measures::FileFacts;
use state::StreamerState;

/// The streamers in the tree.
#[derive(Default)]
pub struct Streamers {
    all: StateCell<Vec<Rc<StreamerState>>>,
    /// Those that were ticked in this frame.
    awake: StateCell<Vec<Rc<StreamerState>>>,
    /// Those that have left the tree while the game carried one of their things.
    carried_from: StateCell<Vec<Rc<StreamerState>>>,
    actors: StateCell<ActorPlaces>,
    loader: Loader,
    file_facts: FileFacts,
    odometer: StateCell<Odometer>,
    ring_scale: Cell<f64>,
    ticks: Cell<usize>,
}

impl Streamers {
    fn add(&self, spawner: &Spawner, state: &Rc<StreamerState>) {
        state.is_present.set(true);
        if let Some(setup) = state.setup() {
            state.records.open(spawner, setup.node.dimension());
            state.locate(&setup);
        }
        state.search_again();
        self.all.borrow_mut().push(state.clone());
    }

    /// Runs user code.
    fn remove(&self, spawner: &Spawner, state: &Rc<StreamerState>) {
        state.is_present.set(false);
        let mut all = self.all.borrow_mut();
        // From the back, as a level's nodes leave the tree.
        if let Some(index) = all.iter().rposition(|other| Rc::ptr_eq(other, state)) {
            all.remove(index);
        }
        drop(all);
        state.unload(spawner);
        if !state.records.things_taken_away().is_empty() {
            self.carried_from.borrow_mut().push(state.clone());
        }
    }

    pub fn tick(&self, spawner: &Spawner) {
        self.file_facts.forget();
        self.loader.poll();
        self.hand_over_carried_things(spawner);
        let awake = self.find_awake(spawner);
        for state in &awake {
            spawner.scheduler.charged(Payer::default(), || state.tick(spawner, self));
        }
        self.loader.poll();
        self.awake.replace(awake);
    }

    /// How many records are near and have yet to be requested. `None` while a file is being loaded.
    pub fn left(&self) -> Option<usize> {
        if self.loader.is_busy() {
            return None;
        }
        Some(self.awake.borrow().iter().map(|state| state.to_request.borrow().len()).sum())
    }
}
