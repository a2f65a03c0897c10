use std::sync::LazyLock;

use godot::classes::physics_server_3d::BodyState;
use godot::classes::{Engine, PhysicsServer3D, ProjectSettings, RigidBody3D};
use godot::prelude::*;

use crate::engine::{Valid, name};
use crate::space::handler::{HandlerContext, NodeHandler, ParkedValue, Waking, cast, hold};

static IS_GODOT_PHYSICS: LazyLock<bool> = LazyLock::new(|| {
    ProjectSettings::singleton().get_setting_with_override("physics/3d/physics_engine").to_string() != "Jolt Physics"
});

pub(super) struct RigidBodies;

impl NodeHandler for RigidBodies {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("RigidBody3D")
    }

    /// Switching the monitor off is the one way to make it forget its contacts.
    fn holds(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![hold("contact_monitor", false)]
    }

    /// The node's values are right by now; the server's may be those of the last life.
    fn woken(&self, node: &Gd<Node>, waking: Waking, context: &HandlerContext) {
        let Some(mut body) = cast::<RigidBody3D>(node) else { return };
        let (linear, angular) = (body.get_linear_velocity(), body.get_angular_velocity());
        let sleeping = waking == Waking::Reborn && body.is_sleeping();
        body.set_linear_velocity(linear);
        body.set_angular_velocity(angular);
        body.set_sleeping(sleeping);
        if !sleeping && *IS_GODOT_PHYSICS {
            keep_awake(body, context);
        }
    }
}

/// Godot Physics remembers how long a body has been at rest, and would put a slow one to sleep in mid-air.
fn keep_awake(body: Gd<RigidBody3D>, context: &HandlerContext) {
    let set_can_sleep = |body: &Gd<RigidBody3D>, can_sleep: bool| {
        PhysicsServer3D::singleton().body_set_state(body.get_rid(), BodyState::CAN_SLEEP, &can_sleep.to_variant());
    };
    let seconds = ProjectSettings::singleton().get_setting_with_override(name!(c"physics/3d/time_before_sleep"));
    let steps = seconds.try_to_relaxed().unwrap_or(0.5) * f64::from(Engine::singleton().get_physics_ticks_per_second());
    set_can_sleep(&body, false);
    let undo = move || drop(body.valid().inspect(|body| set_can_sleep(body, body.is_able_to_sleep())));
    context.after_steps(steps.ceil() as u64, Box::new(undo));
}
