//! All that is solid or detects: collision objects, CSG, GridMap and TileMapLayer.

use godot::classes::{
    PhysicsBody2D, PhysicsBody3D, PhysicsServer2D, PhysicsServer3D, collision_object_2d, collision_object_3d,
    physics_server_2d, physics_server_3d,
};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::{cast, is_any, muted, object_from};
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, Obstacle, ParkedValue, hold};

#[paired]
pub struct Colliders3D;

#[paired]
impl NodeHandler for Colliders3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["CollisionObject3D", "CSGShape3D", by_dimension!("GridMap", "TileMapLayer")])
    }

    fn collides(&self) -> bool {
        true
    }

    fn obstacle(&self, node: &Gd<Node>) -> Option<Obstacle> {
        (node.is_class("GridMap") && node.get("bake_navigation").booleanize()).then(|| Obstacle {
            text: "a GridMap's own navigation regions cannot be switched off. Use a NavigationRegion3D.".into(),
            even_without_reset: true,
        })
    }

    /// Its cells do not come back in their order. One whose cells have changed is retired.
    fn skips(&self, _node: &Gd<Node>, property: &str) -> bool {
        property == "tile_map_data"
    }

    fn holds(&self, node: &Gd<Node>) -> Vec<ParkedValue> {
        use collision_object_3d::DisableMode;
        if node.is_class("StaticBody3D") {
            // A navmesh is baked from the layers, disabled or not.
            vec![hold("collision_layer", 0), hold("disable_mode", DisableMode::REMOVE)]
        } else if node.is_class("CollisionObject3D") {
            vec![hold("disable_mode", DisableMode::REMOVE)]
        } else if IS_2D {
            vec![hold("enabled", false)]
        } else {
            // These two have no disable mode.
            vec![hold("collision_layer", 0), hold("collision_mask", 0)]
        }
    }

    /// An exception with a body that has been freed cannot be taken back.
    fn life_ends(&self, node: &Gd<Node>, context: &HandlerContext) {
        for other in collision_exceptions_3d(node) {
            match other.zip(cast::<PhysicsBody3D>(node)) {
                Some((other, mut body)) => body.remove_collision_exception_with(&other),
                None => context.doubt(),
            }
        }
    }

    /// The physics server would otherwise hear of the move only after the node has been enabled at its old place.
    fn place(&self, node: &Gd<Node>) {
        if let Some(mut node) = cast::<Node3D>(node) {
            node.force_update_transform();
        }
        cast(node).inspect(teleport_kinematic_3d);
    }
}

#[paired]
/// A kinematic body takes a new transform as a motion to carry out, through all that lies between. A static one jumps.
fn teleport_kinematic_3d(body: &Gd<PhysicsBody3D>) {
    use physics_server_3d::{BodyMode, BodyState};
    let (mut server, rid) = (PhysicsServer3D::singleton(), body.get_rid());
    if server.body_get_mode(rid) != BodyMode::KINEMATIC {
        return;
    }
    server.body_set_mode(rid, BodyMode::STATIC);
    server.body_set_state(rid, BodyState::TRANSFORM, &body.get_global_transform().to_variant());
    server.body_set_mode(rid, BodyMode::KINEMATIC);
}

#[paired]
pub fn collision_exceptions_3d(node: &Gd<Node>) -> Vec<Option<Gd<Node>>> {
    let Some(body) = cast::<PhysicsBody3D>(node) else { return Vec::new() };
    // The engine complains of each that has been freed.
    muted(|| body.get_collision_exceptions()).upcast_any_array().iter_shared().map(|it| object_from(&it)).collect()
}
