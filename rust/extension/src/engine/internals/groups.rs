//! The groups that the engine keeps for itself, known only by their names.

use godot::classes::Viewport;
use godot::classes::node::InternalMode;
use godot::prelude::*;

use super::direct;
use super::trust::Internal;
use crate::engine::name::name;
use crate::engine::objects::Valid;

const ENGINE_GROUPS: [&str; 8] = [
    "_vp_",
    "_viewports",
    "_picking_viewports",
    "_root_canvas",
    "root_canvas",
    "_canvas_modulate",
    "_world_",
    "__cameras",
];

pub fn game_groups(node: &Gd<Node>) -> Vec<StringName> {
    let is_the_games = |group: &StringName| {
        let group = GString::from(group);
        let starts_with = |prefix: &&str| prefix.chars().eq(group.chars().iter().copied().take(prefix.len()));
        !ENGINE_GROUPS.iter().any(starts_with)
    };
    let groups = direct::node::get_groups(node);
    groups.iter_shared().filter_map(|group| group.try_to().ok()).filter(is_the_games).collect()
}

pub fn leave_groups(node: &Gd<Node>, mut left: impl FnMut(StringName)) {
    for group in game_groups(node) {
        node.clone().remove_from_group(&group);
        left(group);
    }
}

pub fn viewport_count(tree: &SceneTree) -> i32 {
    tree.get_node_count_in_group(name!(c"_viewports"))
}

pub fn viewports(tree: &SceneTree) -> Vec<Gd<Viewport>> {
    if !Internal::ViewportGroup.holds() {
        return Vec::from_iter(tree.get_root().map(Gd::upcast));
    }
    tree.get_nodes_in_group(name!(c"_viewports")).iter_shared().filter_map(|node| node.try_cast().ok()).collect()
}

pub(super) fn lists_the_root(server: &Gd<Node>) -> bool {
    server.get_viewport().is_some_and(|viewport| viewports(&server.get_tree()).contains(&viewport))
}

/// Listening for input is what puts a plain node into the engine's groups.
pub(super) fn self_check(server: &Gd<Node>) -> bool {
    let mut probe = Node::new_alloc();
    probe.add_to_group("game");
    probe.set_process_input(true);
    probe.set_process_unhandled_key_input(true);
    server.clone().add_child_ex(&probe).internal(InternalMode::BACK).done();
    let groups = game_groups(&probe);
    if let Some(probe) = probe.valid() {
        probe.free();
    }
    groups.iter().all(|group| !group.begins_with("_")) && !groups.is_empty()
}
