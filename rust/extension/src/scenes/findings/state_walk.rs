//! Goes through what a scene file and its nested scenes hold, an entry at a time, with nothing instantiated.

use godot::classes::SceneState;
use godot::prelude::*;

/// One node's record in one scene file.
#[derive(Clone)]
pub struct Entry {
    pub state: Gd<SceneState>,
    pub index: i32,
    /// From the outermost root to the root of that file.
    base: String,
}

impl Entry {
    pub(super) fn path(&self) -> String {
        format!("{}/{}", self.base, self.state.get_node_path(self.index))
    }

    /// The same for all the entries of one node, in whichever file they are. Empty for the outermost root.
    pub(super) fn plain_path(&self) -> String {
        self.path().split('/').filter(|step| !matches!(*step, "." | "")).collect::<Vec<_>>().join("/")
    }

    pub(super) fn values(&self) -> impl Iterator<Item = (StringName, Variant)> {
        let Self { state, index, .. } = self;
        (0..state.get_node_property_count(*index))
            .map(|at| (state.get_node_property_name(*index, at), state.get_node_property_value(*index, at)))
    }
}

/// A scene file that is being gone through.
struct OpenFile {
    next: Entry,
    /// Whether the scene that `next` is an instance of has been gone through.
    is_nested_done: bool,
}

/// A base or nested scene comes before the entry that overrides it.
pub struct StateWalk {
    /// The innermost is last.
    files: Vec<OpenFile>,
}

impl StateWalk {
    pub fn of(scene: &PackedScene) -> Self {
        let mut walk = Self { files: Vec::new() };
        if let Some(state) = scene.get_state() {
            walk.open(state, ".".into());
        }
        walk
    }

    fn open(&mut self, state: Gd<SceneState>, base: String) {
        self.files.push(OpenFile { next: Entry { state, index: 0, base }, is_nested_done: false });
    }
}

impl Iterator for StateWalk {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        loop {
            let OpenFile { next, is_nested_done } = self.files.last_mut()?;
            if next.index >= next.state.get_node_count() {
                self.files.pop();
            } else if !*is_nested_done
                && let Some(nested) = next.state.get_node_instance(next.index).and_then(|scene| scene.get_state())
            {
                *is_nested_done = true;
                let base = next.path();
                self.open(nested, base);
            } else {
                let found = next.clone();
                next.index += 1;
                *is_nested_done = false;
                return Some(found);
            }
        }
    }
}
