//! An AnimatedSprite2D has no `advance`. It is given the engine's own step, at a speed that makes up the time.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use crate::engine::{Valid, name};

/// The engine passes only so many frames in one step, so a long one is cut into as many.
const MOST_STEPS: f64 = 64.0;

pub(super) fn is_sprite(node: &Gd<Node>) -> bool {
    node.is_class("AnimatedSprite2D")
}

pub(super) fn is_playing(sprite: &Gd<Node>) -> bool {
    sprite.clone().call(name!(c"is_playing"), &[]).booleanize()
}

/// Runs user code: the handlers of its signals.
pub(super) fn advance(sprite: &Gd<Node>, seconds: f64, delta: f64) -> Option<()> {
    let speed_scale = name!(c"speed_scale");
    let frames: Gd<Resource> = sprite.get(name!(c"sprite_frames")).try_to().ok().filter(|_| delta > 0.0)?;
    let rate: f64 =
        frames.clone().call(name!(c"get_animation_speed"), &[sprite.get(name!(c"animation"))]).try_to().ok()?;
    let speed: f64 = sprite.clone().call(name!(c"get_playing_speed"), &[]).try_to().ok()?;
    let steps = (seconds * rate * speed.abs()).ceil().clamp(1.0, MOST_STEPS);
    for _ in 0..steps as usize {
        let mut sprite = sprite.valid().filter(is_playing)?;
        let own: f64 = sprite.get(speed_scale).try_to().ok()?;
        sprite.set(speed_scale, &(own * seconds / steps / delta).to_variant());
        let raised = sprite.get(speed_scale);
        sprite.notify(NodeNotification::INTERNAL_PROCESS);
        // A handler may have set a speed of its own.
        sprite
            .valid()
            .filter(|it| it.get(speed_scale) == raised)
            .into_iter()
            .for_each(|mut it| it.set(speed_scale, &own.to_variant()));
    }
    Some(())
}
