//! The remembered state of an instance: reading it as the instance leaves, and giving it to the one that returns.

use std::rc::Rc;

use godot::builtin::VariantOperator;
use godot::prelude::*;
use serde_json::Value;
use spawn_budget_core::saves::{LONGEST_STATE, State};

use super::values::{Writer, read};
use crate::engine::{NodeRef, Valid, messages, name};
use crate::scenes::{Carried, typed_like};

/// The name under which the dictionary of `_on_remember` is kept. No property can have it.
const HOOK_KEY: &str = "()";
/// In bytes. Less than is read back, because another program may indent the save.
const LONGEST_WRITTEN_STATE: usize = LONGEST_STATE / 4;

/// What one SpawnBudgetMemory keeps of each instance.
#[derive(Default)]
pub struct MemorySettings {
    /// The SpawnBudgetMemory, which messages name.
    pub node: NodeRef<Node>,
    pub properties: Vec<String>,
    pub keeps_transform: bool,
}

impl MemorySettings {
    /// Reads the listed properties and calls `_on_remember`. Runs user code.
    pub fn capture(&self, root: &Gd<Node>) -> Option<State> {
        let mut values = Vec::new();
        for listed in &self.properties {
            if let Some((node, path)) = find_property(root, listed) {
                values.push((listed.clone(), node.get_indexed(&path)));
            }
        }
        if let Some(mut root) = root.valid()
            && root.has_method(name!(c"_on_remember"))
        {
            let returned = root.try_call(name!(c"_on_remember"), &[]).ok().filter(is_a_dictionary);
            if let Some(dictionary) = returned {
                values.push((HOOK_KEY.into(), dictionary));
            } else {
                self.warn("_on_remember must take nothing and return a Dictionary, and is left out. Correct it.");
            }
        }
        self.state_of(values)
    }

    /// A JSON list of names and values in turn. `None` if nothing is left to keep, or too much.
    pub fn state_of(&self, values: Vec<(String, Variant)>) -> Option<State> {
        let mut list: Vec<Value> = Vec::new();
        for (name, value) in values {
            let mut writer = Writer::default();
            if let Some(json) = writer.write(&value, 0) {
                list.extend([name.as_str().into(), json]);
            }
            let holder = if name == HOOK_KEY { "_on_remember" } else { &name };
            for what in writer.omissions {
                self.warn(&format!(
                    "{holder} holds {what}, which is left out. Remember plain values, or resources that have a file \
                     of their own."
                ));
            }
        }
        if list.is_empty() {
            return None;
        }
        let state = serde_json::value::to_raw_value(&list).ok()?;
        if state.get().len() > LONGEST_WRITTEN_STATE {
            self.warn("an instance's state is larger than 256 KiB, and is left out. Remember less.");
            return None;
        }
        Some(state)
    }

    fn warn(&self, problem: &str) {
        let memory = self.node.get().map_or("SpawnBudgetMemory".into(), |node| messages::describe(&node));
        messages::warn(format!("{memory}: {problem}"));
    }
}

/// The node that has a listed property, and the path for its `get_indexed`.
///
/// "Inventory:items" is a child's, and "position:x" the root's, since the root has no child called "position".
fn find_property(root: &Gd<Node>, listed: &str) -> Option<(Gd<Node>, NodePath)> {
    let root = root.valid()?;
    let listed = listed.trim();
    let of_a_child = listed.split_once(':').and_then(|(path, property)| Some((root.get_node_or_null(path)?, property)));
    let (node, property) = of_a_child.unwrap_or((root, listed));
    let first_name = property.split(':').next()?;
    // GDScript's `"name" in node`.
    if !first_name.to_variant().evaluate(&node.to_variant(), VariantOperator::IN)?.booleanize() {
        return None;
    }
    Some((node, NodePath::from(&format!(":{property}"))))
}

fn is_a_dictionary(value: &Variant) -> bool {
    value.get_type() == VariantType::DICTIONARY
}

/// A state on its way into an instance. Only the properties that the memory still lists are set.
pub struct RememberedState {
    settings: Rc<MemorySettings>,
    /// Names and values in turn.
    list: Vec<Value>,
}

impl RememberedState {
    pub fn new(settings: Rc<MemorySettings>, state: Option<&State>) -> Self {
        let json = state.map(|state| state.get()).filter(|json| json.len() <= LONGEST_STATE);
        let list = json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        Self { settings, list }
    }

    fn value_of(&self, name: &str) -> Option<Variant> {
        let pair = self.list.chunks_exact(2).find(|pair| pair[0] == name)?;
        read(&pair[1])
    }
}

impl Carried for RememberedState {
    fn names(&self) -> Vec<StringName> {
        self.settings.properties.iter().map(StringName::from).collect()
    }

    fn set_on(&self, root: &Gd<Node>) {
        for listed in &self.settings.properties {
            let Some(value) = self.value_of(listed) else { continue };
            let Some((mut node, path)) = find_property(root, listed) else { continue };
            let is_collection = matches!(value.get_type(), VariantType::ARRAY | VariantType::DICTIONARY);
            let value = if is_collection { typed_like(&node.get_indexed(&path), &value) } else { value };
            // The getter may have freed it.
            if node.is_instance_valid() {
                node.set_indexed(&path, &value);
            }
        }
    }

    fn finish(&self, root: &Gd<Node>) {
        self.set_on(root);
        if let Some(dictionary) = self.value_of(HOOK_KEY).filter(is_a_dictionary)
            && let Some(mut root) = root.valid()
            && root.has_method(name!(c"_on_recall"))
            && root.try_call(name!(c"_on_recall"), &[dictionary]).is_err()
        {
            self.settings.warn(
                "_on_recall has the wrong parameters and is not called. Declare it as _on_recall(state: Dictionary).",
            );
        }
    }
}
