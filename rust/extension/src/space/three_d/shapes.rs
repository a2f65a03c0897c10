//! A collider's bounds, read from the physics server: a node that has just been moved is still at its old place there.

use glam::{Affine3A, Vec3};
use godot::classes::PhysicsServer3D;
use godot::classes::physics_server_3d::{BodyState, ShapeType};
use godot::prelude::*;
use spawn_budget_core::projectiles::Bounds;

use super::convert::{ToCore, affine_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Collider {
    pub rid: Rid,
    pub is_area: bool,
}

impl Collider {
    pub fn layer(self, server: &PhysicsServer3D) -> u32 {
        if self.is_area { server.area_get_collision_layer(self.rid) } else { server.body_get_collision_layer(self.rid) }
    }

    pub fn shape_count(self, server: &PhysicsServer3D) -> i32 {
        if self.is_area { server.area_get_shape_count(self.rid) } else { server.body_get_shape_count(self.rid) }
    }

    /// `None` with a mesh, a height map or a plane among its shapes, which are too dear to read in every tick.
    pub fn bounds(self, server: &PhysicsServer3D, shape_count: i32) -> Option<Bounds> {
        let rid = self.rid;
        let frame = if self.is_area {
            server.area_get_transform(rid)
        } else {
            server.body_get_state(rid, BodyState::TRANSFORM).try_to().ok()?
        };
        (0..shape_count).try_fold(Bounds::EMPTY, |all, index| {
            let (shape, offset) = match self.is_area {
                true => (server.area_get_shape(rid, index), server.area_get_shape_transform(rid, index)),
                false => (server.body_get_shape(rid, index), server.body_get_shape_transform(rid, index)),
            };
            Some(all.with(placed(local_bounds(server, shape)?, affine_of(frame * offset))))
                .filter(|all| all.size().is_finite())
        })
    }
}

fn local_bounds(server: &PhysicsServer3D, shape: Rid) -> Option<Bounds> {
    let centred = |half: Vec3| Bounds::between(-half, half);
    match server.shape_get_type(shape) {
        ShapeType::SPHERE => Some(centred(Vec3::splat(server.shape_get_data(shape).try_to().ok()?))),
        ShapeType::BOX => Some(centred(server.shape_get_data(shape).try_to::<Vector3>().ok()?.to_core())),
        ShapeType::CAPSULE | ShapeType::CYLINDER => {
            let data = server.shape_get_data(shape).try_to::<VarDictionary>().ok()?;
            let (radius, height): (f32, f32) = (data.get("radius")?.try_to().ok()?, data.get("height")?.try_to().ok()?);
            Some(centred(Vec3::new(radius, (height / 2.0).max(radius), radius)))
        }
        ShapeType::CONVEX_POLYGON => {
            let points = server.shape_get_data(shape).try_to::<PackedVector3Array>().ok()?;
            points.as_slice().iter().map(|point| Bounds::between(point.to_core(), point.to_core())).reduce(Bounds::with)
        }
        _ => None,
    }
}

/// Jolt evens out a scale that a shape cannot take, so a shape that is not scaled evenly gets the largest on every axis.
fn placed(local: Bounds, transform: Affine3A) -> Bounds {
    let axes = transform.matrix3;
    let scale = Vec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
    if scale.max_element() - scale.min_element() < 1e-3 {
        return local.transformed(transform);
    }
    let centre = Vec3::from(transform.translation);
    Bounds::between(centre, centre).grown(local.min.abs().max(local.max.abs()).length() * scale.max_element())
}
