//! How much room one node takes, from its properties alone. It need not be in the tree.

use glam::Vec3;
use godot::classes::{
    CollisionPolygon2D, CollisionShape2D, CollisionShape3D, GeometryInstance3D, Polygon2D, Sprite2D, TileMapLayer,
};
use godot::prelude::*;
use spawn_budget_core::Bounds;

use crate::engine::{cast, object_from};
use crate::space::ToCore;

pub fn extent_3d(node: &Gd<Node>) -> Option<Bounds> {
    if let Some(reach) = reach_3d(node) {
        return Some(reach);
    }
    // By name, because an export template may lack the class.
    if node.is_class("GridMap") {
        return of_grid_map(node.clone());
    }
    if let Some(collider) = cast::<CollisionShape3D>(node) {
        return of_shape(&mut *collider.get_shape()?);
    }
    // CSG has no mesh until it is in the tree.
    if node.is_class("CSGShape3D")
        && let Some(bounds) = of_primitive(node)
    {
        return Some(bounds);
    }
    let aabb = cast::<GeometryInstance3D>(node)?.get_aabb();
    around([aabb.position, aabb.end()])
}

pub fn extent_2d(node: &Gd<Node>) -> Option<Bounds> {
    if let Some(reach) = reach_2d(node) {
        return Some(reach);
    }
    let of_a_sprite = cast::<Sprite2D>(node).map(|sprite| sprite.get_rect());
    let of_a_shape = || Some(cast::<CollisionShape2D>(node)?.get_shape()?.get_rect());
    if let Some(rect) = of_a_sprite.or_else(of_a_shape).or_else(|| rect_of_tiles(node)) {
        return around([rect.position, rect.end()]);
    }
    let polygon = match cast::<Polygon2D>(node) {
        Some(polygon) => polygon.get_polygon(),
        None => cast::<CollisionPolygon2D>(node)?.get_polygon(),
    };
    around(polygon.to_vec())
}

/// As far as a light shines or a sound carries. A sound with no `max_distance` has no end, and is left out.
fn reach_3d(node: &Gd<Node>) -> Option<Bounds> {
    let ranges =
        [("OmniLight3D", "omni_range"), ("SpotLight3D", "spot_range"), ("AudioStreamPlayer3D", "max_distance")];
    let (_, property) = ranges.into_iter().find(|(class, _)| node.is_class(*class))?;
    let range = Vector3::splat(node.get(property).try_to().ok()?);
    around([-range, range])
}

fn reach_2d(node: &Gd<Node>) -> Option<Bounds> {
    if node.is_class("AudioStreamPlayer2D") {
        let range = Vector2::splat(node.get("max_distance").try_to().ok()?);
        return around([-range, range]);
    }
    if !node.is_class("PointLight2D") {
        return None;
    }
    let size: Vector2 = object_from::<Resource>(&node.get("texture"))?.call("get_size", &[]).try_to().ok()?;
    let half = size * node.get("texture_scale").try_to::<f32>().ok()? / 2.0;
    let offset: Vector2 = node.get("offset").try_to().ok()?;
    around([offset - half, offset + half])
}

fn of_grid_map(mut grid: Gd<Node>) -> Option<Bounds> {
    let cells: Array<Vector3i> = grid.call("get_used_cells", &[]).try_to().ok()?;
    let size = grid.get("cell_size").try_to::<Vector3>().ok()?;
    let corners = around(cells.iter_shared().map(|cell| cell.to_vector3() * size))?;
    Some(corners.grown(size.to_core().max_element()))
}

/// A convex shape has `points`, and a concave one `data`.
fn of_shape(shape: &mut Object) -> Option<Bounds> {
    let points = |property: &str| around(shape.get(property).try_to::<PackedVector3Array>().ok()?.to_vec());
    let bounds = of_primitive(shape).or_else(|| points("points")).or_else(|| points("data"));
    bounds.or_else(|| of_height_map(shape))
}

fn of_height_map(shape: &mut Object) -> Option<Bounds> {
    let [width, depth] = ["map_width", "map_depth"].map(|side| shape.get(side).try_to_relaxed::<f32>().ok());
    let [low, high] =
        ["get_min_height", "get_max_height"].map(|getter| shape.try_call(getter, &[]).ok()?.try_to::<f32>().ok());
    Some(Bounds::between(Vec3::new(-width? / 2.0, low?, -depth? / 2.0), Vec3::new(width? / 2.0, high?, depth? / 2.0)))
}

/// A box, a ball, a capsule or a cylinder.
fn of_primitive(object: &Object) -> Option<Bounds> {
    let number = |property: &str| object.get(property).try_to::<f32>().ok();
    let half = if let Ok(size) = object.get("size").try_to::<Vector3>() {
        size.to_core() / 2.0
    } else {
        let radius = number("radius")?;
        Vec3::splat(radius).with_y(number("height").map_or(radius, |height| height / 2.0))
    };
    Some(Bounds::between(-half, half))
}

fn rect_of_tiles(node: &Gd<Node>) -> Option<Rect2> {
    let layer = cast::<TileMapLayer>(node)?;
    let size = layer.get_tile_set()?.get_tile_size().to_vector2();
    let cells = layer.get_used_rect();
    let [first, last] = [cells.position, cells.end()].map(|cell| layer.map_to_local(cell));
    Some(Rect2::from_position_end(first, last).abs().grow(size.x.max(size.y) / 2.0))
}

fn around(points: impl IntoIterator<Item = impl ToCore>) -> Option<Bounds> {
    points.into_iter().map(ToCore::to_core).map(|point| Bounds::between(point, point)).reduce(Bounds::with)
}
