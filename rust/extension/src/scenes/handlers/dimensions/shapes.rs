//! Collision shapes, of which their collider keeps a copy that a script can change behind their back.

use godot::classes::{Area2D, CollisionObject2D, CollisionObject3D, CollisionShape2D, CollisionShape3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::direct::{collider_2d, collider_3d, node_2d, node_3d, shape_2d, shape_3d};
use crate::engine::{cast, direct, name};
use crate::scenes::handlers::context::HandlerContext;

#[paired]
/// Notes where a `shape_owner_` method has made the collider's copy differ from a CollisionShape's.
pub fn check_shape_owners_3d(node: &Gd<Node>, context: &HandlerContext) {
    let Some(collider) = cast::<CollisionObject3D>(node) else { return };
    for owner in collider_3d::get_shape_owners(&collider).as_slice().iter().copied().map(i64::from) {
        let shape = collider_3d::shape_owner_get_owner(&collider, owner).and_then(direct::from_id::<CollisionShape3D>);
        let Some(shape) = shape else { continue };
        let count = i64::from(direct::object::get(&shape, name!(c"shape")).booleanize());
        let is_the_same = collider_3d::is_shape_owner_disabled(&collider, owner) == shape_3d::is_disabled(&shape)
            && collider_3d::shape_owner_get_transform(&collider, owner) == node_3d::get_transform(&shape)
            && collider_3d::shape_owner_get_shape_count(&collider, owner) == count;
        let is_as_one_way = by_dimension!(true, is_as_one_way(&collider, owner, &shape));
        if !is_the_same || !is_as_one_way {
            context
                .note_unfit_for_reuse("a shape_owner method had changed a collider. Change its shape's node instead.");
        }
    }
}

fn is_as_one_way(collider: &Gd<CollisionObject2D>, owner: i64, shape: &Gd<CollisionShape2D>) -> bool {
    use direct::{one_way_collider as of_collider, one_way_shape as of_shape};
    // An area has no one-way shapes, whatever they say.
    direct::from_id::<Area2D>(collider.instance_id_unchecked()).is_some()
        || (of_collider::is_shape_owner_one_way_collision_enabled(collider, owner)
            == of_shape::is_one_way_collision_enabled(shape)
            && of_collider::get_shape_owner_one_way_collision_margin(collider, owner)
                == of_shape::get_one_way_collision_margin(shape))
}
