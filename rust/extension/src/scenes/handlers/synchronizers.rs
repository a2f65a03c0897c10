//! MultiplayerSynchronizers are pooled only while the game is offline, but it may go online while some are parked.

use godot::prelude::*;

use super::handler::{NodeHandler, ParkedValue, parked_value};

pub struct Synchronizers;

impl NodeHandler for Synchronizers {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("MultiplayerSynchronizer")
    }

    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![parked_value("public_visibility", false)]
    }

    /// Nothing lists its visibility filters, or the peers that it was shown to.
    fn needs_a_new_node(&self, _node: &Gd<Node>) -> bool {
        true
    }
}
