//! Tick groups: one loop that runs far things less often, with all the time that has passed.
//!
//! Each `TickGroupClient` (`classes/`) has a `ClientState` (`client_state.rs`).
//!
//! - `ranking.rs` gives it a tier, by its `profile.rs` and the `volumes.rs`, unless `hazards.rs` finds that a lower
//!   rate would change the game. `scripts.rs` has what a script's code tells about that.
//! - `throttled.rs` takes the scripts and animations of its `subtree.rs` from the engine and calls them. `gate.rs` sees
//!   a script stop itself meanwhile.
//! - `stepping.rs` decides how long one script can do without a call, by the state that `watching.rs` reads and the
//!   motion that `sliding.rs` follows. Those, `sprites.rs` and `glide.rs` make up for the skipped ticks.

mod classes;
mod client_state;
mod dimensions;
mod gate;
mod glide;
mod hazards;
mod pass;
mod profile;
mod ranking;
mod scripts;
mod sliding;
mod sprites;
mod stepping;
mod subtree;
mod throttled;
mod volumes;
mod watching;

use std::cell::Cell;
use std::rc::{Rc, Weak};

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::ticks::Stagger;

use crate::engine::{StateCell, Stopwatch, in_tree};
use crate::space::DIMENSIONS;
use crate::spawner::Spawner;
use client_state::ClientState;
use gate::Gate;
use pass::PassTime;
use profile::DefaultProfile;
use scripts::Scripts;
use volumes::VolumeSet;

pub use pass::Pass;

const LONGEST_FRAME_SECONDS: f64 = 1.0;

#[derive(Default)]
pub struct Ticks {
    pub volumes: VolumeSet,
    pub default_profiles: [DefaultProfile; DIMENSIONS.len()],
    pub last_frame_milliseconds: Cell<f64>,
    is_switched_off: Cell<bool>,
    /// Those with the same script side by side, which is kinder to the caches.
    clients: StateCell<Rc<[Rc<ClientState>]>>,
    /// Clients that have joined since `clients` was made.
    arrivals: StateCell<Vec<Rc<ClientState>>>,
    being_called: StateCell<Weak<ClientState>>,
    /// Whether one has left since then.
    has_departures: Cell<bool>,
    stagger: StateCell<Stagger>,
    gate: Gate,
    scripts: Scripts,
    /// By [`Pass`], in physics ticks.
    clocks: [Cell<f64>; 2],
    frames: Cell<usize>,
    /// Of this frame so far.
    milliseconds: Cell<f64>,
}

impl Ticks {
    pub fn is_throttling(&self) -> bool {
        !self.is_switched_off.get()
    }

    pub fn set_throttling(&self, on: bool) {
        self.is_switched_off.set(!on);
    }

    pub fn add(&self, client: &Rc<ClientState>) {
        self.arrivals.borrow_mut().push(client.clone());
    }

    /// The client whose scripts ran last.
    pub fn being_called(&self) -> Option<Rc<ClientState>> {
        self.being_called.borrow().upgrade()
    }

    /// A glide runs between two points of the world, so it cannot outlast a shift of the origin.
    pub fn finish_glides(&self) {
        let clients = self.clients.borrow().clone();
        for client in clients.iter() {
            client.glide.finish();
        }
    }

    pub fn close_gate(&self, pass: Pass) {
        self.gate.close(pass);
    }

    pub fn clients_in(&self, volume: InstanceId) -> usize {
        let is_in = |client: &ClientState| client.ranking.borrow().as_ref().is_some_and(|it| it.volume == Some(volume));
        self.clients.borrow().iter().filter(|client| client.is_present() && is_in(client)).count()
    }

    /// The parents of the clients that cannot be throttled now, or whose scripts cannot, each with the cause.
    pub fn held_at_full_rate(&self) -> Vec<(Gd<Node>, Rc<str>)> {
        let held = |client: &Rc<ClientState>| Some((in_tree(&client.parent)?, client.why_at_full_rate()?));
        self.clients.borrow().iter().filter(|client| client.is_present()).filter_map(held).collect()
    }

    /// How many clients are in each tier.
    pub fn census(&self) -> Vec<i32> {
        let mut counts = Vec::new();
        let clients = self.clients.borrow();
        let arrivals = self.arrivals.borrow();
        for client in clients.iter().chain(arrivals.iter()).filter(|client| client.is_present()) {
            counts.resize(counts.len().max(client.tier.get() + 1), 0);
            counts[client.tier.get()] += 1;
        }
        counts
    }

    /// Runs after every other node of the pass, so a client that changes pace has been called, or not, for this frame.
    pub fn run(&self, spawner: &Spawner, pass: Pass, delta: f64) {
        let stopwatch = Stopwatch::start();
        self.gate.open();
        self.update_client_list();
        let clients = self.clients.borrow().clone();
        let time = self.advance_clock(pass, delta);
        if pass == Pass::Process {
            self.rank(spawner, &clients, delta);
        }
        for client in clients.iter() {
            client.run(self, spawner, time);
        }
        self.milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
        if pass == Pass::Process {
            self.last_frame_milliseconds.set(self.milliseconds.take());
        }
    }

    fn advance_clock(&self, pass: Pass, delta: f64) -> PassTime {
        let ticks = match pass {
            Pass::Physics => 1.0,
            Pass::Process => {
                let engine = Engine::singleton();
                // The scale may have dropped to 0 since this delta was scaled, and the clock must stay finite.
                let seconds = (delta / engine.get_time_scale().max(f64::MIN_POSITIVE)).min(LONGEST_FRAME_SECONDS);
                seconds.max(0.0) * f64::from(engine.get_physics_ticks_per_second())
            }
        };
        let clock = &self.clocks[pass as usize];
        let time = PassTime { pass, delta, from: clock.get(), to: clock.get() + ticks };
        clock.set(time.to);
        time
    }

    /// Makes a new list, so that user code may run while the old one is read.
    fn update_client_list(&self) {
        let arrivals = self.arrivals.take();
        if self.has_departures.take() || !arrivals.is_empty() {
            let mut clients: Vec<_> =
                self.clients.take().iter().cloned().chain(arrivals).filter(|it| it.is_present()).collect();
            clients.sort_by_key(|client| client.script);
            self.clients.replace(clients.into());
        }
    }
}
