//! Rigid bodies, whose contacts, forces, velocity and sleep the physics server remembers.

use std::sync::LazyLock;

use godot::classes::{
    Engine, PhysicsServer2D, PhysicsServer3D, ProjectSettings, RigidBody2D, RigidBody3D, physics_server_2d,
    physics_server_3d,
};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::direct::{
    collider_2d, collider_3d, node_2d, node_3d, physics_2d, physics_3d, rigid_body_2d, rigid_body_3d,
};
use crate::engine::{cast, direct};
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, ParkedValue, Waking, parked_value};
use crate::space::{IS_JOLT, ToCore};

/// In metres a second: still moving after one more step of gravity.
const SURELY_MOVING: f32 = 0.5;
const HUGE_FORCE: f32 = 1e30;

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

    /// Godot Physics keeps a force until the body's next step, and nothing reads or clears it. But it is lost in the
    /// rounding when a huge one is added, which is then taken back.
    fn parked(&self, node: &Gd<Node>) {
        let Some(body) = cast::<RigidBody3D>(node) else { return };
        if by_dimension!(*IS_JOLT, false) {
            return;
        }
        let server = PhysicsServer3D::singleton();
        let rid = collider_3d::get_rid(&body);
        for amount in [HUGE_FORCE, -HUGE_FORCE] {
            physics_3d::body_apply_central_force(&server, rid, Vector3::splat(amount));
            physics_3d::body_apply_torque(&server, rid, by_dimension!(Vector3::splat(amount), amount.into()));
        }
    }

    /// Until its first step, a new body in Godot Physics takes an impulse as if its mass were 1, and does not spin.
    /// Setting the mode is what works those out, from the mass of that moment.
    fn moved(&self, node: &Gd<Node>, waking: Waking, _context: &HandlerContext) {
        use physics_server_3d::{BodyMode, BodyParameter};
        let Some(body) = cast::<RigidBody3D>(node) else { return };
        let is_jolt = by_dimension!(*IS_JOLT, false);
        if waking != Waking::Reborn || is_jolt {
            return;
        }
        let server = PhysicsServer3D::singleton();
        let rid = collider_3d::get_rid(&body);
        let mode = physics_3d::body_get_mode(&server, rid);
        let set_mass =
            |mass: f64| physics_3d::body_set_param(&server, rid, BodyParameter::MASS.ord().into(), &mass.to_variant());
        let mass = rigid_body_3d::get_mass(&body);
        physics_3d::body_set_mode(&server, rid, BodyMode::STATIC.ord().into());
        // A scene that locks the rotation sets the mode again after the mass.
        set_mass(if mode == i64::from(BodyMode::RIGID.ord()) { 1.0 } else { mass });
        physics_3d::body_set_mode(&server, rid, mode);
        set_mass(mass);
    }

    /// Once physics has moved it, it hears of no other move until its global transform has been read.
    fn place(&self, node: &Gd<Node>) {
        if let Some(body) = cast::<RigidBody3D>(node) {
            set_state_3d(&body, physics_server_3d::BodyState::TRANSFORM, node_3d::get_global_transform(&body));
        }
    }

    /// The node's values are right by now; the server's may be those of the last life. Entering the world wakes a
    /// new body too, even one that was saved asleep, whose node hears of that a step later.
    fn woken(&self, node: &Gd<Node>, _waking: Waking, context: &HandlerContext) {
        let Some(body) = cast::<RigidBody3D>(node) else { return };
        rigid_body_3d::set_linear_velocity(&body, rigid_body_3d::get_linear_velocity(&body));
        rigid_body_3d::set_angular_velocity(&body, rigid_body_3d::get_angular_velocity(&body));
        set_state_3d(&body, physics_server_3d::BodyState::SLEEPING, false);
        if by_dimension!(!*IS_JOLT, true) {
            keep_awake_3d(body, context);
        }
    }
}

#[paired]
static SECONDS_BEFORE_SLEEP_3D: LazyLock<f64> = LazyLock::new(|| {
    let seconds = ProjectSettings::singleton().get_setting_with_override("physics/3d/time_before_sleep");
    seconds.try_to_relaxed().unwrap_or(0.5)
});

#[paired]
fn set_state_3d(body: &Gd<RigidBody3D>, state: physics_server_3d::BodyState, value: impl ToGodot) {
    let server = PhysicsServer3D::singleton();
    physics_3d::body_set_state(&server, collider_3d::get_rid(body), state.ord().into(), &value.to_variant());
}

#[paired]
/// Godot Physics remembers how long a body has been at rest, and would put a slow one to sleep in mid-air. It
/// forgets only in a step in which the body may sleep and is moving.
fn keep_awake_3d(body: Gd<RigidBody3D>, context: &HandlerContext) {
    let steps = *SECONDS_BEFORE_SLEEP_3D * f64::from(Engine::singleton().get_physics_ticks_per_second());
    set_state_3d(&body, physics_server_3d::BodyState::CAN_SLEEP, false);
    let mut steps_left = steps.ceil() as u64;
    context.in_each_step(move || {
        steps_left = steps_left.saturating_sub(1);
        let Some(body) = direct::alive(&body) else { return false };
        let goes_on = steps_left > 0 && rigid_body_3d::get_linear_velocity(&body).to_core().length() < SURELY_MOVING;
        if !goes_on {
            set_state_3d(&body, physics_server_3d::BodyState::CAN_SLEEP, body.is_able_to_sleep());
        }
        goes_on
    });
}
