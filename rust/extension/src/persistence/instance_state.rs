//! The chosen values of an instance: what they began as, which have changed, and giving those to the one that returns.
//!
//! A value that is still what the scene says is not kept, so that a patch reaches it. One that `_ready` or an
//! initializer made may be random, so it is kept even unchanged, until a patch changes the script or its exports.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::Script;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use spawn_budget_core::saves::{LONGEST_STATE, Record, State};

use super::fingerprint::Fingerprint;
use super::first_values::{FirstValues, Origin};
use super::properties::{find_property, set_property};
use super::saved_values::{HOOK, SavedValues, holder_of};
use super::values::Writer;
use crate::engine::{NodeRef, StateCell, Valid, messages, name};
use crate::scenes::{Pool, ScriptFacts};

/// What one memory keeps of each instance.
#[derive(Default)]
pub struct MemorySettings {
    /// The memory, which messages name.
    pub node: NodeRef<Node>,
    pub properties: Vec<String>,
    pub keeps_transform: bool,
    /// The listed properties that some instance has had, and the scenes of all that were looked at.
    found: StateCell<FxHashSet<String>>,
    scenes_seen: StateCell<FxHashSet<String>>,
    has_seen_another_scene: Cell<bool>,
    /// Each with a hash of its text.
    scripts: StateCell<FxHashMap<InstanceId, (Rc<ScriptFacts>, u64)>>,
    /// The built-in resources that are kept by their path. Holding them keeps them in Godot's cache.
    built_ins: StateCell<FxHashMap<InstanceId, Gd<Resource>>>,
}

impl MemorySettings {
    pub fn new(node: NodeRef<Node>, properties: Vec<String>, keeps_transform: bool) -> Self {
        Self { node, properties, keeps_transform, ..Self::default() }
    }

    /// Whether the node has state that it would keep.
    pub fn has_something_of(&self, root: &Gd<Node>) -> bool {
        root.has_method(name!(c"_on_remember")) || self.properties.iter().any(|it| find_property(root, it).is_some())
    }

    /// Runs user code.
    pub(super) fn before_ready(&self, root: &Gd<Node>, saved: &SavedValues, first: &mut FirstValues) {
        for listed in &self.properties {
            if let Some((value, _)) = saved.value_of(listed, first, self) {
                set_property(root, listed, &value);
            } else if let Some((holder, path)) = find_property(root, listed) {
                let is_steady = !first.unsteady.contains(&holder.instance_id());
                let origin = if is_steady { Origin::Scene } else { Origin::Initializer };
                first.note(listed, &holder.get_indexed(&path), |_, _| origin);
            }
        }
    }

    /// Runs user code.
    pub(super) fn after_ready(&self, root: &Gd<Node>, saved: &SavedValues, first: &mut FirstValues) {
        for listed in &self.properties {
            let restored = saved.value_of(listed, first, self);
            if let Some((value, _)) = &restored {
                set_property(root, listed, value);
            }
            let Some((holder, path)) = find_property(root, listed) else { continue };
            self.found.borrow_mut().insert(listed.clone());
            if !matches!(restored, Some((_, true))) {
                first.note(listed, &holder.get_indexed(&path), |before, now| match before {
                    Some(before) if before.fingerprint == now => before.origin,
                    _ => Origin::Ready,
                });
            }
        }
        let restored = saved.value_of(HOOK, first, self);
        if let Some((state, _)) = &restored {
            let number = |state: &Variant| Fingerprint::of(state).number();
            let still_holds = || self.call_remember_hook(root).is_some_and(|now| number(&now) == number(state));
            if !(first.was_recalled && still_holds()) {
                self.call_recall_hook(root, state);
            }
            first.was_recalled = true;
        }
        if first.stamp.is_some()
            && !matches!(restored, Some((_, true)))
            && let Some(state) = self.call_remember_hook(root)
        {
            first.note(HOOK, &state, |_, _| Origin::Ready);
        }
        if let Some(root) = root.valid()
            && self.scenes_seen.borrow_mut().insert(root.get_scene_file_path().to_string())
        {
            self.has_seen_another_scene.set(true);
        }
    }

    /// Puts the values that differ into the record. Those that it has under other names stay. Runs user code.
    pub(super) fn capture(&self, root: &Gd<Node>, first: &FirstValues, record: &mut Record) {
        let mut values = Vec::new();
        for listed in &self.properties {
            if let Some((holder, path)) = find_property(root, listed) {
                values.push((listed.as_str(), holder.get_indexed(&path)));
            }
        }
        if let Some(state) = self.call_remember_hook(root) {
            values.push((HOOK, state));
        }
        let SavedValues { mut changed, mut initial, stamp, .. } = SavedValues::of(Some(record), |_| false);
        let is_not_read = |(name, _): &(String, Value)| values.iter().all(|(read, _)| read != name);
        changed.retain(is_not_read);
        initial.retain(|pair| is_not_read(pair) && first.stamp.as_ref().is_none_or(|it| *it == stamp));

        for (name, value) in &values {
            let unchanged = first.by_name.get(*name).filter(|it| it.fingerprint == Fingerprint::of(value).number());
            let origin = unchanged.map(|it| it.origin);
            if origin == Some(Origin::Scene) {
                continue;
            }
            let mut writer = Writer::default();
            let json = writer.write(value, 0);
            // Without its objects it would be worse than what the next instance begins with.
            let is_better_left = origin.is_some() && !writer.omissions.is_empty();
            if !(is_better_left && origin == Some(Origin::Initializer)) {
                self.report(name, writer, first);
            }
            if let Some(json) = json
                && !is_better_left
            {
                if origin.is_some() { &mut initial } else { &mut changed }.push(((*name).to_owned(), json));
            }
        }
        record.state = self.state_of(changed);
        let initial = self.state_of(initial);
        if initial.is_some() || record.extra.is_some() {
            let extra = record.extra_mut();
            extra.stamp = if initial.is_some() { first.stamp.clone().unwrap_or(stamp) } else { String::new() };
            extra.initial = initial;
        }
    }

