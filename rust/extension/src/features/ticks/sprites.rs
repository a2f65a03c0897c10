//! An AnimatedSprite2D has no `advance`. It is given the engine's own step, at a speed that makes up the time.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use crate::engine::{Valid, name};

/// The engine passes only so many frames in one step, so a long one is cut into several, and at most this many.
const MOST_STEPS: f64 = 64.0;

pub(super) fn is_sprite(node: &Gd<Node>) -> bool {
    node.is_class("AnimatedSprite2D")
}

pub(super) fn is_playing(sprite: &Gd<Node>) -> bool {
    sprite.clone().call(name!(c"is_playing"), &[]).booleanize()
}

/// Runs user code: the handlers of its signals.
pub(super) fn advance(sprite: &Gd<Node>, seconds: f64, delta: f64) {
    let steps = if delta > 0.0 { steps_for(sprite, seconds) } else { None };
    let Some(steps) = steps else { return };
    let speed_scale = name!(c"speed_scale");
    for _ in 0..steps as usize {
        let Some(mut sprite) = sprite.valid().filter(is_playing) else { return };
        let Ok(own) = sprite.get(speed_scale).try_to::<f64>() else { return };
        sprite.set(speed_scale, &(own * seconds / steps / delta).to_variant());
        let raised = sprite.get(speed_scale);
        sprite.notify(NodeNotification::INTERNAL_PROCESS);
        // A handler may have freed it, or set a speed of its own.
        if let Some(mut sprite) = sprite.valid()
            && sprite.get(speed_scale) == raised
        {
            sprite.set(speed_scale, &own.to_variant());
        }
    }
}

/// One for each frame of its animation that passes in that time.
fn steps_for(sprite: &Gd<Node>, seconds: f64) -> Option<f64> {
    let mut frames: Gd<Resource> = sprite.get(name!(c"sprite_frames")).try_to().ok()?;
    let animation = sprite.get(name!(c"animation"));
    let rate: f64 = frames.call(name!(c"get_animation_speed"), &[animation]).try_to().ok()?;
    let speed: f64 = sprite.clone().call(name!(c"get_playing_speed"), &[]).try_to().ok()?;
    Some((seconds * rate * speed.abs()).ceil().clamp(1.0, MOST_STEPS))
}
