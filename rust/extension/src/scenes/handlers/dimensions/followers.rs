//! Nodes that take their transform from another, or give it to one.

use godot::classes::{BoneAttachment3D, PathFollow2D, PathFollow3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::{cast, is_any};
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, Obstacle, ParkedValue, Waking, parked_value};

#[paired]
pub struct Followers3D;

#[paired]
impl NodeHandler for Followers3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["RemoteTransform3D", "BoneAttachment3D", "PathFollow3D", "SpringBoneSimulator3D"])
    }

    fn obstacle(&self, node: &Gd<Node>) -> Option<Obstacle> {
        let has_a_skeleton = || {
            node.get("use_external_skeleton").booleanize()
                || node.get_parent().is_some_and(|parent| parent.is_class("Skeleton3D"))
        };
        (node.is_class("BoneAttachment3D") && !has_a_skeleton()).then(|| Obstacle {
            text: "a BoneAttachment3D without a skeleton keeps its last bone. Put it under a Skeleton3D.".into(),
            even_without_reset: false,
        })
    }

    /// It is looked up from the bone's name on entering the tree.
    fn skips(&self, _node: &Gd<Node>, property: &str) -> bool {
        property == "bone_idx"
    }

    /// Its target would be dragged to the parking place.
    fn parked_values(&self, node: &Gd<Node>) -> Vec<ParkedValue> {
        if node.is_class("RemoteTransform3D") {
            vec![parked_value("remote_path", NodePath::default())]
        } else {
            Vec::new()
        }
    }

    /// What entering the tree does for a new one.
    fn woken(&self, node: &Gd<Node>, _waking: Waking, _context: &HandlerContext) {
        #[cfg(IS_3D)]
        if let Some(mut attachment) = cast::<BoneAttachment3D>(node) {
            attachment.on_skeleton_update();
        }
        if let Some(mut follower) = cast::<PathFollow3D>(node) {
            // Its setters skip a value that is unchanged.
            let offset = follower.get_h_offset();
            follower.set_h_offset(offset + 1.0);
            follower.set_h_offset(offset);
        } else if node.is_class("SpringBoneSimulator3D") {
            let _ = node.clone().try_call("reset", &[]);
        }
    }
}
