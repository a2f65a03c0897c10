//! Collision shapes, as the physics server has them.

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use godot::classes::{CollisionObject2D, CollisionObject3D, PhysicsServer2D, PhysicsServer3D};
use godot::classes::{physics_server_2d, physics_server_3d};
use godot::prelude::*;
use spawn_budget_core::crowds::{Shape, Sides};
use spawn_budget_paired::paired;

use crate::engine::direct::{collider_2d, collider_3d, one_way_collider, physics_2d, physics_3d};
use crate::engine::{NodeRef, muted, name};
use crate::space::{METRE_2D, ToCore};

/// A world boundary becomes a box of half this size.
const BOUNDARY: f32 = 4096.0;

/// A shape, and where that is within the engine's.
pub type PlacedShape = (Shape, Affine3A);

/// `None` for one that stops nothing, such as a separation ray.
pub fn read_shape_3d(server: &Gd<PhysicsServer3D>, rid: Rid) -> Option<PlacedShape> {
    use physics_server_3d::ShapeType;
    let kind = ShapeType::try_from_ord(physics_3d::shape_get_type(server, rid) as i32)?;
    // The server objects to a shape that has no points yet.
    let data = muted(|| physics_3d::shape_get_data(server, rid));
    let field = |name: &str| data.try_to::<VarDictionary>().ok()?.get(name);
    let number = |name: &str| field(name)?.try_to_relaxed::<f32>().ok();
    let points = |points: Variant| -> Option<Vec<_>> {
        Some(points.try_to::<PackedVector3Array>().ok()?.as_slice().iter().map(|it| it.to_core()).collect())
    };
    let shape = match kind {
        ShapeType::BOX => Shape::Box(data.try_to::<Vector3>().ok()?.to_core()),
        ShapeType::SPHERE => Shape::Rounded { half_length: 0.0, radius: data.try_to().ok()? },
        ShapeType::CAPSULE => {
            let radius = number("radius")?;
            Shape::Rounded { half_length: (number("height")? / 2.0 - radius).max(0.0), radius }
        }
        ShapeType::CYLINDER => Shape::Cylinder { half_height: number("height")? / 2.0, radius: number("radius")? },
        ShapeType::CONVEX_POLYGON => Shape::Hull(points(data)?),
        ShapeType::CONCAVE_POLYGON => {
            let is_two_sided = field("backface_collision").is_some_and(|it| it.booleanize());
            Shape::Mesh(points(field("faces")?)?, if is_two_sided { Sides::Both } else { Sides::Front })
        }
        ShapeType::HEIGHTMAP => {
            let heights = field("heights")?.try_to::<PackedFloat32Array>().ok()?.to_vec();
            Shape::Heights { width: number("width")? as usize, heights }
        }
        ShapeType::WORLD_BOUNDARY => {
            let plane: Plane = data.try_to().ok()?;
            let normal = plane.normal.to_core().try_normalize()?;
            // A floor is thin, so that a member which is put under it comes up.
            let depth = if normal.y > 0.9 { 1.0 } else { BOUNDARY };
            let turn = glam::Quat::from_rotation_arc(Vec3::Y, normal);
            let frame = Affine3A::from_rotation_translation(turn, normal * (plane.d - depth));
            return Some((Shape::Box(Vec3::new(BOUNDARY, depth, BOUNDARY)), frame));
        }
        _ => return None,
    };
    Some((shape, Affine3A::IDENTITY))
}

pub fn read_shape_2d(server: &Gd<PhysicsServer2D>, rid: Rid) -> Option<PlacedShape> {
    use physics_server_2d::ShapeType;
    let kind = ShapeType::try_from_ord(physics_2d::shape_get_type(server, rid) as i32)?;
    let data = muted(|| physics_2d::shape_get_data(server, rid));
    let flat = |points: &[Vector2]| points.iter().map(|point| point.to_core().xz()).collect::<Vec<Vec2>>();
    let outline = |corners: &[Vector2], radius: f32| Shape::Outline {
        corners: flat(corners),
        radius: radius / METRE_2D,
        height: None,
    };
    let shape = match kind {
        ShapeType::CIRCLE => outline(&[Vector2::ZERO], data.try_to().ok()?),
        ShapeType::RECTANGLE => {
            let half: Vector2 = data.try_to().ok()?;
            let other = Vector2::new(half.x, -half.y);
            outline(&[half, other, -half, -other], 0.0)
        }
        ShapeType::CAPSULE => {
            // The smaller is its radius, and the larger its height.
            let size: Vector2 = data.try_to().ok()?;
            let radius = size.x.min(size.y);
            let end = Vector2::DOWN * (size.x.max(size.y) / 2.0 - radius).max(0.0);
            outline(&[-end, end], radius)
        }
        ShapeType::SEGMENT => data.try_to::<Rect2>().ok().map(|ends| outline(&[ends.position, ends.size], 0.0))?,
        ShapeType::CONVEX_POLYGON => outline(data.try_to::<PackedVector2Array>().ok()?.as_slice(), 0.0),
        ShapeType::CONCAVE_POLYGON => {
            Shape::Segments { ends: flat(data.try_to::<PackedVector2Array>().ok()?.as_slice()), height: None }
        }
        ShapeType::WORLD_BOUNDARY => {
            let line: VarArray = data.try_to().ok()?;
            let normal = line.get(0)?.try_to::<Vector2>().ok()?.try_normalized()?;
            let middle = normal * line.get(1)?.try_to::<f32>().ok()?;
            let [along, back] = [normal.orthogonal(), -normal].map(|way| way * BOUNDARY * METRE_2D);
            outline(&[middle + along, middle + along + back, middle - along + back, middle - along], 0.0)
        }
        _ => return None,
    };
    Some((shape, Affine3A::IDENTITY))
}

/// What only a shape's node knows of it.
#[derive(Clone, Copy, Default, Hash)]
pub struct Switches {
    pub is_disabled: bool,
    pub is_one_way: bool,
}

#[paired]
pub fn switches_of_3d(node: &NodeRef<CollisionObject3D>, shape: i64) -> Switches {
    let owner = collider_3d::shape_find_owner(node, shape);
    Switches {
        is_disabled: collider_3d::is_shape_owner_disabled(node, owner),
        is_one_way: by_dimension!(false, one_way_collider::is_shape_owner_one_way_collision_enabled(node, owner)),
    }
}

/// The points of a mesh or a height map, which share their storage with the resource until that is changed.
pub struct SharedPoints {
    resource: InstanceId,
    points: Variant,
}

impl SharedPoints {
    pub fn of(resource: Gd<Resource>) -> Self {
        let properties = [name!(c"data"), name!(c"map_data"), name!(c"segments")];
        let points = properties.into_iter().map(|it| resource.get(it)).find(|it| !it.is_nil()).unwrap_or_default();
        Self { resource: resource.instance_id(), points }
    }

    /// Tells without comparing the points.
    pub fn have_changed(&self) -> bool {
        Gd::try_from_instance_id(self.resource).is_ok_and(|resource| Self::of(resource).address() != self.address())
    }

    fn address(&self) -> usize {
        match self.points.get_type() {
            VariantType::PACKED_VECTOR3_ARRAY => self.points.to::<PackedVector3Array>().as_slice().as_ptr().addr(),
            VariantType::PACKED_VECTOR2_ARRAY => self.points.to::<PackedVector2Array>().as_slice().as_ptr().addr(),
            VariantType::PACKED_FLOAT32_ARRAY => self.points.to::<PackedFloat32Array>().as_slice().as_ptr().addr(),
            _ => 0,
        }
    }
}
