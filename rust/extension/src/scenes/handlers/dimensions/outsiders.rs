//! The classes that can hold on to a node outside their own scene, and what each holds.

use godot::classes::{CollisionObject2D, CollisionObject3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::direct::{collider_2d, collider_3d};
use crate::engine::{cast, direct, is_any, name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outsider {
    /// It moves another node.
    Remote,
    /// It may move with another's skeleton.
    Attachment,
    /// It may have a collision exception with another.
    Body,
    /// It may ignore a collider, and no getter tells.
    Cast,
}

impl Outsider {
    /// The same for all nodes of a class.
    pub fn of(node: &Gd<Node>) -> Option<Self> {
        outsider_3d(node).or_else(|| outsider_2d(node))
    }
}

#[paired]
fn outsider_3d(node: &Gd<Node>) -> Option<Outsider> {
    if node.is_class("RemoteTransform3D") {
        Some(Outsider::Remote)
    } else if node.is_class("BoneAttachment3D") {
        Some(Outsider::Attachment)
    } else if node.is_class("PhysicsBody3D") {
        Some(Outsider::Body)
    } else {
        is_any(node, &["RayCast3D", "ShapeCast3D", "SpringArm3D"]).then_some(Outsider::Cast)
    }
}

/// For an attachment too.
pub fn target_of_remote(remote: &Gd<Node>) -> Option<Gd<Node>> {
    let path_in = |property| direct::object::get(remote, property).try_to::<NodePath>().ok();
    let path = path_in(name!(c"remote_path")).or_else(|| path_in(name!(c"external_skeleton")))?;
    if path.is_empty() { None } else { direct::alive(remote)?.get_node_or_null(&path) }
}

/// Has the casts stop ignoring the node, if it is a collider.
pub fn stop_ignoring(node: &Gd<Node>, casts: &[Gd<Node>]) {
    let in_3d = || Some(collider_3d::get_rid(&cast::<CollisionObject3D>(node)?));
    let in_2d = || Some(collider_2d::get_rid(&cast::<CollisionObject2D>(node)?));
    let Some(collider) = in_3d().or_else(in_2d) else { return };
    for mut cast in casts.iter().filter_map(direct::alive) {
        let is_an_arm = direct::class_name(&cast) == *name!(c"SpringArm3D");
        let method = if is_an_arm { name!(c"remove_excluded_object") } else { name!(c"remove_exception_rid") };
        cast.call(method, vslice![collider]);
    }
}
