//! What the editor saves of a streamer.
//!
//! It saves a streamed child as Godot's own InstancePlaceholder, so that loading the level neither instantiates the
//! child nor loads its file. What a placeholder cannot tell is saved with the streamer, as `EditorNotes`.

use godot::classes::ClassDb;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::eligibility::Children;
use super::saved_measures::{FileFacts, SavedMeasures};
use super::stored::{is_a_placeholder, is_within, outgoing_connections, stored_properties};
use crate::engine::files::file_named;
use crate::space::Dimension;

#[derive(Clone, Default)]
pub(super) struct EditorNotes {
    /// The measures of each scene, by its UID or path.
    pub measures: VarDictionary,
    /// For each child's path, the names of the signals that are connected.
    pub signals: VarDictionary,
}

impl EditorNotes {
    /// Call it just before the engine makes the level's connections, which it would refuse for a missing signal.
    pub fn give_signals_to_placeholders(&self, streamer: &Gd<Node>) {
        for (path, signals) in self.signals.iter_shared() {
            let Ok(path) = path.try_to::<NodePath>() else { continue };
            let Some(mut child) = streamer.get_node_or_null(&path).filter(is_a_placeholder) else { continue };
            let Ok(signals) = signals.try_to::<PackedStringArray>() else { continue };
            for signal in signals.as_slice() {
                if !child.has_signal(&StringName::from(signal)) {
                    child.add_user_signal(signal);
                }
            }
        }
    }

    /// The connected signals of the child at this path.
    pub fn signals_of(&self, path: &str) -> Vec<StringName> {
        // Most levels have none, and this spares making a NodePath for each child.
        if self.signals.is_empty() {
            return Vec::new();
        }
        let signals = self.signals.get(&NodePath::from(path)).and_then(|it| it.try_to::<PackedStringArray>().ok());
        let Some(signals) = signals else { return Vec::new() };
        let mut signals: Vec<_> = signals.as_slice().iter().map(StringName::from).collect();
        signals.dedup();
        signals
    }

    pub fn measures_of(&self, scene_name: &GString) -> Option<SavedMeasures> {
        SavedMeasures::from_numbers(&self.measures.get(scene_name)?.try_to().ok()?)
    }

    /// Measures a scene, and returns the name that it is saved under.
    fn add_scene(&mut self, path: &GString, facts: &FileFacts, dimension: &dyn Dimension) -> GString {
        // By its UID, because the editor does not correct a placeholder's path when the file is moved.
        let uid = file_named(path).uid;
        let name = if uid.is_empty() { path.clone() } else { GString::from(&uid) };
        if let Some(saved) = facts.measure(&path.to_string(), dimension) {
            self.measures.set(&name, &saved.to_numbers());
        }
        name
    }

    fn add_signals(&mut self, streamer: &Gd<Node>, child: &Gd<Node>) {
        let signals: PackedStringArray =
            outgoing_connections(child).iter().map(|it| GString::from(&it.signal)).collect();
        if !signals.is_empty() {
            self.signals.set(&streamer.get_path_to(child), &signals);
        }
    }
}

/// The children that are marked as placeholders while the editor saves, each with its real scene path.
#[derive(Default)]
pub(super) struct MarkedChildren(Vec<(Gd<Node>, GString)>);

impl MarkedChildren {
    /// Call it just before the editor saves, and `undo` just after.
    pub fn mark(streamer: &Gd<Node>, dimension: &dyn Dimension) -> (Self, EditorNotes) {
        let mut marked = Self::default();
        let mut notes = EditorNotes::default();
        let facts = FileFacts::default();
        let level = edited_scene_around(streamer).or_else(|| streamer.get_owner());
        let placeholder_properties = properties_of_a_placeholder();
        let mut saved_names = FxHashMap::default();
        // A new instance of each scene, to tell what a child overrides.
        let mut originals = FxHashMap::default();
        for mut child in Children::of(streamer, dimension.kind()).streamed {
            let path = child.get_scene_file_path();
            let saved_name =
                saved_names.entry(path.clone()).or_insert_with(|| notes.add_scene(&path, &facts, dimension));
            notes.add_signals(streamer, &child);
            let original = originals.entry(path.clone()).or_insert_with(|| instantiate(&path));
            if child.get_owner() == level
                && let Some(original) = original
                && placeholder_properties.iter().all(|name| child.get(name) == original.get(name))
            {
                child.set_scene_instance_load_placeholder(true);
                child.set_scene_file_path(&*saved_name);
                marked.0.push((child, path));
            }
        }
        for original in originals.into_values().flatten() {
            original.free();
        }
        (marked, notes)
    }

    pub fn undo(self) {
        for (mut child, path) in self.0 {
            if child.is_instance_valid() {
                child.set_scene_instance_load_placeholder(false);
                child.set_scene_file_path(&path);
            }
        }
    }

    /// For a level that the editor has just opened. Its children are ordinary there, also when they are dragged
    /// elsewhere.
    pub fn unmark_all(streamer: &Gd<Node>, dimension: &dyn Dimension) {
        for mut child in Children::of(streamer, dimension.kind()).streamed {
            child.set_scene_instance_load_placeholder(false);
        }
    }
}

fn edited_scene_around(streamer: &Gd<Node>) -> Option<Gd<Node>> {
    streamer.get_tree_or_null()?.get_edited_scene_root().filter(|root| is_within(root, streamer))
}

/// A placeholder is a Node, and takes these for its own. So a child that overrides one is saved as it is.
fn properties_of_a_placeholder() -> Vec<StringName> {
    let of_a_node = stored_properties(&ClassDb::singleton().class_get_property_list("Node"));
    of_a_node.into_iter().map(|property| property.name).chain(["script".into()]).collect()
}

/// Runs user code.
pub(super) fn instantiate(path: &GString) -> Option<Gd<Node>> {
    try_load::<PackedScene>(path).ok()?.instantiate()
}
