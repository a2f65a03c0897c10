//! Nodes that the pool cannot make right. A scene that holds one is budgeted, and never pooled.

use godot::classes::ClassDb;
use godot::classes::class_db::ApiType;
use godot::prelude::*;

use super::addon_nodes::AddonNodes;
use super::handler::{NodeHandler, Obstacle};
use crate::engine::is_any;

/// They act on the world, or follow nothing, however they are disabled and hidden.
const NEVER_INERT: [&str; 13] = [
    "SpawnBudgetStreamer",
    "SpawnBudgetStreamer2D",
    "SoftBody3D",
    "Window",
    "WorldEnvironment",
    "AudioListener3D",
    "AudioListener2D",
    "Camera2D",
    "TileMap",
    "HTTPRequest",
    "MultiplayerSpawner",
    "ShaderGlobalsOverride",
    "XROrigin3D",
];

/// They keep state that no setter reaches.
const NEVER_FRESH: [&str; 17] = [
    "VehicleWheel3D",
    "VideoStreamPlayer",
    "SkeletonIK3D",
    "InstancePlaceholder",
    "Tree",
    "ItemList",
    "TextEdit",
    "GraphEdit",
    "RootMotionView",
    "ColorPicker",
    "ColorPickerButton",
    "FoldableContainer",
    "PhysicalBone2D",
    "Parallax2D",
    "ParallaxBackground",
    "GraphNode",
    "TabContainer",
];

pub struct Unsupported;

impl NodeHandler for Unsupported {
    fn covers(&self, node: &Gd<Node>) -> bool {
        self.obstacle(node).is_some()
    }

    fn obstacle(&self, node: &Gd<Node>) -> Option<Obstacle> {
        let class = node.get_class();
        if is_any(node, &NEVER_INERT) {
            let text = format!(
                "a {class} cannot be made inert while parked. Move it out of the scene, or accept new instances."
            );
            return Some(Obstacle { text, even_without_reset: true });
        }
        let api = ClassDb::singleton().class_get_api_type(&StringName::from(&class));
        let is_foreign = api == ApiType::EXTENSION && !AddonNodes.covers(node);
        (is_foreign || is_any(node, &NEVER_FRESH)).then(|| Obstacle {
            text: format!("a {class} keeps state that the pool cannot reset. Use RESET_NONE and reset it in a hook."),
            even_without_reset: false,
        })
    }
}
