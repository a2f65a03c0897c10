//! A collider's bounds. They are read from the physics server, as a sweep sees them: a node that has just been moved is
//! still at its old place there.

use glam::{Affine3A, Vec3};
use godot::classes::{PhysicsServer2D, PhysicsServer3D, physics_server_2d, physics_server_3d};
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_paired::paired;

use crate::space::{ToCore, affine_2d, affine_3d};

#[paired]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Collider3D {
    pub rid: Rid,
    pub is_area: bool,
}

#[paired]
impl Collider3D {
    pub fn layer(self, server: &PhysicsServer3D) -> u32 {
        if self.is_area { server.area_get_collision_layer(self.rid) } else { server.body_get_collision_layer(self.rid) }
    }

    pub fn shape_count(self, server: &PhysicsServer3D) -> i32 {
        if self.is_area { server.area_get_shape_count(self.rid) } else { server.body_get_shape_count(self.rid) }
    }

    /// Adds the bounds of each shape to `all`. False with a mesh, a height map or a plane among them, which are too
    /// costly to read in every tick.
    pub fn read_bounds(self, server: &PhysicsServer3D, shape_count: i32, all: &mut Vec<Bounds>) -> bool {
        self.frame(server).is_some_and(|frame| self.read_bounds_in(server, affine_3d(frame), shape_count, all))
    }

    /// The same, as if it had that transform.
    pub fn read_bounds_in(
        self,
        server: &PhysicsServer3D,
        frame: Affine3A,
        shape_count: i32,
        all: &mut Vec<Bounds>,
    ) -> bool {
        for index in 0..shape_count {
            let Some(bounds) = self.shape_bounds(server, frame, index) else { return false };
            all.push(bounds);
        }
        true
    }

    fn frame(self, server: &PhysicsServer3D) -> Option<Transform3D> {
        if self.is_area {
            Some(server.area_get_transform(self.rid))
        } else {
            server.body_get_state(self.rid, physics_server_3d::BodyState::TRANSFORM).try_to().ok()
        }
    }

    fn shape_bounds(self, server: &PhysicsServer3D, frame: Affine3A, index: i32) -> Option<Bounds> {
        let (shape, offset) = if self.is_area {
            (server.area_get_shape(self.rid, index), server.area_get_shape_transform(self.rid, index))
        } else {
            (server.body_get_shape(self.rid, index), server.body_get_shape_transform(self.rid, index))
        };
        let bounds = placed(local_bounds_3d(server, shape)?, frame * affine_3d(offset));
        bounds.size().is_finite().then_some(bounds)
    }
}

#[paired]
pub(super) fn is_concave_3d(body: Rid, shape: i64) -> bool {
    use physics_server_3d::ShapeType;
    let server = PhysicsServer3D::singleton();
    let is_there = (0..i64::from(server.body_get_shape_count(body))).contains(&shape);
    let concave = by_dimension!([ShapeType::CONCAVE_POLYGON, ShapeType::HEIGHTMAP], [ShapeType::CONCAVE_POLYGON]);
    !is_there || concave.contains(&server.shape_get_type(server.body_get_shape(body, shape as i32)))
}

fn local_bounds_3d(server: &PhysicsServer3D, shape: Rid) -> Option<Bounds> {
    use physics_server_3d::ShapeType;
    let centred = |half: Vec3| Bounds::between(-half, half);
    match server.shape_get_type(shape) {
        ShapeType::SPHERE => Some(centred(Vec3::splat(server.shape_get_data(shape).try_to().ok()?))),
        ShapeType::BOX => Some(centred(server.shape_get_data(shape).try_to::<Vector3>().ok()?.to_core())),
        ShapeType::CAPSULE | ShapeType::CYLINDER => {
            let data = server.shape_get_data(shape).try_to::<VarDictionary>().ok()?;
            let radius: f32 = data.get("radius")?.try_to().ok()?;
            let height: f32 = data.get("height")?.try_to().ok()?;
            Some(centred(Vec3::new(radius, (height / 2.0).max(radius), radius)))
        }
        ShapeType::CONVEX_POLYGON => {
            around(server.shape_get_data(shape).try_to::<PackedVector3Array>().ok()?.as_slice())
        }
        _ => None,
    }
}

fn local_bounds_2d(server: &PhysicsServer2D, shape: Rid) -> Option<Bounds> {
    use physics_server_2d::ShapeType;
    let data = server.shape_get_data(shape);
    let centred = |half: Vector2| around(&[-half, half]);
    match server.shape_get_type(shape) {
        ShapeType::CIRCLE => centred(Vector2::splat(data.try_to().ok()?)),
        ShapeType::RECTANGLE => centred(data.try_to().ok()?),
        // The smaller is its radius, and the larger its height.
        ShapeType::CAPSULE => {
            data.try_to::<Vector2>().ok().and_then(|it| centred(Vector2::new(it.x.min(it.y), it.x.max(it.y) / 2.0)))
        }
        ShapeType::SEGMENT => data.try_to::<Rect2>().ok().and_then(|ends| around(&[ends.position, ends.size])),
        ShapeType::CONVEX_POLYGON | ShapeType::CONCAVE_POLYGON => {
            around(data.try_to::<PackedVector2Array>().ok()?.as_slice())
        }
        _ => None,
    }
}

fn around(points: &[impl ToCore + Copy]) -> Option<Bounds> {
    points.iter().map(|point| Bounds::between(point.to_core(), point.to_core())).reduce(Bounds::with)
}

/// Jolt evens out a scale that a shape cannot take, so a shape that is not scaled evenly gets the largest on every
/// axis.
fn placed(local: Bounds, transform: Affine3A) -> Bounds {
    let axes = transform.matrix3;
    let scale = Vec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
    if scale.max_element() - scale.min_element() < 1e-3 {
        return local.transformed(transform);
    }
    let centre = Vec3::from(transform.translation);
    Bounds::between(centre, centre).grown(local.min.abs().max(local.max.abs()).length() * scale.max_element())
}
