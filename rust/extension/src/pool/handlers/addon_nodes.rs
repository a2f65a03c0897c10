//! This addon's own nodes, inside a pooled scene. They take these notifications as leaving and entering the tree.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use crate::space::handler::{HandlerContext, NodeHandler, Waking};

// Far from the engine's own numbers.
pub const NOTIFICATION_PARKED: i32 = 0x5b00;
/// Woken for a new life.
pub const NOTIFICATION_REBORN: i32 = 0x5b01;
/// Woken as it left.
pub const NOTIFICATION_RESUMED: i32 = 0x5b02;

const ADDON_NODES: [&str; 8] = [
    "SpawnBudgetMemory",
    "SpawnBudgetCrowd",
    "SpawnSource",
    "SpawnBudgetPoolOptions",
    "SpawnBudgetDirector",
    "TickGroupClient",
    "TickGroupVolume",
    "SweptProjectiles",
];

pub fn is_addon_node(class: &str) -> bool {
    ADDON_NODES.contains(&class.trim_end_matches("2D"))
}

pub(super) struct AddonNodes;

impl NodeHandler for AddonNodes {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_addon_node(&node.get_class().to_string())
    }

    fn parked(&self, node: &Gd<Node>) {
        node.clone().notify(NodeNotification::from(NOTIFICATION_PARKED));
    }

    fn woken(&self, node: &Gd<Node>, waking: Waking, _context: &HandlerContext) {
        match waking {
            Waking::Reborn => node.clone().notify(NodeNotification::from(NOTIFICATION_REBORN)),
            Waking::Resumed => node.clone().notify(NodeNotification::from(NOTIFICATION_RESUMED)),
            Waking::Relocated => {}
        }
    }
}
