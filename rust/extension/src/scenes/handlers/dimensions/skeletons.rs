//! Skeletons and their modifiers.

use godot::prelude::*;

use crate::engine::name;
use crate::scenes::handlers::handler::NodeHandler;

pub struct Skeletons;

impl NodeHandler for Skeletons {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("Skeleton3D")
    }

    /// By name, because an engine may be built without what is deprecated.
    fn stop(&self, node: &Gd<Node>) {
        let _ = node.clone().try_call(name!(c"clear_bones_global_pose_override"), &[]);
    }
}

pub struct Modifiers;

impl NodeHandler for Modifiers {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("SkeletonModifier3D")
    }

    fn acts(&self) -> bool {
        false
    }

    /// Springs, look-ats and chains remember their last pose.
    fn needs_a_new_node(&self, _node: &Gd<Node>) -> bool {
        true
    }
}
