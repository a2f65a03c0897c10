//! Character bodies, which remember what their last slide touched.

use std::sync::LazyLock;

use godot::classes::{CharacterBody2D, CharacterBody3D, Engine, PhysicsServer2D, PhysicsServer3D, ProjectSettings};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::cast;
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::NodeHandler;

#[paired]
static PHYSICS_3D_HAS_A_THREAD: LazyLock<bool> = LazyLock::new(|| {
    ProjectSettings::singleton().get_setting_with_override("physics/3d/run_on_separate_thread").booleanize()
});

#[paired]
pub struct CharacterBodies3D;

#[paired]
impl NodeHandler for CharacterBodies3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("CharacterBody3D")
    }

    /// No setter reaches `is_on_floor()` and the like. A slide that can touch nothing clears them.
    fn life_ends(&self, node: &Gd<Node>, context: &HandlerContext) {
        let Some(mut body) = cast::<CharacterBody3D>(node) else { return };
        let is_touching = body.is_on_floor() || body.is_on_wall() || body.is_on_ceiling();
        if !is_touching && body.get_real_velocity() == Vector3::ZERO {
            return;
        }
        let in_physics = Engine::singleton().is_in_physics_frame();
        let delta = if in_physics { body.get_physics_process_delta_time() } else { body.get_process_delta_time() };
        let is_in_a_space = || PhysicsServer3D::singleton().body_get_space(body.get_rid()).is_valid();
        if delta <= 0.0 || (*PHYSICS_3D_HAS_A_THREAD && !in_physics) || !is_in_a_space() {
            // It cannot slide now. Entering the tree clears the same state.
            context.reenter_once_stripped(node);
            return;
        }
        let mask = body.get_collision_mask();
        let slides = if body.get_platform_velocity() == Vector3::ZERO { 1 } else { 2 };
        body.set_collision_mask(0);
        for _ in 0..slides {
            body.set_velocity(Vector3::ZERO);
            body.move_and_slide();
        }
        body.set_collision_mask(mask);
    }
}
