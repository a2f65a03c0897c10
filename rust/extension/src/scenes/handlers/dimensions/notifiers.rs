//! On-screen notifiers and enablers.

use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::scenes::handlers::handler::{NodeHandler, Obstacle, ParkedValue, parked_value};

#[paired]
pub struct Notifiers3D;

#[paired]
impl NodeHandler for Notifiers3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("VisibleOnScreenNotifier3D")
    }

    fn obstacle_as_root(&self) -> Option<Obstacle> {
        Some(Obstacle {
            text: "a notifier as the root would report its last life's exit from the screen. Make it a child.".into(),
            even_without_reset: false,
        })
    }

    /// An enabler writes its target's process mode, and would wake a parked one.
    fn parked_values(&self, node: &Gd<Node>) -> Vec<ParkedValue> {
        let is_enabler = node.is_class("VisibleOnScreenEnabler3D");
        if is_enabler { vec![parked_value("enable_node_path", NodePath::default())] } else { Vec::new() }
    }

    /// The renderer reports a frame late, which could be in the next life.
    fn needs_a_new_node(&self, _node: &Gd<Node>) -> bool {
        true
    }
}
