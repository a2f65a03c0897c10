//! Areas. `colliders` has what they share with bodies.

use godot::classes::{Area2D, Area3D, PhysicsServer2D, PhysicsServer3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::cast;
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, Waking};

#[paired]
pub struct Areas3D;

#[paired]
impl NodeHandler for Areas3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("Area3D")
    }

    /// Without this, other areas miss it on Godot Physics.
    fn woken(&self, node: &Gd<Node>, _waking: Waking, _context: &HandlerContext) {
        if let Some(area) = cast::<Area3D>(node) {
            PhysicsServer3D::singleton().area_set_transform(area.get_rid(), area.get_global_transform());
        }
    }

    /// A spawn inside a physics callback may have to restore on the spot, and there this property cannot be set.
    fn restored_at_parking(&self) -> &'static [&'static str] {
        &["monitorable"]
    }
}
