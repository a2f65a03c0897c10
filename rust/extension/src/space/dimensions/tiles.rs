//! What only 2D physics has: tiles, and shapes that block from one side.

use glam::Vec3;
use godot::classes::{CollisionObject2D, PhysicsBody2D, TileData, TileMapLayer};
use godot::prelude::*;
use spawn_budget_core::sources::Blocker;

use super::ground::collider_of;
use crate::engine::NodeRef;
use crate::space::contact::Contact;
use crate::space::convert::ToEngine;

/// In pixels: far enough to be off an edge.
pub const NUDGE: f32 = 0.05;

/// Whether any of the points is on a cell of the layer that has this custom data true.
pub fn check_allowed(layer: NodeRef<Node>, data: &GString, points: &[Vector2]) -> Result<(), Blocker> {
    let layer = layer.get().and_then(|it| it.try_cast::<TileMapLayer>().ok()).filter(|it| it.is_inside_tree());
    let layer = layer.ok_or(Blocker::NoTiles)?;
    let tile_set = layer.get_tile_set().ok_or(Blocker::NoTiles)?;
    let data = (!data.is_empty()).then(|| tile_set.get_custom_data_layer_by_name(data));
    if data == Some(-1) {
        return Err(Blocker::NoTiles);
    }
    let is_allowed = |point: &Vector2| match data {
        None => layer.get_cell_source_id(cell_at(&layer, *point)) >= 0,
        Some(data) => tile_at(&layer, *point).is_some_and(|tile| tile.get_custom_data_by_layer_id(data).booleanize()),
    };
    if points.iter().any(is_allowed) { Ok(()) } else { Err(Blocker::OffTiles) }
}

/// For a one-way shape, the direction of the motion that it stops. `inside` is a point just within the shape.
fn blocking_direction(collider: &Gd<Node>, shape: i64, inside: Vector2) -> Option<Vector2> {
    if let Ok(body) = collider.clone().try_cast::<CollisionObject2D>() {
        let owner = body.shape_find_owner(shape as i32);
        let frame = || body.get_global_transform() * body.shape_owner_get_transform(owner);
        return body.is_shape_owner_one_way_collision_enabled(owner).then(|| frame().b.normalized_or_zero());
    }
    let (layer, is_one_way) = match collider.clone().try_cast() {
        Ok(layer) => with_one_way_flag(layer, inside)?,
        Err(map) => {
            // The layers of a TileMap are its internal children.
            let children = map.get_children_ex().include_internal(true).done();
            children.iter_shared().find_map(|child| with_one_way_flag(child.try_cast().ok()?, inside))?
        }
    };
    is_one_way.then(|| layer.get_global_transform().b.normalized_or_zero())
}

/// The layer, and whether all the collision polygons of its tile at that point are one-way. `None` where it has none.
fn with_one_way_flag(layer: Gd<TileMapLayer>, point: Vector2) -> Option<(Gd<TileMapLayer>, bool)> {
    let tile = tile_at(&layer, point)?;
    let mut has_polygons = false;
    let mut is_one_way = true;
    for physics_layer in 0..layer.get_tile_set()?.get_physics_layers_count() {
        for polygon in 0..tile.get_collision_polygons_count(physics_layer) {
            has_polygons = true;
            is_one_way &= tile.is_collision_polygon_one_way(physics_layer, polygon);
        }
    }
    has_polygons.then_some((layer, is_one_way))
}

/// Whether a projectile that moves this way has met a one-way shape from within, from behind or from the side.
pub fn is_the_open_side(contact: &Contact, motion: Vec3) -> bool {
    if !contact.is_scenery {
        return false;
    }
    let Some(collider) = contact.collider.and_then(|id| Gd::<Node>::try_from_instance_id(id).ok()) else {
        return false;
    };
    let normal = contact.normal.unwrap_or_default().to_2d().normalized_or_zero();
    let direction = blocking_direction(&collider, contact.shape, contact.point.to_2d() - normal * NUDGE);
    direction.is_some_and(|stopped| motion.to_2d().dot(stopped) <= 0.0 || normal.dot(stopped) > -0.01)
}

pub fn has_a_one_way_shape(node: &Gd<Node>) -> bool {
    let Ok(body) = node.clone().try_cast::<PhysicsBody2D>() else { return false };
    body.get_shape_owners().as_slice().iter().any(|owner| body.is_shape_owner_one_way_collision_enabled(*owner as u32))
}

/// For a result of a point query.
pub fn is_one_way(hit: &VarDictionary, point: Vector2) -> bool {
    let Some(collider) = collider_of(hit) else { return false };
    let Some(shape) = hit.get("shape").and_then(|shape| shape.try_to().ok()) else { return false };
    blocking_direction(&collider, shape, point).is_some()
}

fn cell_at(layer: &TileMapLayer, point: Vector2) -> Vector2i {
    layer.local_to_map(layer.to_local(point))
}

fn tile_at(layer: &TileMapLayer, point: Vector2) -> Option<Gd<TileData>> {
    layer.get_cell_tile_data(cell_at(layer, point))
}
