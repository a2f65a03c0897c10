//! This addon's own nodes, inside a pooled scene. They take these notifications as leaving and entering the tree.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::context::HandlerContext;
use super::handler::{NodeHandler, Waking};
use crate::classes::{NOTIFICATION_PARKED, NOTIFICATION_REBORN, NOTIFICATION_RESUMED};

const ADDON_NODES: [&str; 11] = [
    "SpawnBudgetHitbox",
    "SpawnBudgetMemory",
    "SpawnBudgetCrowd",
    "SpawnSource",
    "SpawnBudgetSynchronizer",
    "SpawnBudgetPoolOptions",
    "SpawnBudgetDirector",
    "TickGroupClient",
    "TickGroupVolume",
    "SweptProjectiles",
    "SweptProjectileEmitter",
];

pub fn is_addon_node(class: &str) -> bool {
    ADDON_NODES.contains(&class.trim_end_matches("2D"))
}

pub struct AddonNodes;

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
