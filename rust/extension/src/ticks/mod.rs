//! Tick groups: one loop that runs far things less often, with all the time that has passed.

mod client;
mod client_state;
mod gate;
mod glide;
mod members;
mod profile;
mod ranking;
mod sliding;
mod volume;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::ticks::Stagger;

use crate::engine::Stopwatch;
use crate::runtime::Runtime;
use client_state::ClientState;
pub use volume::VolumeSet;

const LONGEST_FRAME_SECONDS: f64 = 1.0;

/// The engine's two passes over its nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Process = 0,
    Physics = 1,
}

/// One pass of the loop.
#[derive(Clone, Copy)]
struct PassTime {
    pass: Pass,
    delta: f64,
    /// The pass's clock before and after, in physics ticks.
    from: f64,
    to: f64,
}

#[derive(Default)]
pub struct Ticks {
    pub volumes: VolumeSet,
    pub default_profile: profile::DefaultProfile,
    pub last_frame_milliseconds: Cell<f64>,
    is_switched_off: Cell<bool>,
    /// Those with the same script side by side, which is kinder to the caches.
    clients: RefCell<Vec<Rc<ClientState>>>,
    arrivals: RefCell<Vec<Rc<ClientState>>>,
    being_called: RefCell<Weak<ClientState>>,
    has_departures: Cell<bool>,
    stagger: RefCell<Stagger>,
    gate: gate::Gate,
    scripts: members::Scripts,
    clocks: [Cell<f64>; 2],
    frames: Cell<usize>,
    milliseconds: Cell<f64>,
}

impl Ticks {
    pub fn is_throttling(&self) -> bool {
        !self.is_switched_off.get()
    }

    pub fn set_throttling(&self, on: bool) {
        self.is_switched_off.set(!on);
    }

    /// How many clients are in each tier.
    pub fn census(&self) -> Vec<i32> {
        let mut counts = Vec::new();
        for client in
            self.clients.borrow().iter().chain(self.arrivals.borrow().iter()).filter(|client| client.is_present())
        {
            counts.resize(counts.len().max(client.tier.get() + 1), 0);
            counts[client.tier.get()] += 1;
        }
        counts
    }

    /// Runs after every other node of the pass, so a client that changes pace has been called, or not, for this frame.
    pub fn run(&self, runtime: &Runtime, pass: Pass, delta: f64) {
        let stopwatch = Stopwatch::start();
        self.gate.open();
        self.admit_and_dismiss();
        let (clients, engine) = (self.clients.borrow(), Engine::singleton());
        let step = match pass {
            Pass::Physics => 1.0,
            Pass::Process => {
                // The scale may have dropped to 0 since this delta was scaled, and the clock must stay finite.
                let seconds = (delta / engine.get_time_scale().max(f64::MIN_POSITIVE)).min(LONGEST_FRAME_SECONDS);
                seconds.max(0.0) * f64::from(engine.get_physics_ticks_per_second())
            }
        };
        let clock = &self.clocks[pass as usize];
        let time = PassTime { pass, delta, from: clock.get(), to: clock.get() + step };
        clock.set(time.to);
        if pass == Pass::Process {
            self.rank(runtime, &clients, delta);
        }
        // The list is only ever changed above, so user code may run while it is read.
        clients.iter().for_each(|client| client.run(self, runtime, time));
        self.milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
        if pass == Pass::Process {
            self.last_frame_milliseconds.set(self.milliseconds.take());
        }
    }

    fn admit_and_dismiss(&self) {
        let (mut clients, mut arrivals) = (self.clients.borrow_mut(), self.arrivals.borrow_mut());
        if !arrivals.is_empty() {
            clients.append(&mut arrivals);
            clients.sort_by_key(|client| client.script);
        }
        if self.has_departures.take() {
            clients.retain(|client| client.is_present());
        }
    }
}
