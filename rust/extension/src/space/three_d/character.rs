use glam::Vec3;
use godot::classes::CharacterBody3D;

use super::convert::{ToCore, ToEngine};
use crate::engine::NodeRef;
use crate::engine::direct::{character_body as body, node, node_3d};
use crate::space::dimension::CharacterBody;

impl CharacterBody for NodeRef<CharacterBody3D> {
    fn is_in_tree(&self) -> bool {
        node::is_inside_tree(self)
    }

    fn position(&self) -> Option<Vec3> {
        self.is_in_tree().then(|| node_3d::get_global_position(self).to_core())
    }

    fn position_delta(&self) -> Vec3 {
        body::get_position_delta(self).to_core()
    }

    fn up(&self) -> Vec3 {
        body::get_up_direction(self).to_core()
    }

    fn is_on_floor(&self) -> bool {
        body::is_on_floor(self)
    }

    fn velocity(&self) -> Vec3 {
        body::get_velocity(self).to_core()
    }

    fn set_velocity(&self, velocity: Vec3) {
        body::set_velocity(self, velocity.to_engine());
    }

    fn slide(&self) -> bool {
        body::move_and_slide(self)
    }

    fn slide_snapping(&self, factor: f32) -> bool {
        let length = body::get_floor_snap_length(self);
        body::set_floor_snap_length(self, length * f64::from(factor));
        let collided = self.slide();
        body::set_floor_snap_length(self, length);
        collided
    }
}
