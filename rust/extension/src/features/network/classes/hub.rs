//! The hidden node whose one RPC carries all packets.

use godot::classes::multiplayer_api::RpcMode;
use godot::classes::multiplayer_peer::TransferMode;
use godot::prelude::*;

use crate::classes::find_part;
use crate::features::network::Network;
use crate::spawner::Feature;

#[derive(GodotClass)]
#[class(init, internal, base = Node)]
pub struct SpawnBudgetNetworkHub {
    base: Base<Node>,
}

#[godot_api]
impl SpawnBudgetNetworkHub {
    /// Any peer can call it with anything.
    #[func(gd_self)]
    fn take(this: Gd<Self>, packet: Variant) {
        if let Ok(packet) = packet.try_to::<PackedByteArray>()
            && let Some((network, api)) = find_part::<Feature<Network>>().zip(this.get_multiplayer())
        {
            network.note_packet(this.instance_id(), api.clone().get_remote_sender_id(), packet.as_slice());
        }
    }
}

pub fn new_hub() -> Gd<Node> {
    let mut hub = SpawnBudgetNetworkHub::new_alloc().upcast::<Node>();
    let mut config = VarDictionary::new();
    config.set("rpc_mode", RpcMode::ANY_PEER.ord());
    config.set("transfer_mode", TransferMode::UNRELIABLE.ord());
    hub.rpc_config("take", &config.to_variant());
    hub
}
