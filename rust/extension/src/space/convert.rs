//! Between the engine's vectors and the core's.

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use spawn_budget_core::Unit;
use spawn_budget_paired::paired;

#[paired]
pub const UNIT_3D: Unit = by_dimension!(Unit::Metres, Unit::Pixels);

#[paired]
/// One metre, in the engine's unit.
pub const METRE_3D: f32 = UNIT_3D.per_metre();

#[paired]
pub fn metres_3d(length: f64) -> f32 {
    length as f32 / METRE_3D
}

pub trait ToCore {
    fn to_core(self) -> Vec3;
}

impl ToCore for Vector3 {
    fn to_core(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }
}

impl ToCore for Vector2 {
    fn to_core(self) -> Vec3 {
        Vec3::new(self.x, 0.0, self.y) / METRE_2D
    }
}

pub trait ToEngine {
    fn to_3d(self) -> Vector3;
    fn to_2d(self) -> Vector2;
}

impl ToEngine for Vec3 {
    fn to_3d(self) -> Vector3 {
        Vector3::new(self.x, self.y, self.z)
    }

    fn to_2d(self) -> Vector2 {
        Vector2::new(self.x, self.z) * METRE_2D
    }
}

pub fn affine_3d(transform: Transform3D) -> Affine3A {
    let [x, y, z] = transform.basis.to_cols().map(|column| column.to_core().into());
    Affine3A::from_cols(x, y, z, transform.origin.to_core().into())
}

pub fn affine_2d(transform: Transform2D) -> Affine3A {
    let [x, z] = [transform.a, transform.b].map(|axis| (axis.to_core() * METRE_2D).into());
    Affine3A::from_cols(x, Vec3::Y.into(), z, transform.origin.to_core().into())
}

pub fn transform_3d(affine: Affine3A) -> Transform3D {
    let [x, y, z, origin] = affine.to_cols_array_2d().map(Vector3::from_array);
    Transform3D::new(Basis::from_cols(x, y, z), origin)
}

pub fn transform_2d(affine: Affine3A) -> Transform2D {
    let [x, _, z, origin] = affine.to_cols_array_2d().map(|column| Vec3::from(column).to_2d());
    Transform2D::from_cols(x / METRE_2D, z / METRE_2D, origin)
}

#[paired]
/// At a point of the core's, and not turned.
pub fn placed_3d(position: Vec3) -> Transform3D {
    Transform3D { origin: position.to_3d(), ..Transform3D::IDENTITY }
}

/// Without scale, mirroring or shear. A basis that is scaled to nothing has no rotation.
pub fn rotation_of(basis: Basis) -> Basis {
    let Some(back) = basis.col_c().try_normalized() else { return Basis::IDENTITY };
    let Some(right) = basis.col_b().cross(back).try_normalized() else { return Basis::IDENTITY };
    let rotation = Basis::from_cols(right, back.cross(right), back);
    if rotation.is_finite() { rotation } else { Basis::IDENTITY }
}
