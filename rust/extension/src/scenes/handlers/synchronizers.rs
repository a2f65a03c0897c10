//! These are pooled only while the game is offline, but it may go online while some are parked.

use godot::prelude::*;

use super::handler::{NodeHandler, ParkedValue, hold};

pub struct Synchronizers;

impl NodeHandler for Synchronizers {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("MultiplayerSynchronizer")
    }

    fn holds(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![hold("public_visibility", false)]
    }
}
