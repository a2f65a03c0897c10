//! Naming a project's files so that they are found again after a move.

use godot::classes::{ResourceLoader, ResourceUid};
use godot::prelude::*;
use spawn_budget_core::saves::FileName;

use super::{messages, muted};

/// From a path or a UID.
pub fn file_named(path: &GString) -> FileName {
    let text = path.to_string();
    if text.starts_with("uid://") {
        return FileName { path: path_of_uid(&text).unwrap_or_else(|| text.clone()), uid: text };
    }
    let is_a_file = text.starts_with("res://") && !text.contains("::");
    let id = is_a_file.then(|| muted(|| ResourceLoader::singleton().get_resource_uid(path))).filter(|id| *id >= 0);
    FileName { path: text, uid: id.map(|id| ResourceUid::singleton().id_to_text(id).to_string()).unwrap_or_default() }
}

/// One that has no file goes by its root's name.
pub fn name_of_scene(scene: &PackedScene) -> FileName {
    file_named(&GString::from(&messages::scene_label(scene)))
}

/// Where a file that was saved under this name is now.
pub fn present_path(name: &FileName) -> String {
    path_of_uid(&name.uid).unwrap_or_else(|| name.path.clone())
}

pub fn path_of_uid(uid: &str) -> Option<String> {
    let uids = ResourceUid::singleton();
    let id = uid.starts_with("uid://").then(|| muted(|| uids.text_to_id(uid))).filter(|id| uids.has_id(*id))?;
    Some(uids.get_id_path(id).to_string())
}
