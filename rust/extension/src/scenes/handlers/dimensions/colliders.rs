//! All that is solid or detects: collision objects, CSG, GridMap and TileMapLayer.

use godot::classes::{
    PhysicsBody2D, PhysicsBody3D, PhysicsServer2D, PhysicsServer3D, collision_object_2d, collision_object_3d,
    physics_server_2d, physics_server_3d,
};
use godot::prelude::*;
use spawn_budget_paired::paired;

use super::shapes::{check_shape_owners_2d, check_shape_owners_3d};
use crate::engine::direct::{body_2d, body_3d, collider_2d, collider_3d, node_2d, node_3d, physics_2d, physics_3d};
use crate::engine::{cast, is_any, muted, object_from};
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, Obstacle, ParkedValue, parked_value};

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

    /// A TileMapLayer's cells do not come back in their order. One whose cells have changed is retired.
    fn skips(&self, _node: &Gd<Node>, property: &str) -> bool {
        property == "tile_map_data"
    }

    fn parked_values(&self, node: &Gd<Node>) -> Vec<ParkedValue> {
        use collision_object_3d::DisableMode;
        if node.is_class("StaticBody3D") {
            // A navmesh is baked from the layers, disabled or not.
            vec![parked_value("collision_layer", 0), parked_value("disable_mode", DisableMode::REMOVE)]
        } else if node.is_class("CollisionObject3D") {
            vec![parked_value("disable_mode", DisableMode::REMOVE)]
        } else if IS_2D {
            vec![parked_value("enabled", false)]
        } else {
            // CSG and GridMap have no disable mode.
            vec![parked_value("collision_layer", 0), parked_value("collision_mask", 0)]
        }
    }

    /// An exception with a body that has been freed cannot be taken back.
    fn life_ends(&self, node: &Gd<Node>, context: &HandlerContext) {
        check_shape_owners_3d(node, context);
        for other in muted(|| collision_exceptions_3d(node)).unwrap_or_default() {
            if let Some(other) = other
                && let Some(mut body) = cast::<PhysicsBody3D>(node)
            {
                body.remove_collision_exception_with(&other);
            } else {
                context.note_unfit_for_reuse("it had a collision exception with a body that has been freed.");
            }
        }
    }

    /// The physics server would otherwise hear of the move only after the node has been enabled at its old place.
    fn place(&self, node: &Gd<Node>) {
        if let Some(node) = cast::<Node3D>(node) {
            node_3d::force_update_transform(&node);
        }
        if let Some(body) = cast::<PhysicsBody3D>(node) {
            teleport_kinematic_3d(&body);
        }
    }
}

#[paired]
/// A kinematic body takes a new transform as a motion to carry out, through all that lies between. A static one jumps.
fn teleport_kinematic_3d(body: &Gd<PhysicsBody3D>) {
    use physics_server_3d::{BodyMode, BodyState};
    let server = PhysicsServer3D::singleton();
    let rid = collider_3d::get_rid(body);
    if physics_3d::body_get_mode(&server, rid) != i64::from(BodyMode::KINEMATIC.ord()) {
        return;
    }
    let place = node_3d::get_global_transform(body).to_variant();
    physics_3d::body_set_mode(&server, rid, BodyMode::STATIC.ord().into());
    physics_3d::body_set_state(&server, rid, BodyState::TRANSFORM.ord().into(), &place);
    physics_3d::body_set_mode(&server, rid, BodyMode::KINEMATIC.ord().into());
}

#[paired]
/// `None` for a node that is no body.
pub fn collision_exceptions_3d(node: &Gd<Node>) -> Option<Vec<Option<Gd<Node>>>> {
    let others = body_3d::get_collision_exceptions(&cast::<PhysicsBody3D>(node)?);
    Some(others.iter_shared().map(|other| object_from(&other)).collect())
}
