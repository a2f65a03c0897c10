//! Places, and nodes that have one.

use std::ops::Deref;

use glam::{Affine3A, Quat, Vec3};
use godot::prelude::*;
use spawn_budget_core::{Place, Viewers};

use super::dimension::Dimension;
use crate::engine::NodeRef;

/// A transform as the game gave it, so that it comes back to the last bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pose {
    ThreeD(Transform3D),
}

impl Pose {
    pub fn is_finite(self) -> bool {
        let Self::ThreeD(transform) = self;
        transform.is_finite()
    }

    pub fn to_variant(self) -> Variant {
        let Self::ThreeD(transform) = self;
        transform.to_variant()
    }

    pub fn origin_to_variant(self) -> Variant {
        let Self::ThreeD(transform) = self;
        transform.origin.to_variant()
    }

    pub fn position(self) -> Vec3 {
        let Self::ThreeD(transform) = self;
        Vec3::from(transform.origin.to_array())
    }

    /// Turned by this share of the way from upright to standing on a surface.
    pub fn tilted(self, normal: Vec3, share: f32) -> Self {
        let (Self::ThreeD(transform), tilt) =
            (self, Quat::IDENTITY.slerp(Quat::from_rotation_arc(Vec3::Y, normal), share));
        let [x, y, z] =
            transform.basis.to_cols().map(|axis| Vector3::from_array((tilt * Vec3::from(axis.to_array())).into()));
        Self::ThreeD(Transform3D::new(Basis::from_cols(x, y, z), transform.origin))
    }

    pub fn with_position(self, position: Vec3) -> Self {
        let Self::ThreeD(transform) = self;
        Self::ThreeD(Transform3D::new(transform.basis, Vector3::from_array(position.into())))
    }

    pub fn scaled(self, scale: Vec3) -> Self {
        let Self::ThreeD(transform) = self;
        Self::ThreeD(transform.scaled_local(Vector3::from_array(scale.into())))
    }
}

/// A node of some dimension. It may be freed at any time.
#[derive(Clone, Copy)]
pub enum Spatial {
    ThreeD(NodeRef<Node3D>),
}

impl Deref for Spatial {
    type Target = dyn SpatialNode;

    #[inline]
    fn deref(&self) -> &Self::Target {
        let Self::ThreeD(node) = self;
        node
    }
}

impl<T: Inherits<Node3D>> From<&Gd<T>> for Spatial {
    fn from(node: &Gd<T>) -> Self {
        Self::ThreeD(NodeRef::from(node).upcast())
    }
}

/// All that is global gives `None`, or does nothing, outside the tree.
pub trait SpatialNode {
    fn dimension(&self) -> &'static dyn Dimension;
    fn node(&self) -> Option<Gd<Node>>;
    fn is_shown(&self) -> bool;

    fn position(&self) -> Option<Vec3>;
    fn set_position(&self, position: Vec3);
    /// Its global transform.
    fn frame(&self) -> Option<Affine3A>;
    fn set_frame(&self, frame: Affine3A);

    fn local_pose(&self) -> Option<Pose>;
    fn set_local_pose(&self, pose: Pose);
    fn set_local_position(&self, position: Vec3);
    fn scale(&self) -> Vec3;
    /// Gives it the global pose that it will have once it is a child of `parent`.
    fn set_pose_under(&self, parent: &Gd<Node>, pose: Pose);
    /// Upright and turned by `yaw`, or else turned as this node is. It never has this node's scale.
    fn pose_at(&self, position: Vec3, yaw: Option<f32>) -> Pose;

    /// For a path that has a length: the point at a share of it, and so many metres to its right.
    fn beside_path(&self, share: f32, sideways: f32) -> Option<Vec3>;
    fn has_path(&self) -> bool;

    fn place(&self) -> Option<Place> {
        Some(Place { position: self.position()?, world: self.dimension().world_of(&*self.node()?) })
    }

    fn add_as_viewer(&self, viewers: &mut Viewers) {
        if let Some((place, frame)) = self.place().zip(self.frame()) {
            viewers.add_member(place, (-frame.z_axis).into());
        }
    }
}
