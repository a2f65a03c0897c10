//! Where a SpawnBudgetSynchronizer meets what it shares. No feature knows the network's.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::wire::{Delivery, Interest, Sender, Subject};

use crate::engine::messages;
use crate::spawner::Spawner;

/// A class that a SpawnBudgetSynchronizer may be a child of.
pub trait SharedNode {
    fn shared(&self) -> Rc<dyn Shared>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// With no synchronizer, or offline.
    #[default]
    Alone,
    Authority,
    /// It shows what the authority has.
    Peer,
}

/// A crowd, a projectile node, an emitter or a streamer. Each method may run user code.
pub trait Shared {
    fn subject(&self) -> Subject;
    fn set_role(self: Rc<Self>, spawner: &Spawner, role: Role);
    /// On the authority, once a tick and before any view writes.
    fn gather(&self, spawner: &Spawner);
    fn new_view(self: Rc<Self>) -> Box<dyn PeerView>;
    /// On a peer, which forgets all that it was shown.
    fn new_mirror(self: Rc<Self>, spawner: &Spawner) -> Box<dyn Mirror>;
}

/// The authority's record of one peer.
pub trait PeerView {
    /// Once a tick. Costly looks wait until `is_its_turn`, which comes twenty times a second.
    fn write(&mut self, spawner: &Spawner, interest: &Interest, sender: &mut Sender, is_its_turn: bool);
    /// What that peer's `Mirror::request` gave.
    fn hear(&mut self, _peer: i32, _request: &[u8], _sender: &mut Sender) {}
}

/// A peer's record of the authority.
pub trait Mirror {
    fn read(&mut self, spawner: &Spawner, delivery: &Delivery);
    /// Once a physics tick, before crowds and projectiles have theirs.
    fn tick(&mut self, spawner: &Spawner, seconds: f64);
    /// Whether the authority has yet to answer its `request`.
    fn is_waiting(&self) -> bool {
        false
    }
    fn request(&self) -> Vec<u8> {
        Vec::new()
    }
}

/// For a call that would change the real thing.
pub fn warn_of_a_call_on_a_peer(node: InstanceId) {
    if let Ok(node) = Gd::<Node>::try_from_instance_id(node) {
        messages::warn(format!(
            "{}: only its multiplayer authority can change it, so the call does nothing on this peer. Make the call there, \
             as with an RPC.",
            messages::describe(&node)
        ));
    }
}
