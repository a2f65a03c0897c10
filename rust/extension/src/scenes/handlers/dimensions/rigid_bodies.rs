//! Rigid bodies, whose contacts, velocity and sleep the physics server remembers.

use godot::classes::{
    Engine, PhysicsServer2D, PhysicsServer3D, ProjectSettings, RigidBody2D, RigidBody3D, physics_server_2d,
    physics_server_3d,
};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::{Valid, cast, name};
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, ParkedValue, Waking, parked_value};
use crate::space::{IS_JOLT, ToCore};

/// In metres a second: still moving after one more step of gravity.
const SURELY_MOVING: f32 = 0.5;

#[paired]
pub struct RigidBodies3D;

#[paired]
impl NodeHandler for RigidBodies3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("RigidBody3D")
    }

    /// Switching the monitor off is the one way to make it forget its contacts.
    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![parked_value("contact_monitor", false)]
    }

    /// Once physics has moved it, it hears of no other move until its global transform has been read.
    #[cfg(IS_2D)]
    fn place(&self, node: &Gd<Node>) {
        if let Some(body) = cast::<RigidBody2D>(node) {
            let place = body.get_global_transform().to_variant();
            PhysicsServer2D::singleton().body_set_state(
                body.get_rid(),
                physics_server_2d::BodyState::TRANSFORM,
                &place,
            );
        }
    }

    /// The node's values are right by now; the server's may be those of the last life. Entering the world wakes a
    /// new body too, even one that was saved asleep.
    fn woken(&self, node: &Gd<Node>, _waking: Waking, context: &HandlerContext) {
        let Some(mut body) = cast::<RigidBody3D>(node) else { return };
        let linear = body.get_linear_velocity();
        let angular = body.get_angular_velocity();
        body.set_linear_velocity(linear);
        body.set_angular_velocity(angular);
        body.set_sleeping(false);
        if by_dimension!(!*IS_JOLT, true) {
            keep_awake_3d(body, context);
        }
    }
}

#[paired]
/// Godot Physics remembers how long a body has been at rest, and would put a slow one to sleep in mid-air. It
/// forgets only in a step in which the body may sleep and is moving.
fn keep_awake_3d(body: Gd<RigidBody3D>, context: &HandlerContext) {
    let set_can_sleep = |body: &Gd<RigidBody3D>, can_sleep: bool| {
        PhysicsServer3D::singleton().body_set_state(
            body.get_rid(),
            physics_server_3d::BodyState::CAN_SLEEP,
            &can_sleep.to_variant(),
        );
    };
    let seconds = ProjectSettings::singleton().get_setting_with_override(name!(c"physics/3d/time_before_sleep"));
    let steps = seconds.try_to_relaxed().unwrap_or(0.5) * f64::from(Engine::singleton().get_physics_ticks_per_second());
    set_can_sleep(&body, false);
    let mut steps_left = steps.ceil() as u64;
    context.in_each_step(move || {
        steps_left = steps_left.saturating_sub(1);
        let Some(body) = body.valid() else { return false };
        let goes_on = steps_left > 0 && body.get_linear_velocity().to_core().length() < SURELY_MOVING;
        if !goes_on {
            set_can_sleep(&body, body.is_able_to_sleep());
        }
        goes_on
    });
}
