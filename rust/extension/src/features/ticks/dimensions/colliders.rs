//! How thick the colliders of some nodes are.

use godot::prelude::*;

use crate::engine::{name, object_from};
use crate::space::ToCore;

/// In metres, for a shape that has neither a radius nor a size.
const UNKNOWN: f32 = 0.1;

/// In metres. Infinite where there is none.
pub fn thinnest_collider(nodes: &[Gd<Node>]) -> f32 {
    nodes.iter().filter_map(thickness).fold(f32::INFINITY, f32::min)
}

fn thickness(node: &Gd<Node>) -> Option<f32> {
    let is_3d = node.is_class("CollisionShape3D");
    if !is_3d && !node.is_class("CollisionShape2D") {
        return (node.is_class("CollisionPolygon3D") || node.is_class("CollisionPolygon2D")).then_some(UNKNOWN);
    }
    let shape = object_from::<Resource>(&node.get(name!(c"shape")))?;
    let radius = shape.get(name!(c"radius")).try_to::<f32>().ok();
    let size = shape.get(name!(c"size"));
    let least = radius.map(|radius| 2.0 * radius).or_else(|| {
        let in_3d = size.try_to::<Vector3>().map(|size| size.x.min(size.y).min(size.z));
        in_3d.or_else(|_| size.try_to::<Vector2>().map(|size| size.x.min(size.y))).ok()
    });
    let unit = if is_3d { Vector3::RIGHT.to_core() } else { Vector2::RIGHT.to_core() };
    Some(least.map_or(UNKNOWN, |least| least * unit.length()))
}
