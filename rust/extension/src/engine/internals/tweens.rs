//! No getter names a tween's node. Its text does.

use godot::prelude::*;

/// Empty for a tween that is bound to no node.
pub fn bound_name(tween: &Variant) -> String {
    let text = tween.stringify().to_string();
    text.split_once("(bound to ").and_then(|(_, name)| name.strip_suffix(')')).unwrap_or_default().to_owned()
}

pub(super) fn self_check(server: &Gd<Node>) -> bool {
    let Some(mut tween) = server.clone().create_tween() else { return false };
    let name = bound_name(&tween.to_variant());
    tween.kill();
    server.get_name() == name.as_str()
}
