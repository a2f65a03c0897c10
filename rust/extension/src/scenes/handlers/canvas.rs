//! Health bars and labels: CanvasLayers, SubViewports and Controls.

use godot::builtin::Side;
use godot::classes::Control;
use godot::classes::sub_viewport::UpdateMode;
use godot::prelude::*;

use super::context::HandlerContext;
use super::handler::{NodeHandler, Obstacle, ParkedValue, Waking, parked_value};
use crate::engine::internals::callables;
use crate::engine::{cast, direct, is_any, lineage, name};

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

    /// A Range may share its value with one outside the scene.
    fn stop(&self, node: &Gd<Node>) {
        if node.is_class("Range") {
            node.clone().call(name!(c"unshare"), &[]);
        }
    }

    /// A Control connects to its own `ready` to hear it once, which one that enters the tree parked never does.
    fn parked(&self, node: &Gd<Node>) {
        if !direct::object::has_connections(node, name!(c"ready")) {
            return;
        }
        let connections = node.get_signal_connection_list(name!(c"ready"));
        for (_, listener, _) in connections.iter_shared().filter_map(|it| callables::read_connection(&it)) {
            if !callables::is_the_games(&listener) {
                node.clone().disconnect(name!(c"ready"), &listener);
            }
        }
    }

    /// A Control remembers its last minimum size, and is not laid out again if the new life comes to the same one.
    fn woken(&self, node: &Gd<Node>, waking: Waking, context: &HandlerContext) {
        let Some(control) = cast::<Control>(node) else { return };
        if waking != Waking::Reborn {
            return;
        }
        if !control.is_visible_in_tree() {
            show_for_a_moment(control);
        }
        context.receiver.method(name!(c"lay_out_again")).call_deferred(vslice![node.instance_id_unchecked()]);
    }
}

/// Controls that remember how they last wrapped, have parts of their own, or cannot go back to having no current tab.
pub struct Composites;

impl NodeHandler for Composites {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["FlowContainer", "ScrollContainer", "SpinBox", "TabBar"])
    }

    fn obstacle_as_root(&self) -> Option<Obstacle> {
        let text =
            "this kind of Control can be reset only by swapping it for a new one. Give it a Control as a parent.";
        Some(Obstacle { text: text.into(), even_without_reset: false })
    }

    fn needs_a_new_node(&self, _node: &Gd<Node>) -> bool {
        true
    }
}

pub struct RichText;

impl NodeHandler for RichText {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("RichTextLabel")
    }

    /// A new one lays out its text as it enters the tree, and emits `finished`.
    fn moved(&self, node: &Gd<Node>, waking: Waking, _context: &HandlerContext) {
        if waking == Waking::Reborn {
            let text = direct::object::get(node, name!(c"text"));
            direct::object::set(node, name!(c"text"), &"".to_variant());
            direct::object::set(node, name!(c"text"), &text);
        }
    }
}

/// Only a Control that shows has its minimum size looked at. Nodes that are not the instance's have their signals on,
/// and are left alone.
fn show_for_a_moment(control: Gd<Control>) {
    let own = lineage(control.upcast()).take_while(|node| node.is_blocking_signals());
    let is_hidden = |node: &Gd<Node>| node.get(name!(c"visible")).try_to().is_ok_and(|is_visible: bool| !is_visible);
    let hidden: Vec<_> = own.filter(is_hidden).collect();
    for is_visible in [true, false] {
        for node in &hidden {
            direct::object::set(node, name!(c"visible"), &is_visible.to_variant());
        }
    }
}

/// Setting an anchor does that even where it changes nothing.
pub fn lay_out_again(control: InstanceId) {
    if let Some(mut control) = direct::from_id::<Control>(control) {
        let anchor = control.get(name!(c"anchor_left"));
        control.call(name!(c"set_anchor"), vslice![Side::LEFT, anchor, true, false]);
    }
}
