//! Animatable bodies, such as moving platforms.

use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, ParkedValue, Waking, parked_value};

#[paired]
pub struct AnimatableBodies3D;

#[paired]
impl NodeHandler for AnimatableBodies3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("AnimatableBody3D")
    }

    fn reenters(&self) -> bool {
        true
    }

    /// While it is synchronised, every move is taken back until the next physics step.
    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![parked_value("sync_to_physics", false)]
    }

    /// It falls back to its last valid transform, which only entering the tree refreshes.
    fn moved(&self, node: &Gd<Node>, _waking: Waking, context: &HandlerContext) {
        context.reenter(node);
    }
}
