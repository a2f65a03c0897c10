//! Health bars and labels: CanvasLayers, SubViewports and Controls.

use godot::classes::sub_viewport::UpdateMode;
use godot::prelude::*;

use super::handler::{NodeHandler, Obstacle, ParkedValue, parked_value};
use crate::engine::is_any;

/// These connect their own parts when they become ready, and cannot do so twice.
const READY_ONCE: [&str; 4] = ["ScrollContainer", "SpinBox", "ColorPicker", "Bone2D"];

pub struct Canvas;

impl NodeHandler for Canvas {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["CanvasLayer", "SubViewport", "Control", "Bone2D"])
    }

    fn obstacle(&self, node: &Gd<Node>) -> Option<Obstacle> {
        (is_any(node, &READY_ONCE) && node.get_script().is_some()).then(|| Obstacle {
            text: format!(
                "a {} with a script cannot become ready twice. Move the script to its parent.",
                node.get_class()
            ),
            even_without_reset: false,
        })
    }

    /// The inspector's views of the anchors and offsets, which are restored themselves.
    fn skips(&self, _node: &Gd<Node>, property: &str) -> bool {
        property == "layout_mode" || property == "anchors_preset"
    }

    fn parked_values(&self, node: &Gd<Node>) -> Vec<ParkedValue> {
        if node.is_class("CanvasLayer") {
            vec![parked_value("visible", false)]
        } else if node.is_class("SubViewport") {
            vec![parked_value("render_target_update_mode", UpdateMode::DISABLED)]
        } else {
            Vec::new()
        }
    }
}
