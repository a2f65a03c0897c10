//! Reading one body or area for `CollisionObjects`.

use glam::Affine3A;
use godot::classes::{
    Area2D, Area3D, CollisionObject2D, CollisionObject3D, PhysicsDirectBodyState2D, PhysicsDirectBodyState3D,
    PhysicsServer2D, PhysicsServer3D,
};
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_paired::paired;

use super::shapes::{Collider2D, Collider3D};
use crate::engine::direct::{
    self, Handle, body_state_2d, body_state_3d, collider_2d, collider_3d, physics_2d, physics_3d,
};
use crate::engine::{in_tree, name};
use crate::features::projectiles::collision_objects::{CollisionObject, Group, Measure};
use crate::space::{affine_2d, affine_3d};

struct BodyState(InstanceId);

#[paired]
impl Handle<PhysicsDirectBodyState3D> for BodyState {
    fn object(&self) -> Option<InstanceId> {
        Some(self.0)
    }
}

#[paired]
impl Handle<CollisionObject3D> for CollisionObject {
    fn object(&self) -> Option<InstanceId> {
        Some(self.id)
    }
}

#[paired]
pub(super) fn collision_object_3d(id: InstanceId) -> Option<CollisionObject> {
    let node = direct::from_id::<CollisionObject3D>(id)?;
    let group = if direct::from_id::<Area3D>(id).is_some() {
        Group::Areas
    } else if direct::class_name(&node.clone().upcast()) == *name!(c"StaticBody3D") {
        Group::Statics
    } else {
        Group::Bodies
    };
    Some(CollisionObject { id, rid: collider_3d::get_rid(&node), group })
}

#[paired]
pub(super) fn place_of_3d(object: CollisionObject) -> Option<(Affine3A, u32)> {
    // A node that has been freed has no layer, so its RID is not used.
    let layer = collider_3d::get_collision_layer(&object) as u32;
    if layer == 0 {
        return None;
    }
    let server = PhysicsServer3D::singleton();
    let transform = if object.group == Group::Areas {
        physics_3d::area_get_transform(&server, object.rid)
    } else {
        body_state_3d::get_transform(&BodyState(physics_3d::body_get_direct_state(&server, object.rid)?))
    };
    Some((affine_3d(transform), layer))
}

#[paired]
pub(super) fn measure_3d(object: CollisionObject) -> Option<Measure> {
    let node = in_tree(&direct::from_id::<CollisionObject3D>(object.id)?)?;
    let server = PhysicsServer3D::singleton();
    let collider = Collider3D { rid: object.rid, is_area: object.group == Group::Areas };
    let is_on = |owner: &i32| !collider_3d::is_shape_owner_disabled(&node, i64::from(*owner));
    let is_in_a_space = !collider.is_area || server.area_get_space(object.rid).is_valid();
    let is_solid = is_in_a_space && collider_3d::get_shape_owners(&node).as_slice().iter().any(is_on);
    let mut shapes = Vec::new();
    let frame = affine_3d(node.get_global_transform());
    let is_cheap = collider.read_bounds_in(&server, Affine3A::IDENTITY, collider.shape_count(&server), &mut shapes);
    let (true, Some(bounds)) = (is_cheap, shapes.into_iter().reduce(Bounds::with)) else {
        return Some(Measure { is_solid, ..Measure::default() });
    };
    let scale = [frame.x_axis, frame.y_axis, frame.z_axis].map(|axis| axis.length()).into_iter().fold(0.0, f32::max);
    Some(Measure { middle: bounds.centre(), radius: Some(bounds.size().length() / 2.0 * scale), is_solid })
}
