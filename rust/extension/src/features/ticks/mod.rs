//! Tick groups: one loop that runs far things less often, with all the time that has passed.

mod classes;
mod client_state;
mod dimensions;
mod gate;
mod glide;
mod hazards;
mod members;
mod profile;
mod ranking;
mod sliding;
mod sprites;
mod volumes;

use std::cell::Cell;
use std::rc::{Rc, Weak};

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::ticks::Stagger;

use crate::engine::{StateCell, Stopwatch, in_tree};
use crate::space::DIMENSIONS;
use crate::spawner::Spawner;
use client_state::ClientState;
use volumes::VolumeSet;

/// What a pass is handed.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub spawner: &'a Spawner,
    pub server: InstanceId,
}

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
    pub default_profiles: [profile::DefaultProfile; DIMENSIONS.len()],
    pub last_frame_milliseconds: Cell<f64>,
    is_switched_off: Cell<bool>,
    /// Those with the same script side by side, which is kinder to the caches.
    clients: StateCell<Rc<[Rc<ClientState>]>>,
    arrivals: StateCell<Vec<Rc<ClientState>>>,
    being_called: StateCell<Weak<ClientState>>,
    has_departures: Cell<bool>,
    stagger: StateCell<Stagger>,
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
        clients.iter().for_each(|client| client.glide.finish());
    }

    pub fn close_gate(&self, pass: Pass) {
        self.gate.close(pass);
    }

    pub fn clients_in(&self, volume: InstanceId) -> usize {
        let is_in = |client: &ClientState| client.ranking.borrow().as_ref().is_some_and(|it| it.volume == Some(volume));
        self.clients.borrow().iter().filter(|client| client.is_present() && is_in(client)).count()
    }

    /// The parents of the clients that cannot be throttled now, each with the cause.
    pub fn held_at_full_rate(&self) -> Vec<(Gd<Node>, &'static str)> {
        let held = |client: &Rc<ClientState>| {
            Some((in_tree(&client.parent)?, client.held_by.get().filter(|_| client.is_present())?))
        };
        self.clients.borrow().iter().filter_map(held).collect()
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
    pub fn run(&self, spawner: &Spawner, pass: Pass, delta: f64) {
        let around = Surroundings { spawner, server: spawner.lives.server };
        let stopwatch = Stopwatch::start();
        self.gate.open();
        self.admit_and_dismiss();
        let (clients, engine) = (self.clients.borrow().clone(), Engine::singleton());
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
            self.rank(around, &clients, delta);
        }

        clients.iter().for_each(|client| client.run(self, around, time));
        self.milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
        if pass == Pass::Process {
            self.last_frame_milliseconds.set(self.milliseconds.take());
        }
    }

    /// Into a new list, so that user code may run while the old one is read.
    fn admit_and_dismiss(&self) {
        let arrivals = self.arrivals.take();
        if self.has_departures.take() || !arrivals.is_empty() {
            let mut clients: Vec<_> =
                self.clients.take().iter().cloned().chain(arrivals).filter(|it| it.is_present()).collect();
            clients.sort_by_key(|client| client.script);
            self.clients.replace(clients.into());
        }
    }
}
