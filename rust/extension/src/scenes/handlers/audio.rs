//! Audio players.

use godot::prelude::*;

use super::context::HandlerContext;
use super::handler::{NodeHandler, ParkedValue, Waking, parked_value};
use crate::engine::{is_any, name};

pub struct Audio;

impl NodeHandler for Audio {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["AudioStreamPlayer3D", "AudioStreamPlayer", "AudioStreamPlayer2D"])
    }

    fn is_slow_to_leave(&self) -> bool {
        true
    }

    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![parked_value("autoplay", false)]
    }

    /// Disabling only pauses a sound.
    fn stop(&self, node: &Gd<Node>) {
        let _ = node.clone().try_call(name!(c"stop"), &[]);
    }

    /// The engine starts autoplay on entering the tree, which a reused node does not do.
    fn woken(&self, node: &Gd<Node>, waking: Waking, _context: &HandlerContext) {
        if waking == Waking::Reborn && node.get(name!(c"autoplay")).booleanize() {
            let _ = node.clone().try_call(name!(c"play"), &[]);
        }
    }
}
