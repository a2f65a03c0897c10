//! Timer nodes.

use godot::classes::Timer;
use godot::prelude::*;

use super::handler::{NodeHandler, ParkedValue, parked_value};
use crate::engine::cast;

pub struct Timers;

impl NodeHandler for Timers {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("Timer")
    }

    /// A timer clears this as it starts, so it is set again for each life.
    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![parked_value("autostart", false)]
    }

    fn stop(&self, node: &Gd<Node>) {
        if let Some(mut timer) = cast::<Timer>(node) {
            timer.stop();
            timer.set_paused(false);
        }
    }

    fn starts_when_ready(&self, _node: &Gd<Node>) -> bool {
        true
    }
}
