use godot::classes::notify::Node3DNotification;
use godot::classes::{CpuParticles3D, GpuParticles3D};
use godot::prelude::*;

use crate::space::handler::{NodeHandler, ParkedValue, cast, hold, is_any};

/// Shorter than any frame.
const INSTANT: f64 = 1e-6;

pub(super) struct Particles;

impl NodeHandler for Particles {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["GPUParticles3D", "CPUParticles3D", "GPUParticles2D", "CPUParticles2D"])
    }

    /// Each restart draws a new seed, as each new node does. Reading a draw pass that is not in use is an error.
    fn skips(&self, node: &Gd<Node>, property: &str) -> bool {
        let pass = property.strip_prefix("draw_pass_").and_then(|number| number.parse::<i32>().ok());
        property == "seed"
            || pass.zip(cast::<GpuParticles3D>(node)).is_some_and(|(pass, node)| pass > node.get_draw_passes())
    }

    /// Set back in the order of a scene file, which decides whether a one-shot burst reports `finished`.
    fn holds(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![hold("emitting", false), hold("one_shot", false)]
    }

    /// Only a restart drops the particles in flight, and it starts a burst that must never report `finished`.
    fn stop(&self, node: &Gd<Node>) {
        if let Some(mut particles) = cast::<GpuParticles3D>(node) {
            particles.set_lifetime(INSTANT);
            particles.set_one_shot(true);
            particles.restart();
            particles.notify(Node3DNotification::INTERNAL_PROCESS);
            particles.set_emitting(false);
            particles.set_one_shot(false);
        } else if let Some(mut particles) = cast::<CpuParticles3D>(node) {
            particles.restart();
            particles.set_emitting(false);
            particles.set_process_internal(false);
        }
    }

    fn is_spent(&self, node: &Gd<Node>) -> bool {
        node.is_class("Node2D")
    }

    /// The emitter takes its velocity from its last position, so it has to see the new one once.
    fn place(&self, node: &Gd<Node>) {
        if let Some(mut particles) = cast::<GpuParticles3D>(node).filter(|node| node.get_process_delta_time() > 0.0) {
            particles.notify(Node3DNotification::INTERNAL_PROCESS);
            particles.notify(Node3DNotification::INTERNAL_PROCESS);
        }
    }
}