    /// What `write_given` wrote into that record.
    pub fn read_given(&self, record: &Record) -> Vec<(StringName, Variant)> {
        SavedValues::of(Some(record), |_| false).all_given(self)
    }

    /// For the properties that `add_record` was given.
    pub fn write_given(&self, values: &[(StringName, Variant)]) -> Option<State> {
        let mut pairs = Vec::new();
        for (name, value) in values {
            let name = name.to_string();
            let mut writer = Writer::default();
            let json = writer.write(value, 0);
            self.report(&name, writer, &FirstValues::default());
            pairs.extend(json.map(|json| (name, json)));
        }
        self.state_of(pairs)
    }

    /// Once an instance of each of these scenes has been seen, says which of the listed properties none has.
    pub(super) fn report_missing_properties(&self, scenes: impl FnOnce() -> Vec<String>) {
        if !self.has_seen_another_scene.take() || self.found.borrow().len() == self.properties.len() {
            return;
        }
        let scenes = scenes();
        if !scenes.iter().all(|scene| self.scenes_seen.borrow().contains(scene)) {
            return;
        }
        for listed in &self.properties {
            let is_missing = !listed.is_empty() && !self.found.borrow().contains(listed);
            if is_missing {
                self.warn(&format!(
                    "no scene of its parent has the remembered property \"{listed}\". Correct that name."
                ));
            }
        }
    }

    pub(super) fn has_news(&self) -> bool {
        self.has_seen_another_scene.get()
    }

    pub(super) fn read_script(&self, script: Gd<Script>, pool: &Pool) -> (Rc<ScriptFacts>, u64) {
        let id = script.instance_id();
        if let Some(known) = self.scripts.borrow().get(&id) {
            return known.clone();
        }
        let mut text = Fingerprint::default();
        text.add_script(&script);
        let read = (pool.facts_of(script), text.number());
        self.scripts.borrow_mut().insert(id, read.clone());
        read
    }

    fn report(&self, name: &str, writer: Writer, first: &FirstValues) {
        let holder = holder_of(name);
        for what in writer.omissions {
            self.warn(&format!(
                "{holder} holds {what}, which is left out. Remember plain values, or resources that are saved in a \
                 file or a scene."
            ));
        }
        for resource in writer.built_ins {
            let began_as = first.built_ins.get(&resource.instance_id());
            if began_as.is_some_and(|then| *then != Fingerprint::of(&resource.to_variant()).number()) {
                self.warn(&format!(
                    "{holder} holds the resource \"{}\", whose changes are left out of a save. Remember the values \
                     that change, as in \"{name}:property\".",
                    resource.get_path()
                ));
            }
            let _earlier = self.built_ins.borrow_mut().insert(resource.instance_id(), resource);
        }
    }

    /// Leaves out the largest values until it fits.
    fn state_of(&self, mut pairs: Vec<(String, Value)>) -> Option<State> {
        loop {
            if pairs.is_empty() {
                return None;
            }
            let flat: Vec<_> = pairs.iter().flat_map(|(name, json)| [name.as_str().into(), json.clone()]).collect();
            let state = serde_json::value::to_raw_value::<Vec<Value>>(&flat).ok()?;
            // With room for another program's indentation.
            if state.get().len() <= LONGEST_STATE / 4 {
                return Some(state);
            }
            let largest = (0..pairs.len()).max_by_key(|index| pairs[*index].1.to_string().len())?;
            let (name, _) = pairs.remove(largest);
            let holder = holder_of(&name);
            self.warn(&format!("an instance's state is larger than 256 KiB, so {holder} is left out. Remember less."));
        }
    }

    fn call_remember_hook(&self, root: &Gd<Node>) -> Option<Variant> {
        let mut root = root.valid().filter(|root| root.has_method(name!(c"_on_remember")))?;
        let state = root.try_call(name!(c"_on_remember"), &[]).ok().filter(is_a_dictionary);
        if state.is_none() {
            self.warn("_on_remember must take nothing and return a Dictionary, and is left out. Correct it.");
        }
        state
    }

    fn call_recall_hook(&self, root: &Gd<Node>, state: &Variant) {
        if is_a_dictionary(state)
            && let Some(mut root) = root.valid().filter(|root| root.has_method(name!(c"_on_recall")))
            && root.try_call(name!(c"_on_recall"), std::slice::from_ref(state)).is_err()
        {
            self.warn(
                "_on_recall has the wrong parameters and is not called. Declare it as _on_recall(state: Dictionary).",
            );
        }
    }

    pub fn warn(&self, problem: &str) {
        let memory = self.node.get().map_or("SpawnBudgetMemory".into(), |node| messages::describe(&node));
        messages::warn(format!("{memory}: {problem}"));
    }
}

fn is_a_dictionary(value: &Variant) -> bool {
    value.get_type() == VariantType::DICTIONARY
}
