//! The hidden nodes that packets go through. Each MultiplayerAPI has one, at the same path on every peer.

use std::cell::Cell;

use godot::classes::node::InternalMode;
use godot::prelude::*;

use super::classes::new_hub;
use crate::engine::{NodeRef, direct, in_tree, lineage, name};

const NAME: &str = "SpawnBudgetNetwork";

#[derive(Default)]
pub struct Hubs {
    /// Under the autoload, so that it is there before any level.
    main: Cell<NodeRef<Node>>,
}

/// Where a synchronizer's packets go in and out, and what it is known by there.
#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    pub hub: InstanceId,
    pub key: u64,
}

impl Hubs {
    pub fn open_the_main_one(&self, server: InstanceId) {
        if !self.main.get().was_set() {
            self.main.set(direct::from_id::<Node>(server).map(|server| hub_under(&server)).into());
        }
    }

    /// A branch of the tree that has a MultiplayerAPI of its own gets a hub at its top.
    pub fn address_of(&self, node: &Gd<Node>) -> Option<Address> {
        let api = node.get_multiplayer();
        let top = lineage(node.clone()).take_while(|above| above.get_multiplayer() == api).last()?;
        let path = top.get_path_to(node).to_string();
        let main = self.main.get().get().and_then(|hub| in_tree(&hub)).filter(|hub| hub.get_multiplayer() == api);
        let hub = main.unwrap_or_else(|| hub_under(&top)).instance_id_unchecked();
        // FNV-1a, which is the same on every platform.
        let key = path
            .bytes()
            .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        Some(Address { hub, key })
    }
}

impl Address {
    pub fn send(self, peer: i32, packet: &[u8]) {
        if let Some(mut hub) = direct::from_id::<Node>(self.hub).and_then(|hub| in_tree(&hub)) {
            hub.rpc_id(peer.into(), name!(c"take"), vslice![PackedByteArray::from(packet)]);
        }
    }
}

fn hub_under(parent: &Gd<Node>) -> Gd<Node> {
    if let Some(hub) = parent.get_node_or_null(NAME) {
        return hub;
    }
    let mut hub = new_hub();
    hub.set_name(NAME);
    parent.clone().add_child_ex(&hub).internal(InternalMode::FRONT).done();
    hub
}
