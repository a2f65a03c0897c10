//! A 2D or 3D character body, in the core's space.

use std::rc::Rc;

use glam::Vec3;
use godot::classes::{CharacterBody2D, CharacterBody3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::direct::{character_body_2d, character_body_3d, node, node_2d, node_3d};
use crate::engine::{NodeRef, cast};
use crate::space::{ToCore, ToEngine};

/// On a freed body each does nothing, and answers with its type's default.
pub trait CharacterBody {
    fn is_in_tree(&self) -> bool;
    /// `None` outside the tree.
    fn position(&self) -> Option<Vec3>;
    /// How far its last slide took it.
    fn position_delta(&self) -> Vec3;
    fn up(&self) -> Vec3;
    fn is_on_floor(&self) -> bool;
    fn velocity(&self) -> Vec3;
    /// In the engine's unit, as a navigation agent's distances are.
    fn ground_speed(&self) -> f32;
    fn set_velocity(&self, velocity: Vec3);
    /// Whether it collided.
    fn slide(&self) -> bool;
    /// As [`Self::slide`], and it snaps to a floor that is this many times as far.
    fn slide_snapping(&self, factor: f32) -> bool;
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

    fn is_on_floor(&self) -> bool {
        character_body_3d::is_on_floor(self)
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

    fn slide_snapping(&self, factor: f32) -> bool {
        let length = character_body_3d::get_floor_snap_length(self);
        character_body_3d::set_floor_snap_length(self, length * f64::from(factor));
        let collided = self.slide();
        character_body_3d::set_floor_snap_length(self, length);
        collided
    }
}
