//! The hidden nodes that packets go through. Each MultiplayerAPI has one, at the same path on every peer.

use godot::classes::node::InternalMode;
use godot::prelude::*;

use super::classes::new_hub;
use crate::engine::{direct, in_tree, lineage, name, scene_tree};

const NAME: &str = "SpawnBudgetNetwork";

/// Where a synchronizer's packets go in and out, and what it is known by there.
#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    pub hub: InstanceId,
    pub key: u64,
}

/// The root's, so that it is there before any level.
pub fn open_the_main_hub() {
    if let Some(root) = scene_tree().and_then(|tree| tree.get_root()) {
        hub_under(&root.upcast());
    }
}

impl Address {
    /// The hub is at the top of the MultiplayerAPI's branch, so one peer may use the whole tree and another a branch.
    pub fn of(node: &Gd<Node>) -> Option<Address> {
        let api = node.get_multiplayer();
        let top = lineage(node.clone()).take_while(|above| above.get_multiplayer() == api).last()?;
        let path = top.get_path_to(node).to_string();
        let hub = hub_under(&top).instance_id_unchecked();
        // FNV-1a, which is the same on every platform.
        let key = path
            .bytes()
            .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        Some(Address { hub, key })
    }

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
