//! `check_scene`: the findings of the analysis, as text.

use godot::classes::animation::TrackType;
use godot::classes::{Animation, AnimationMixer};
use godot::prelude::*;

use super::classes::Classes;
use super::findings::freeing_track;
use super::template::SceneTemplate;
use super::{Pool, dimension_of};
use crate::engine::{messages, nodes_from};

/// Instantiates the scene once, outside the tree, so `_init` runs and nothing else.
pub fn check_scene(packed: &Gd<PackedScene>, pool: Option<&Pool>) -> Vec<String> {
    if let Err(problem) = dimension_of(packed) {
        return vec![format!(
            "Scene \"{}\" {problem}. Use a scene whose root is a Node3D.",
            messages::scene_label(packed)
        )];
    }
    let Some(root) = packed.instantiate() else { return Vec::new() };
    let nodes = nodes_from(root.clone());
    let template = SceneTemplate::analyse(packed, &nodes, pool.map_or(&Classes::default(), |pool| &pool.classes));
    let mut findings = template.findings;
    for node in &nodes {
        let Ok(mixer) = node.clone().try_cast::<AnimationMixer>() else { continue };
        let names = mixer.get_animation_list().to_vec().into_iter().map(|name| StringName::from(&name));
        let freeing =
            names.filter(|name| mixer.get_animation(name).is_some_and(|animation| calls_queue_free(&animation)));
        findings.extend(freeing.map(|name| freeing_track(node, &nodes[0], &name)));
    }
    root.free();
    // A scene that opts out has nothing left to fix.
    let findings = findings.iter().filter(|_| template.options.pooled).map(ToString::to_string);
    findings.chain(pool.and_then(|pool| pool.scene(packed).discovered_obstacle.borrow().clone())).collect()
}

fn calls_queue_free(animation: &Animation) -> bool {
    (0..animation.get_track_count()).filter(|&track| animation.track_get_type(track) == TrackType::METHOD).any(
        |track| {
            (0..animation.track_get_key_count(track))
                .any(|key| animation.method_track_get_name(track, key) == "queue_free")
        },
    )
}
