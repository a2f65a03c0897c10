//! How much room one node takes, from its properties alone. It need not be in the tree.

use glam::Vec3;
use godot::classes::{
    CollisionPolygon2D, CollisionShape2D, CollisionShape3D, GeometryInstance3D, Polygon2D, Sprite2D, TileMapLayer,
};
use godot::prelude::*;
use spawn_budget_core::Bounds;

use crate::engine::cast;
use crate::space::ToCore;

fn around(points: impl IntoIterator<Item = impl ToCore>) -> Option<Bounds> {
    points.into_iter().map(ToCore::to_core).map(|point| Bounds::between(point, point)).reduce(Bounds::with)
}

pub fn extent_3d(node: &Gd<Node>) -> Option<Bounds> {
    let of_box = |it: Aabb| around([it.position, it.end()]);
    // By name, because an export template may lack the class.
    if let Some(mut grid) = node.is_class("GridMap").then(|| node.clone()) {
        let cells: Array<Vector3i> = grid.call("get_used_cells", &[]).try_to().ok()?;
        let size = grid.get("cell_size").try_to::<Vector3>().ok()?;
        return Some(
            around(cells.iter_shared().map(|cell| cell.to_vector3() * size))?.grown(size.to_core().max_element()),
        );
    }
    let Some(shape) = cast::<CollisionShape3D>(node).map(|it| it.get_shape()) else {
        // CSG has no mesh until it is in the tree.
        let of_csg = node.is_class("CSGShape3D").then(|| by_its_measures(node)).flatten();
        return of_csg.or_else(|| of_box(cast::<GeometryInstance3D>(node)?.get_aabb()));
    };
    let shape = shape?;
    let points = |property: &str| around(shape.get(property).try_to::<PackedVector3Array>().ok()?.to_vec());
    let of_a_height_map = || {
        let [width, depth] = ["map_width", "map_depth"].map(|side| shape.get(side).try_to_relaxed::<f32>().ok());
        let [low, high] =
            ["get_min_height", "get_max_height"].map(|it| shape.clone().try_call(it, &[]).ok()?.try_to::<f32>().ok());
        Some(Bounds::between(
            Vec3::new(-width? / 2.0, low?, -depth? / 2.0),
            Vec3::new(width? / 2.0, high?, depth? / 2.0),
        ))
    };
    by_its_measures(&shape).or_else(|| points("points")).or_else(|| points("data")).or_else(of_a_height_map)
}

/// A box, a ball, a capsule or a cylinder.
fn by_its_measures(object: &Object) -> Option<Bounds> {
    let number = |property: &str| object.get(property).try_to::<f32>().ok();
    let of_a_round_one =
        || number("radius").map(|radius| Vec3::splat(radius).with_y(number("height").map_or(radius, |it| it / 2.0)));
    let half = object.get("size").try_to::<Vector3>().ok().map(|size| size.to_core() / 2.0).or_else(of_a_round_one)?;
    Some(Bounds::between(-half, half))
}

pub fn extent_2d(node: &Gd<Node>) -> Option<Bounds> {
    let of_tiles = || {
        let layer = cast::<TileMapLayer>(node)?;
        let (size, cells) = (layer.get_tile_set()?.get_tile_size().to_vector2(), layer.get_used_rect());
        let corners = [cells.position, cells.end()].map(|cell| layer.map_to_local(cell));
        Some(Rect2::from_position_end(corners[0], corners[1]).abs().grow(size.x.max(size.y) / 2.0))
    };
    let of_a_shape = || Some(cast::<CollisionShape2D>(node)?.get_shape()?.get_rect());
    let area = cast::<Sprite2D>(node).map(|it| it.get_rect()).or_else(of_a_shape).or_else(of_tiles);
    let polygon = || {
        cast::<Polygon2D>(node)
            .map(|it| it.get_polygon())
            .or_else(|| Some(cast::<CollisionPolygon2D>(node)?.get_polygon()))
    };
    area.map_or_else(|| around(polygon()?.to_vec()), |area| around([area.position, area.end()]))
}
