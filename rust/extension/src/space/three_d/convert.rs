//! Between the engine's vectors and the core's.

use glam::{Affine3A, Vec3};
use godot::prelude::*;

pub trait ToCore {
    fn to_core(self) -> Vec3;
}

impl ToCore for Vector3 {
    fn to_core(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }
}

pub trait ToEngine {
    fn to_engine(self) -> Vector3;
}

impl ToEngine for Vec3 {
    fn to_engine(self) -> Vector3 {
        Vector3::new(self.x, self.y, self.z)
    }
}

pub fn affine_of(transform: Transform3D) -> Affine3A {
    let [x, y, z] = transform.basis.to_cols().map(|column| column.to_core().into());
    Affine3A::from_cols(x, y, z, transform.origin.to_core().into())
}

pub fn transform_of(affine: Affine3A) -> Transform3D {
    let [x, y, z, origin] = affine.to_cols_array_2d().map(Vector3::from_array);
    Transform3D::new(Basis::from_cols(x, y, z), origin)
}

/// Without scale, mirroring or shear. A basis that is scaled to nothing has no rotation.
pub fn rotation_of(basis: Basis) -> Basis {
    let back = basis.col_c().try_normalized();
    let right = back.and_then(|back| basis.col_b().cross(back).try_normalized());
    let rotation = back.zip(right).map(|(back, right)| Basis::from_cols(right, back.cross(right), back));
    rotation.filter(Basis::is_finite).unwrap_or(Basis::IDENTITY)
}
