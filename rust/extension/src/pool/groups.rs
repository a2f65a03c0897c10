//! A parked node is in none of the game's groups.

use godot::prelude::*;

use crate::engine::direct;

/// Groups that the engine keeps for itself.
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

pub(super) fn game_groups(node: &Gd<Node>) -> Vec<StringName> {
    let is_the_games = |group: &StringName| {
        let group = group.to_string();
        !ENGINE_GROUPS.iter().any(|prefix| group.starts_with(prefix))
    };
    direct::node::get_groups(node).iter_shared().filter(is_the_games).collect()
}

pub(super) fn leave_groups(node: &Gd<Node>, mut left: impl FnMut(StringName)) {
    for group in game_groups(node) {
        node.clone().remove_from_group(&group);
        left(group);
    }
}
