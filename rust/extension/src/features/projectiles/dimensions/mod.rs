//! All that differs between 2D and 3D projectiles: asking physics, and drawing.
//!
//! `sweep.rs` sweeps one projectile. For the broad phase, `colliders.rs` keeps the colliders near them all, which
//! `discovery.rs` finds and `shapes.rs` measures. `drawing_2d.rs` and `drawing_3d.rs` draw a `look.rs`, and `trails.rs`
//! lets a visual's particles fade.

mod colliders;
mod discovery;
mod drawing_2d;
mod drawing_3d;
mod look;
mod shapes;
mod sweep;
mod trails;

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_paired::paired;

use super::physics::Sweeper;
use crate::space::{Dimension, Pose, ThreeD, ToEngine, TwoD};

pub use look::{DrawnProjectile, Look, ProjectileDrawing, Sprite};

/// What only projectiles need of a dimension.
pub trait ProjectileDimension {
    fn pose_in_flight(&self, position: Vec3, velocity: Vec3) -> Pose;
    fn pose_on_surface(&self, position: Vec3, normal: Vec3) -> Pose;
    fn new_sweeper(&self) -> Rc<dyn Sweeper>;
    fn new_drawing(&self) -> Box<dyn ProjectileDrawing>;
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
    /// With -Z along the way of flight, or in 2D +X.
    fn pose_in_flight(&self, position: Vec3, velocity: Vec3) -> Pose {
        Pose::ThreeD(by_dimension!(
            Transform3D::new(basis_of(drawing_3d::axes_along(velocity)), position.to_3d()),
            Transform2D::from_angle_origin(velocity.to_2d().angle(), position.to_2d())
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

    fn new_sweeper(&self) -> Rc<dyn Sweeper> {
        Rc::<sweep::Sweeper3D>::default()
    }

    fn new_drawing(&self) -> Box<dyn ProjectileDrawing> {
        Box::new(by_dimension!(drawing_3d::MeshDrawing::new(), drawing_2d::SpriteDrawing::new()))
    }

    fn leave_only_trails(&self, nodes: &[Gd<Node>], set: &mut dyn FnMut(&Gd<Node>, &str, Variant)) -> Option<f64> {
        trails::leave_only_trails(nodes, set)
    }
}

fn basis_of(axes: [Vec3; 3]) -> Basis {
    let [x, y, z] = axes.map(ToEngine::to_3d);
    Basis::from_cols(x, y, z)
}
