//! Between the engine's values and the core's.

use std::hash::{BuildHasher, RandomState};

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rand::SeedableRng;
use spawn_budget_core::spawner::MOST_INSTANCES;
use spawn_budget_core::{Random, WorldId};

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

/// A script's integer as a count of instances.
pub fn count_from(value: i64) -> usize {
    value.clamp(0, MOST_INSTANCES as i64) as usize
}

/// The World3D that the node's children are in.
pub fn world_of(node: &Node) -> WorldId {
    let world = node.get_viewport().and_then(|viewport| viewport.find_world_3d());
    WorldId(world.map_or(0, |world| world.instance_id().to_i64()))
}

/// A seed of 0 gives other numbers on every run, without drawing on the game's own generator.
pub fn random_from(seed: i64) -> Random {
    Random::seed_from_u64(if seed == 0 { RandomState::new().hash_one(0) } else { seed as u64 })
}

/// Without scale, mirroring or shear. A basis that is scaled to nothing has no rotation.
pub fn rotation_of(basis: Basis) -> Basis {
    let back = basis.col_c().try_normalized();
    let right = back.and_then(|back| basis.col_b().cross(back).try_normalized());
    let rotation = back.zip(right).map(|(back, right)| Basis::from_cols(right, back.cross(right), back));
    rotation.filter(Basis::is_finite).unwrap_or(Basis::IDENTITY)
}
