//! All that differs between 2D and 3D projectiles: asking physics, and drawing.
//!
//! `sweep.rs` sweeps one projectile. For the broad phase, `colliders.rs` keeps the colliders near them all, which
//! `discovery.rs` finds and `shapes.rs` measures. `objects.rs` reads one body or area. `drawing_2d.rs` and
//! `drawing_3d.rs` draw a `look.rs`, the second with `tinting.rs`, and `trails.rs` lets a visual's particles fade.

mod colliders;
mod discovery;
mod drawing_2d;
mod drawing_3d;
mod look;
mod objects;
mod shapes;
mod sweep;
mod tinting;
mod trails;

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::classes::{CharacterBody2D, CharacterBody3D, RigidBody2D, RigidBody3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use super::collision_objects::{CollisionObject, Measure};
use super::physics::Sweeper;
use crate::engine::{cast, direct};
use crate::space::{Dimension, Pose, Spatial, ThreeD, ToCore, ToEngine, TwoD};

pub use look::{Look, ProjectileDrawing, Sprite};

/// What only projectiles need of a dimension.
pub trait ProjectileDimension {
    fn class_name(&self) -> &'static str;
    fn pose_in_flight(&self, position: Vec3, heading: Vec3) -> Pose;
    fn pose_on_surface(&self, position: Vec3, normal: Vec3) -> Pose;
    /// That of a character or a rigid body, and otherwise none.
    fn own_velocity(&self, node: Spatial) -> Vec3;

    /// `None` for a node that is no body and no area.
    fn collision_object(&self, node: InstanceId) -> Option<CollisionObject>;
    /// Its transform in the physics server, and its layers. `None` while it cannot be hit.
    fn place_of(&self, object: CollisionObject) -> Option<(Affine3A, u32)>;
    /// `None` once it has left the tree.
    fn measure(&self, object: CollisionObject) -> Option<Measure>;

    fn new_sweeper(&self) -> Rc<dyn Sweeper>;
    fn new_drawing(&self) -> Box<dyn ProjectileDrawing>;
    /// Colours a visual: its `modulate` in 2D, and in 3D a property `color` or `modulate` of its root, if it has one.
    fn tint(&self, root: Spatial, color: Color);
    /// Stops and hides an instance but for the particles that it has left in the world. Returns how long those last.
    /// It changes properties only through `set`, so that the caller can put them back.
    fn leave_only_trails(&self, nodes: &[Gd<Node>], set: &mut dyn FnMut(&Gd<Node>, &str, Variant)) -> Option<f64>;
}

impl dyn Dimension + '_ {
    pub(super) fn projectiles(&self) -> &'static dyn ProjectileDimension {
        [&ThreeD as &dyn ProjectileDimension, &TwoD][self.index()]
    }
}

#[paired]
impl ProjectileDimension for ThreeD {
    fn class_name(&self) -> &'static str {
        by_dimension!("SweptProjectiles", "SweptProjectiles2D")
    }

    /// With -Z along the way of flight, or in 2D +X.
    fn pose_in_flight(&self, position: Vec3, heading: Vec3) -> Pose {
        Pose::ThreeD(by_dimension!(
            Transform3D::new(basis_of(drawing_3d::axes_along(heading)), position.to_3d()),
            Transform2D::from_angle_origin(heading.to_2d().angle(), position.to_2d())
        ))
    }

    /// With its up along the normal.
    fn pose_on_surface(&self, position: Vec3, normal: Vec3) -> Pose {
        #[cfg(IS_3D)]
        let side = normal.cross(if normal.y.abs() < 0.9 { Vec3::Y } else { Vec3::Z }).normalize_or_zero();
        Pose::ThreeD(by_dimension!(
            Transform3D::new(basis_of([side, normal, side.cross(normal)]), position.to_3d()),
            Transform2D::from_angle_origin(Vector2::UP.angle_to(normal.to_2d()), position.to_2d())
        ))
    }

    fn own_velocity(&self, node: Spatial) -> Vec3 {
        let Some(node) = node.node() else { return Vec3::ZERO };
        let velocity = if let Some(body) = cast::<CharacterBody3D>(&node) {
            direct::character_body_3d::get_velocity(&body)
        } else {
            cast::<RigidBody3D>(&node).map(|body| direct::rigid_body_3d::get_linear_velocity(&body)).unwrap_or_default()
        };
        velocity.to_core()
    }

    fn collision_object(&self, node: InstanceId) -> Option<CollisionObject> {
        objects::collision_object_3d(node)
    }

    fn place_of(&self, object: CollisionObject) -> Option<(Affine3A, u32)> {
        objects::place_of_3d(object)
    }

    fn measure(&self, object: CollisionObject) -> Option<Measure> {
        objects::measure_3d(object)
    }

    fn new_sweeper(&self) -> Rc<dyn Sweeper> {
        Rc::<sweep::Sweeper3D>::default()
    }

    fn new_drawing(&self) -> Box<dyn ProjectileDrawing> {
        Box::new(by_dimension!(drawing_3d::MeshDrawing::new(), drawing_2d::SpriteDrawing::new()))
    }

    fn tint(&self, root: Spatial, color: Color) {
        for property in by_dimension!(["modulate", "color"], ["modulate"]) {
            if let Some(mut root) = root.node()
                && root.get(property).get_type() == VariantType::COLOR
            {
                root.set(property, &color.to_variant());
            }
        }
    }

    fn leave_only_trails(&self, nodes: &[Gd<Node>], set: &mut dyn FnMut(&Gd<Node>, &str, Variant)) -> Option<f64> {
        trails::leave_only_trails(nodes, set)
    }
}

fn basis_of(axes: [Vec3; 3]) -> Basis {
    let [x, y, z] = axes.map(ToEngine::to_3d);
    Basis::from_cols(x, y, z)
}
