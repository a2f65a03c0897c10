//! Places, and nodes that have one.

use std::ops::Deref;

use glam::{Affine3A, Quat, Vec3};
use godot::prelude::*;
use spawn_budget_core::{Place, Viewers};
use spawn_budget_paired::paired;

use super::convert::{ToCore, ToEngine, affine_2d, affine_3d};
use super::dimension::Dimension;
use super::root_kind::RootKind;
use crate::engine::NodeRef;

/// A node's `rotation` and `scale`. In 2D the first number is the angle, and the scale is the fourth and the fifth.
pub type Turn = [f32; 6];

/// A transform as the game gave it, so that it comes back to the last bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pose {
    ThreeD(Transform3D),
    TwoD(Transform2D),
    Nowhere,
}

impl Pose {
    pub fn kind(self) -> RootKind {
        match self {
            Self::ThreeD(_) => RootKind::ThreeD,
            Self::TwoD(_) => RootKind::TwoD,
            Self::Nowhere => RootKind::Placeless,
        }
    }

    /// Whether all its numbers are under 10^18. Godot Physics refuses a body that is further away, in every step.
    pub fn is_in_reach(self) -> bool {
        const MOST: f32 = 1e18;
        self.frame().to_cols_array().iter().all(|number| number.abs() < MOST)
    }

    pub fn to_variant(self) -> Variant {
        match self {
            Self::ThreeD(it) => it.to_variant(),
            Self::TwoD(it) => it.to_variant(),
            Self::Nowhere => Variant::nil(),
        }
    }

    pub fn origin_to_variant(self) -> Variant {
        match self {
            Self::ThreeD(it) => it.origin.to_variant(),
            Self::TwoD(it) => it.origin.to_variant(),
            Self::Nowhere => Variant::nil(),
        }
    }

    pub fn position(self) -> Vec3 {
        match self {
            Self::ThreeD(it) => it.origin.to_core(),
            Self::TwoD(it) => it.origin.to_core(),
            Self::Nowhere => Vec3::ZERO,
        }
    }

    pub fn frame(self) -> Affine3A {
        match self {
            Self::ThreeD(it) => affine_3d(it),
            Self::TwoD(it) => affine_2d(it),
            Self::Nowhere => Affine3A::IDENTITY,
        }
    }

    /// Its -Z. A 2D pose has none.
    pub fn forward(self) -> Option<Vec3> {
        if let Self::ThreeD(it) = self { Some(-it.basis.col_c().to_core()) } else { None }
    }

    /// Turned by this share of the way from upright to standing on a surface.
    pub fn tilted(self, normal: Vec3, share: f32) -> Self {
        match self {
            Self::ThreeD(it) => {
                let tilt = Quat::IDENTITY.slerp(Quat::from_rotation_arc(Vec3::Y, normal), share);
                let [x, y, z] = it.basis.to_cols().map(|axis| (tilt * axis.to_core()).to_3d());
                Self::ThreeD(Transform3D::new(Basis::from_cols(x, y, z), it.origin))
            }
            Self::TwoD(it) => Self::TwoD(it.rotated_local(Vector2::UP.angle_to(normal.to_2d()) * share)),
            Self::Nowhere => self,
        }
    }

    pub fn with_position(self, position: Vec3) -> Self {
        match self {
            Self::ThreeD(it) => Self::ThreeD(Transform3D { origin: position.to_3d(), ..it }),
            Self::TwoD(it) => Self::TwoD(Transform2D { origin: position.to_2d(), ..it }),
            Self::Nowhere => self,
        }
    }

    pub fn scaled(self, scale: Vec3) -> Self {
        match self {
            Self::ThreeD(it) => Self::ThreeD(it.scaled_local(scale.to_3d())),
            Self::TwoD(it) => Self::TwoD(it.scaled_local(Vector2::new(scale.x, scale.z))),
            Self::Nowhere => self,
        }
    }
}

/// A node of some dimension. It may be freed at any time.
#[derive(Clone, Copy)]
pub enum Spatial {
    ThreeD(NodeRef<Node3D>),
    TwoD(NodeRef<Node2D>),
}

impl Deref for Spatial {
    type Target = dyn SpatialNode;

    #[inline]
    fn deref(&self) -> &Self::Target {
        match self {
            Self::ThreeD(node) => node,
            Self::TwoD(node) => node,
        }
    }
}

#[paired]
pub fn spatial_3d<T: Inherits<Node3D>>(node: &Gd<T>) -> Spatial {
    Spatial::ThreeD(NodeRef::from(node).upcast())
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
    fn set_global_pose(&self, pose: Pose);

    fn local_pose(&self) -> Option<Pose>;
    fn set_local_pose(&self, pose: Pose);
    fn is_top_level(&self) -> bool;
    /// Its rotation and its scale, where its transform would come apart into others, as a flipped sprite's does.
    fn unusual_turn(&self) -> Option<Turn>;
    fn set_turn(&self, turn: Turn);
    /// `location` is the 3D setting, whose down is down the screen in 2D.
    fn park_at(&self, location: Vec3);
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
        if let Some(place) = self.place()
            && let Some(frame) = self.frame()
        {
            viewers.add_member(place, (-frame.z_axis).into());
            viewers.set_unit(place, self.dimension().kind().unit());
        }
    }
}
