//! Letting smoke and sparks outlive what left them.

use godot::classes::node::ProcessMode;
use godot::prelude::*;

use crate::engine::{direct, is_any};

/// No trail keeps its instance for longer.
const MOST_SECONDS: f64 = 10.0;

/// `None`, with nothing changed, where no emitter leaves particles in the world. The first node is the root.
pub(super) fn leave_only_trails(nodes: &[Gd<Node>], set: &mut dyn FnMut(&Gd<Node>, &str, Variant)) -> Option<f64> {
    let is_trail = |node: &Gd<Node>| {
        is_any(node, &["GPUParticles3D", "CPUParticles3D", "GPUParticles2D", "CPUParticles2D"])
            && node.get("emitting").booleanize()
            && !node.get("local_coords").booleanize()
    };
    let (trails, others): (Vec<_>, Vec<_>) = nodes.iter().cloned().partition(is_trail);
    let number = |node: &Gd<Node>, property: &str| node.get(property).try_to::<f64>().unwrap_or(1.0);
    let seconds = trails.iter().map(|it| number(it, "lifetime") / number(it, "speed_scale")).reduce(f64::max)?;
    set(nodes.first()?, "process_mode", ProcessMode::DISABLED.to_variant());
    for node in others.iter().filter_map(direct::alive) {
        if is_any(&node, &["VisualInstance3D", "CanvasItem"]) {
            let (property, value) = way_to_blank(&node);
            set(&node, property, value);
        }
    }
    for trail in &trails {
        set(trail, "process_mode", ProcessMode::PAUSABLE.to_variant());
        set(trail, "emitting", false.to_variant());
    }
    Some(seconds.min(MOST_SECONDS))
}

/// A property and a value that make the node unseen. Turning `visible` off would hide a trail below it too.
fn way_to_blank(node: &Gd<Node>) -> (&'static str, Variant) {
    if node.is_class("Light3D") {
        ("light_energy", 0.0.to_variant())
    } else if node.is_class("Light2D") {
        ("enabled", false.to_variant())
    } else if node.is_class("CanvasItem") {
        ("self_modulate", Color::TRANSPARENT_WHITE.to_variant())
    } else {
        ("layers", 0.to_variant())
    }
}
