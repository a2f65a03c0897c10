//! Reads what a script says, from its source text or from the tokens that an export keeps in its place.

use godot::classes::file_access::CompressionMode;
use godot::classes::{FileAccess, Script};
use godot::prelude::*;
use spawn_budget_core::scenes::{Outline, TokenFile};

use super::trust::Internal;

/// With its base scripts. `None` where one of them cannot be read.
pub fn outline_of(script: &Gd<Script>) -> Option<Outline> {
    let source = script.get_source_code();
    let mut outline = if source.is_empty() { from_tokens(script)? } else { Outline::from_source(&source.to_string())? };
    outline.set_file(&script.get_path().to_string());
    if let Some(base) = script.get_base_script() {
        outline.extend(outline_of(&base)?);
    }
    Some(outline)
}

fn from_tokens(script: &Gd<Script>) -> Option<Outline> {
    let path = format!("{}c", script.get_path());
    if !FileAccess::file_exists(&path) {
        // An inner class has neither text nor a file of its own.
        return script.get_path().is_empty().then(Outline::unknown);
    }
    let bytes = FileAccess::get_file_as_bytes(&path);
    let file = TokenFile::open(bytes.as_slice())?;
    if !Internal::ScriptTokens.holds() {
        return None;
    }
    if file.decompressed_size == 0 {
        return file.outline(file.body);
    }
    let body = PackedByteArray::from(file.body).decompress(file.decompressed_size, CompressionMode::ZSTD).ok()?;
    file.outline(body.as_slice())
}

/// The autoload's script was exported as every other was, and names its base class.
pub(super) fn self_check(server: &Gd<Node>) -> bool {
    let script = server.get_script().filter(|script| script.is_class("GDScript"));
    let Some(script) = script else { return true };
    outline_of(&script).is_some_and(|outline| server.get_class() == outline.engine_class())
}
