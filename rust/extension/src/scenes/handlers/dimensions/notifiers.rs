use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::scenes::handlers::handler::{NodeHandler, Obstacle, ParkedValue, hold};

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
    fn holds(&self, node: &Gd<Node>) -> Vec<ParkedValue> {
        let is_enabler = node.is_class("VisibleOnScreenEnabler3D");
        is_enabler.then(|| hold("enable_node_path", NodePath::default())).into_iter().collect()
    }

    /// The renderer reports a frame late, which could be in the next life.
    fn is_spent(&self, _node: &Gd<Node>) -> bool {
        true
    }
}
