//! Areas. `colliders` has what they share with bodies.

use godot::classes::{Area2D, Area3D, PhysicsServer2D, PhysicsServer3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::cast;
use crate::engine::direct::{collider_2d, collider_3d, node_2d, node_3d, physics_2d, physics_3d};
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
            let place = node_3d::get_global_transform(&area);
            physics_3d::area_set_transform(&PhysicsServer3D::singleton(), collider_3d::get_rid(&area), place);
        }
    }

    /// A spawn inside a physics callback may have to restore on the spot, and there this property cannot be set.
    fn restored_at_parking(&self) -> &'static [&'static str] {
        &["monitorable"]
    }
}
