//! Taking a record's states apart, and reading the values in them.

use std::rc::Rc;

use godot::prelude::*;
use serde_json::Value;
use spawn_budget_core::saves::{Record, State};

use super::MemorySettings;
use super::first_values::FirstValues;
use super::values::Reader;
use crate::engine::Valid;
use crate::scenes::set_as_authored;

/// The name under which the dictionary of `_on_remember` is kept. No property can have it.
pub(super) const HOOK: &str = "()";

/// The values of a record, on their way into an instance.
pub(super) struct SavedValues {
    pub changed: Vec<(String, Value)>,
    pub initial: Vec<(String, Value)>,
    given: Vec<(String, Value)>,
    pub stamp: String,
    knows_file: Rc<dyn Fn(&str) -> bool>,
}

impl SavedValues {
    /// `knows_file` tells which scenes are the level's, and so may be loaded for a resource that is built into them.
    pub fn of(record: Option<&Record>, knows_file: impl Fn(&str) -> bool + 'static) -> Self {
        let extra = record.and_then(|record| record.extra.as_deref());
        Self {
            changed: pairs_of(record.and_then(|record| record.state.as_ref())),
            initial: pairs_of(extra.and_then(|extra| extra.initial.as_ref())),
            given: pairs_of(extra.and_then(|extra| extra.given.as_ref())),
            stamp: extra.map(|extra| extra.stamp.clone()).unwrap_or_default(),
            knows_file: Rc::new(knows_file),
        }
    }

    /// Runs user code.
    pub fn set_given(&self, root: &Gd<Node>, settings: &MemorySettings) {
        for (name, json) in self.given.iter().filter(|(name, _)| name != "script") {
            if let Some(value) = self.read(name, json, settings) {
                set_as_authored(root, &name.into(), &value, |path| root.valid()?.get_node_or_null(path));
            }
        }
    }

    pub fn all_given(&self, settings: &MemorySettings) -> Vec<(StringName, Variant)> {
        self.given.iter().filter_map(|(name, json)| Some((name.into(), self.read(name, json, settings)?))).collect()
    }

    pub fn given(&self, name: &str, settings: &MemorySettings) -> Option<Variant> {
        self.read(name, &self.given.iter().find(|(other, _)| other == name)?.1, settings)
    }

    /// With whether the game had changed it.
    pub fn value_of(&self, name: &str, first: &FirstValues, settings: &MemorySettings) -> Option<(Variant, bool)> {
        let find =
            |pairs: &[(String, Value)]| self.read(name, &pairs.iter().find(|(other, _)| other == name)?.1, settings);
        if let Some(value) = find(&self.changed) {
            return Some((value, true));
        }
        let is_patched = first.stamp.as_ref().is_some_and(|stamp| *stamp != self.stamp);
        if is_patched { None } else { Some((find(&self.initial)?, false)) }
    }

    fn read(&self, name: &str, json: &Value, settings: &MemorySettings) -> Option<Variant> {
        let mut reader = Reader::new(&*self.knows_file);
        let value = reader.read(json);
        for path in reader.missing {
            let holder = holder_of(name);
            settings.warn(&format!("{holder} held the resource \"{path}\", which has gone. Keep that file."));
        }
        value
    }
}

/// What messages call it.
pub(super) fn holder_of(name: &str) -> &str {
    if name == HOOK { "_on_remember" } else { name }
}

fn pairs_of(state: Option<&State>) -> Vec<(String, Value)> {
    let flat: Vec<Value> = state.and_then(|state| serde_json::from_str(state.get()).ok()).unwrap_or_default();
    let pair = |pair: &[Value]| Some((pair[0].as_str().filter(|name| !name.contains('\0'))?.into(), pair[1].clone()));
    flat.chunks_exact(2).filter_map(pair).collect()
}
