//! Co-op: each SpawnBudgetSynchronizer shares its parent with the other peers.
//!
//! A synchronizer (`classes/`) has a `channel.rs`, with the core's sender for each peer on the authority, and its receiver
//! elsewhere. What goes through those is up to the parent's feature, by the traits in `sharing.rs`.
//!
//! Packets are RPCs between the peers' `hubs.rs`, and not between the synchronizers: an RPC to a node that the other
//! peer does not have yet is an error there.

mod channel;
mod classes;
mod hubs;
mod traffic;

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::wire::{LONGEST_PACKET, Refusal, read_packet};

use crate::engine::{StateCell, Stopwatch};
use crate::spawner::Spawner;
use channel::Channel;
use hubs::open_the_main_hub;

/// Of one peer's that wait for the next physics tick. Any more are dropped, as the network might have.
const MOST_WAITING: usize = 2048;

/// The synchronizers in the tree.
#[derive(Default)]
pub struct Network {
    pub last_tick_milliseconds: Cell<f64>,
    channels: StateCell<Vec<Rc<Channel>>>,
    has_the_main_hub: Cell<bool>,
    ticks: Cell<u64>,
}

impl Network {
    pub fn sent_bytes_per_second(&self) -> i64 {
        self.channels.borrow().iter().map(|channel| channel.sent.borrow().per_second()).sum()
    }

    pub fn received_bytes_per_second(&self) -> i64 {
        self.channels.borrow().iter().map(|channel| channel.received.borrow().per_second()).sum()
    }

    /// At the start of the physics tick. Runs user code.
    pub fn receive(&self, spawner: &Spawner, seconds: f64) {
        if !self.has_the_main_hub.replace(true) {
            open_the_main_hub();
        }
        self.last_tick_milliseconds.set(0.0);
        self.visit_channels(|channel| {
            channel.follow_connection(spawner);
            channel.receive(spawner, seconds);
        });
    }

    /// At its end. Runs user code.
    pub fn send(&self, spawner: &Spawner) {
        // Real time, as far as ticks tell it: a budget does not shrink in slow motion.
        let ticks_per_second = || Engine::singleton().get_physics_ticks_per_second().max(1) as u64;
        self.ticks.update(|ticks| ticks + 1);
        self.visit_channels(|channel| channel.send(spawner, self.ticks.get(), ticks_per_second()));
    }

    /// It only waits here, because it comes in the middle of Godot's own polling.
    fn note_packet(&self, hub: InstanceId, peer: i32, bytes: &[u8]) {
        if bytes.len() > LONGEST_PACKET {
            return;
        }
        let (key, body) = match read_packet(bytes) {
            Ok((key, body)) => (key, Ok(body)),
            Err(Refusal::OtherVersion(key, version)) => (key, Err(version)),
            Err(Refusal::Damaged) => return,
        };
        if let Some(channel) = self.channels.borrow().iter().find(|channel| channel.is_at(hub, key)) {
            channel.note_packet(peer, body, bytes.len());
        }
    }

    fn add(&self, spawner: &Spawner, channel: &Rc<Channel>) {
        self.channels.borrow_mut().push(channel.clone());
        channel.follow_role(spawner);
    }

    fn remove(&self, spawner: &Spawner, channel: &Rc<Channel>) {
        self.channels.borrow_mut().retain(|other| !Rc::ptr_eq(other, channel));
        channel.close(spawner);
    }

    /// It goes over a copy of the list, because a signal's handler may add and remove nodes.
    fn visit_channels(&self, visit: impl Fn(&Channel)) {
        let channels = self.channels.borrow().clone();
        if channels.is_empty() {
            return;
        }
        let stopwatch = Stopwatch::start();
        for channel in channels.iter().filter(|channel| channel.is_open()) {
            visit(channel);
        }
        self.last_tick_milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
    }
}
