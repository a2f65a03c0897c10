//! Naming a project's files so that they are found again after a move.

use godot::classes::{ResourceLoader, ResourceUid};
use godot::prelude::*;
use spawn_budget_core::saves::FileName;

use super::tree::muted;

/// From a path or a UID.
pub fn file_named(path: &GString) -> FileName {
    let text = path.to_string();
    if text.starts_with("uid://") {
        return FileName { path: path_of_uid(&text).unwrap_or_else(|| text.clone()), uid: text };
    }
    let is_a_file = text.starts_with("res://") && !text.contains("::");
    let id = if is_a_file { muted(|| ResourceLoader::singleton().get_resource_uid(path)) } else { -1 };
    let uid = if id >= 0 { ResourceUid::singleton().id_to_text(id).to_string() } else { String::new() };
    FileName { path: text, uid }
}

/// Where a file that was saved under this name is now.
pub fn present_path(name: &FileName) -> String {
    path_of_uid(&name.uid).unwrap_or_else(|| name.path.clone())
}

pub fn path_of_uid(uid: &str) -> Option<String> {
    if !uid.starts_with("uid://") {
        return None;
    }
    let uids = ResourceUid::singleton();
    let id = muted(|| uids.text_to_id(uid));
    uids.has_id(id).then(|| uids.get_id_path(id).to_string())
}
