//! Goes through what a scene file and its nested scenes hold, an entry at a time, with nothing instantiated.

use godot::classes::SceneState;
use godot::prelude::*;

/// One node's record in one scene file.
pub struct Entry {
    pub state: Gd<SceneState>,
    pub index: i32,
    /// From the outermost root to the root of that file.
    base: String,
}

impl Entry {
    pub fn path(&self) -> String {
        format!("{}/{}", self.base, self.state.get_node_path(self.index))
    }

    pub fn values(&self) -> impl Iterator<Item = (StringName, Variant)> {
        let Self { state, index, .. } = self;
        (0..state.get_node_property_count(*index))
            .map(|at| (state.get_node_property_name(*index, at), state.get_node_property_value(*index, at)))
    }
}

/// A base or nested scene comes before the entry that overrides it.
pub struct StateWalk {
    /// With whether that entry's nested scene has been gone through.
    open: Vec<(Entry, bool)>,
}

impl StateWalk {
    pub fn of(scene: &PackedScene) -> Self {
        Self {
            open: Vec::from_iter(scene.get_state().map(|state| (Entry { state, index: 0, base: ".".into() }, false))),
        }
    }
}

impl Iterator for StateWalk {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        loop {
            let (entry, is_entered) = self.open.last_mut()?;
            if entry.index >= entry.state.get_node_count() {
                self.open.pop();
            } else if let Some(state) = (!std::mem::replace(is_entered, true))
                .then(|| entry.state.get_node_instance(entry.index)?.get_state())
                .flatten()
            {
                let base = entry.path();
                self.open.push((Entry { state, index: 0, base }, false));
            } else {
                let found = Entry { state: entry.state.clone(), index: entry.index, base: entry.base.clone() };
                (entry.index, *is_entered) = (entry.index + 1, false);
                return Some(found);
            }
        }
    }
}
