//! Ray casts, shape casts and spring arms.

use godot::classes::SpringArm3D;
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::{cast, is_any};
use crate::scenes::handlers::handler::NodeHandler;

#[paired]
pub struct Casts3D;

#[paired]
impl NodeHandler for Casts3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["RayCast3D", "ShapeCast3D", "SpringArm3D"])
    }

    /// A root cannot be swapped for a new node, so it forgets its last hit by looking at nothing.
    fn stop(&self, node: &Gd<Node>) {
        #[cfg(IS_3D)]
        if let Some(mut arm) = cast::<SpringArm3D>(node) {
            arm.clear_excluded_objects();
            return;
        }
        let mut node = node.clone();
        node.set("enabled", &false.to_variant());
        let _ = node.try_call("clear_exceptions", &[]);
    }

    fn resets_a_root(&self) -> bool {
        true
    }

    /// The last hit's collider, point, normal and distance outlive every setter.
    fn needs_a_new_node(&self, _node: &Gd<Node>) -> bool {
        true
    }
}
