//! GPU and CPU particles.

use godot::classes::notify::NodeNotification;
use godot::classes::{CpuParticles2D, CpuParticles3D, GpuParticles2D, GpuParticles3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::{cast, is_any};
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, ParkedValue, Waking, parked_value};

/// Shorter than any frame.
const INSTANT: f64 = 1e-6;

#[paired]
pub struct Particles3D;

#[paired]
impl NodeHandler for Particles3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["GPUParticles3D", "CPUParticles3D"])
    }

    /// Each restart draws a new seed, as each new node does. Reading a draw pass that is not in use is an error.
    fn skips(&self, node: &Gd<Node>, property: &str) -> bool {
        let pass = property.strip_prefix("draw_pass_").and_then(|number| number.parse::<i32>().ok());
        property == "seed"
            || pass.is_some_and(|pass| node.get("draw_passes").try_to().is_ok_and(|count: i32| pass > count))
    }

    /// Set back in the order of a scene file, which decides whether a one-shot burst reports `finished`.
    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![parked_value("emitting", false), parked_value("one_shot", false)]
    }

    /// Only a restart drops the particles in flight, and it starts a burst that must never report `finished`.
    fn stop(&self, node: &Gd<Node>) {
        if let Some(mut particles) = cast::<GpuParticles3D>(node) {
            particles.set_lifetime(INSTANT);
            particles.set_one_shot(true);
            particles.restart();
            particles.upcast_mut::<Node>().notify(NodeNotification::INTERNAL_PROCESS);
            particles.set_emitting(false);
            particles.set_one_shot(false);
        } else if let Some(mut particles) = cast::<CpuParticles3D>(node) {
            particles.restart();
            particles.set_emitting(false);
            particles.set_process_internal(false);
        }
    }

    /// Stopping it ended its internal processing, which entering the tree would start.
    #[cfg(IS_2D)]
    fn woken(&self, node: &Gd<Node>, _waking: Waking, _context: &HandlerContext) {
        if let Some(mut particles) = cast::<GpuParticles2D>(node) {
            particles.set_process_internal(true);
        }
    }

    /// The emitter takes its velocity from its last position, so it has to see the new one once.
    fn place(&self, node: &Gd<Node>) {
        if let Some(mut particles) = cast::<GpuParticles3D>(node).filter(|node| node.get_process_delta_time() > 0.0) {
            let step = by_dimension!(NodeNotification::INTERNAL_PROCESS, NodeNotification::INTERNAL_PHYSICS_PROCESS);
            for _ in 0..2 {
                particles.upcast_mut::<Node>().notify(step);
            }
        }
    }
}
