//! A 2D or 3D character body, in the core's space.

use std::rc::Rc;

use glam::Vec3;
use godot::classes::{CharacterBody2D, CharacterBody3D, ClassDb};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::direct::{character_body_2d, character_body_3d, node, node_2d, node_3d};
use crate::engine::{NodeRef, cast, in_tree, name, object_from};
use crate::space::{ToCore, ToEngine};

/// On a freed body each does nothing, and answers with its type's default.
pub trait CharacterBody {
    fn is_in_tree(&self) -> bool;
    /// `None` outside the tree.
    fn position(&self) -> Option<Vec3>;
    /// How far its last slide took it.
    fn position_delta(&self) -> Vec3;
    fn up(&self) -> Vec3;
    /// `None` off the floor.
    fn floor_normal(&self) -> Option<Vec3>;
    fn is_on_wall_or_ceiling(&self) -> bool;
    fn velocity(&self) -> Vec3;
    /// In the engine's unit, as a navigation agent's distances are.
    fn ground_speed(&self) -> f32;
    fn set_velocity(&self, velocity: Vec3);
    /// Whether it collided.
    fn slide(&self) -> bool;
    /// Puts it further on, through whatever is there.
    fn shift(&self, by: Vec3);
    /// Whether it would touch anything, going by `motion` from `offset` off its place.
    fn would_collide(&self, offset: Vec3, motion: Vec3) -> bool;
    /// The same, but true only if what it would touch never moves.
    fn would_land_on_firm_ground(&self, offset: Vec3, motion: Vec3) -> bool;
}

/// `None` for any other node.
pub fn character_body(node: &Gd<Node>) -> Option<Rc<dyn CharacterBody>> {
    character_body_in_3d(node).or_else(|| character_body_in_2d(node))
}

#[paired]
fn character_body_in_3d(node: &Gd<Node>) -> Option<Rc<dyn CharacterBody>> {
    Some(Rc::new(NodeRef::from(&cast::<CharacterBody3D>(node)?)))
}

#[paired]
impl CharacterBody for NodeRef<CharacterBody3D> {
    fn is_in_tree(&self) -> bool {
        node::is_inside_tree(self)
    }

    fn position(&self) -> Option<Vec3> {
        self.is_in_tree().then(|| node_3d::get_global_position(self).to_core())
    }

    fn position_delta(&self) -> Vec3 {
        character_body_3d::get_position_delta(self).to_core()
    }

    fn up(&self) -> Vec3 {
        character_body_3d::get_up_direction(self).to_core().normalize_or_zero()
    }

    fn floor_normal(&self) -> Option<Vec3> {
        let is_on_floor = character_body_3d::is_on_floor(self);
        let mut body = if is_on_floor { self.get()? } else { return None };
        Some(body.call(name!(c"get_floor_normal"), &[]).try_to::<Vector3>().ok()?.to_core().normalize_or_zero())
    }

    fn is_on_wall_or_ceiling(&self) -> bool {
        self.get().is_some_and(|body| body.is_on_wall() || body.is_on_ceiling())
    }

    fn velocity(&self) -> Vec3 {
        character_body_3d::get_velocity(self).to_core()
    }

    fn ground_speed(&self) -> f32 {
        by_dimension!(self.velocity().reject_from(self.up()), self.velocity().to_2d()).length()
    }

    fn set_velocity(&self, velocity: Vec3) {
        character_body_3d::set_velocity(self, velocity.to_3d());
    }

    fn slide(&self) -> bool {
        character_body_3d::move_and_slide(self)
    }

    fn shift(&self, by: Vec3) {
        if let Some(mut body) = self.get().as_ref().and_then(in_tree) {
            body.set_global_position(node_3d::get_global_position(self) + by.to_3d());
        }
    }

    fn would_collide(&self, offset: Vec3, motion: Vec3) -> bool {
        test_move_3d(self, offset, motion, Variant::nil())
    }

    fn would_land_on_firm_ground(&self, offset: Vec3, motion: Vec3) -> bool {
        let collision = ClassDb::singleton().instantiate(by_dimension!("KinematicCollision3D", "KinematicCollision2D"));
        if collision.is_nil() || !test_move_3d(self, offset, motion, collision.clone()) {
            return false;
        }
        let ground = object_from::<Object>(&collision.call(name!(c"get_collider"), &[]));
        let may_move = |it: Gd<Object>| {
            it.is_class(by_dimension!("PhysicsBody3D", "PhysicsBody2D"))
                && it.get_class() != by_dimension!("StaticBody3D", "StaticBody2D")
        };
        // A static body may be a conveyor belt.
        !ground.is_some_and(may_move) && !collision.call(name!(c"get_collider_velocity"), &[]).booleanize()
    }
}

#[paired]
fn test_move_3d(body: &NodeRef<CharacterBody3D>, offset: Vec3, motion: Vec3, collision: Variant) -> bool {
    let Some(mut node) = body.get().as_ref().and_then(in_tree) else { return false };
    let from = node_3d::get_global_transform(body).translated(offset.to_3d());
    // With the engine's default margin. The last argument counts what the body overlaps from the start.
    node.call(name!(c"test_move"), vslice![from, motion.to_3d(), collision, by_dimension!(0.001, 0.08), true])
        .booleanize()
}
