//! AnimationPlayers, AnimationTrees and animated sprites.

use godot::classes::{AnimationPlayer, AnimationTree};
use godot::prelude::*;

use super::handler::{NodeHandler, Undo};
use crate::engine::{Valid, cast, is_any, name};

pub struct Players;

impl NodeHandler for Players {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("AnimationPlayer")
    }

    /// Autoplay fires its first keys on entering the tree, disabled or not. Without animations it has none.
    fn before_prewarming(&self, node: &Gd<Node>) -> Option<Undo> {
        let mut player = cast::<AnimationPlayer>(node).filter(|player| !player.get_autoplay().is_empty())?;
        let blend_times = player.get("blend_times");
        let names = player.get_animation_library_list();
        let libraries: Vec<_> = names.iter_shared().map(|name| (player.get_animation_library(&name), name)).collect();
        for (_, name) in &libraries {
            player.remove_animation_library(name);
        }
        Some(Box::new(move || {
            let Some(mut player) = player.valid() else { return };
            for (library, name) in libraries {
                if let Some(library) = library {
                    player.add_animation_library(&name, &library);
                }
            }
            player.set("blend_times", &blend_times);
        }))
    }

    fn stop(&self, node: &Gd<Node>) {
        if let Some(mut player) = cast::<AnimationPlayer>(node) {
            player.stop_ex().keep_state(true).done();
        }
    }

    /// Only playing something else changes `assigned_animation`, as autoplay will.
    fn needs_a_new_node(&self, node: &Gd<Node>) -> bool {
        cast::<AnimationPlayer>(node)
            .is_some_and(|player| player.get_autoplay().is_empty() && !player.get_assigned_animation().is_empty())
    }

    fn starts_when_ready(&self, _node: &Gd<Node>) -> bool {
        true
    }
}

pub struct Trees;

impl NodeHandler for Trees {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("AnimationTree")
    }

    /// A tree makes its own playback objects, and takes its libraries from its player.
    fn skips(&self, node: &Gd<Node>, property: &str) -> bool {
        let has_player = cast::<AnimationTree>(node).is_some_and(|tree| !tree.get_animation_player().is_empty());
        (property.starts_with("parameters/") && node.get(property).get_type() == VariantType::OBJECT)
            || (has_player && (property.starts_with("libraries") || property == "root_node"))
    }

    /// Its state machines keep their state and their travel queue.
    fn needs_a_new_node(&self, _node: &Gd<Node>) -> bool {
        true
    }
}

pub struct Sprites;

impl NodeHandler for Sprites {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["AnimatedSprite3D", "AnimatedSprite2D"])
    }

    fn before_prewarming(&self, node: &Gd<Node>) -> Option<Undo> {
        let node = node.clone();
        Some(Box::new(move || {
            if let Some(node) = node.valid() {
                Self.stop(&node);
            }
        }))
    }

    fn stop(&self, node: &Gd<Node>) {
        let _ = node.clone().try_call(name!(c"stop"), &[]);
    }

    fn starts_when_ready(&self, _node: &Gd<Node>) -> bool {
        true
    }
}
