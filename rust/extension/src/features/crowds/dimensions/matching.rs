//! Posing a promoted member's instance as the member was drawn, so that the swap is not seen.

use godot::classes::{AnimatedSprite2D, AnimationPlayer, AnimationTree};
use godot::prelude::*;
use spawn_budget_core::crowds::Appearance;
use spawn_budget_core::find_animation;

use super::drawing_2d::faces_left;
use crate::engine::{cast, nodes_from};
use crate::features::crowds::look::{CrowdLook, CrowdSprites};

/// An instance is spawned after the frame's animations have run, and would be drawn once in its rest pose.
pub(super) fn match_mixer(node: &Gd<Node>, appearance: &Appearance, animation: &StringName) {
    if let Some(mut player) = cast::<AnimationPlayer>(node).filter(|it| it.is_active() && it.is_playing()) {
        let share =
            if is_same_animation(animation, &player.get("current_animation")) { appearance.progress } else { 0.0 };
        let seconds = player.get_current_animation_length() * f64::from(share);
        player.seek_ex(seconds).update(true).update_only(true).done();
    } else if let Some(mut tree) = cast::<AnimationTree>(node).filter(|it| it.is_active() && it.is_inside_tree()) {
        tree.advance(0.0);
    }
}

/// Only for an AnimatedSprite2D that has the crowd's own frames.
pub(super) fn match_sprite(node: &Gd<Node>, appearance: &Appearance, animation: &StringName, look: Option<&CrowdLook>) {
    if let Some(mut sprite) = cast::<AnimatedSprite2D>(node)
        && let Some(CrowdLook::Sprites(CrowdSprites { frames, .. })) = look
        && sprite.get_sprite_frames().as_ref() == Some(frames)
    {
        sprite.set_flip_h(faces_left(appearance));
        if is_same_animation(animation, &sprite.get_animation()) && frames.has_animation(&sprite.get_animation()) {
            let frame = appearance.progress * frames.get_frame_count(&sprite.get_animation()) as f32;
            sprite.set_frame_and_progress(frame as i32, frame.fract());
        }
    }
}

/// On the first AnimationPlayer or AnimatedSprite2D that has it. False if none has. Runs user code.
pub fn play_on_instance(root: &Gd<Node>, name: &str) -> bool {
    let find = |names: PackedStringArray| {
        find_animation(name, &names.as_slice().iter().map(GString::to_string).collect::<Vec<_>>()).map(StringName::from)
    };
    for node in nodes_from(root.clone()) {
        if let Some(mut player) = cast::<AnimationPlayer>(&node)
            && let Some(found) = find(player.get_animation_list())
        {
            player.play_ex().name(&found).done();
            return true;
        }
        if let Some(mut sprite) = cast::<AnimatedSprite2D>(&node)
            && let Some(found) = sprite.get_sprite_frames().and_then(|frames| find(frames.get_animation_names()))
        {
            sprite.play_ex().name(&found).done();
            return true;
        }
    }
    false
}

fn is_same_animation(wanted: &StringName, playing: &impl ToString) -> bool {
    find_animation(&wanted.to_string(), &[playing.to_string()]).is_some()
}
