//! The chosen state of an instance: reading it as the instance leaves, and giving it to the one that returns.

use std::rc::Rc;

use godot::builtin::VariantOperator;
use godot::prelude::*;
use serde_json::Value;
use spawn_budget_core::saves::{LONGEST_STATE, State};

use super::values::{Writer, read};
use crate::engine::{NodeRef, Valid, messages, name};
use crate::scenes::{Carried, typed_like};

/// The name under which the dictionary of `_on_remember` is kept. No property can have it.
const HOOK: &str = "()";

/// What one memory keeps of each instance.
#[derive(Default)]
pub struct Remembering {
    /// The memory, which messages name.
    pub node: NodeRef<Node>,
    pub properties: Vec<String>,
    pub keeps_transform: bool,
}

/// The node that has it, and its path there. "Inventory:items" is a child's, and "position:x" the root's.
fn find_property(root: &Gd<Node>, listed: &str) -> Option<(Gd<Node>, NodePath)> {
    let (root, listed) = (root.valid()?, listed.trim());
    let of_a_child = listed.split_once(':').and_then(|(path, property)| Some((root.get_node_or_null(path)?, property)));
    let (node, property) = of_a_child.unwrap_or((root, listed));
    let has_it =
        property.split(':').next()?.to_variant().evaluate(&node.to_variant(), VariantOperator::IN)?.booleanize();
    has_it.then(|| (node, NodePath::from(&format!(":{property}"))))
}

impl Remembering {
    /// As a flat list of names and values. Runs user code.
    pub fn capture(&self, root: &Gd<Node>) -> Option<State> {
        let of_property =
            |listed: &String| find_property(root, listed).map(|(node, path)| (listed.clone(), node.get_indexed(&path)));
        let mut values: Vec<_> = self.properties.iter().filter_map(of_property).collect();
        if let Some(mut root) = root.valid().filter(|root| root.has_method(name!(c"_on_remember"))) {
            match root.try_call(name!(c"_on_remember"), &[]).ok().filter(|it| it.get_type() == VariantType::DICTIONARY)
            {
                Some(state) => values.push((HOOK.into(), state)),
                None => {
                    self.warn("_on_remember must take nothing and return a Dictionary, and is left out. Correct it.")
                }
            }
        }
        self.state_of(values)
    }

    pub fn state_of(&self, values: Vec<(String, Variant)>) -> Option<State> {
        let mut list = Vec::new();
        for (name, value) in values {
            let mut writer = Writer::default();
            list.extend(writer.write(&value, 0).map(|json| [name.as_str().into(), json]).into_iter().flatten());
            for what in writer.omissions {
                let holder = if name == HOOK { "_on_remember" } else { &name };
                self.warn(&format!("{holder} holds {what}, which is left out. Remember plain values, or resources that have a file of their own."));
            }
        }
        let state = (!list.is_empty()).then(|| serde_json::value::to_raw_value(&list).ok())??;
        // With room for another program's indentation.
        let fits = state.get().len() <= LONGEST_STATE / 4;
        (!fits).then(|| self.warn("an instance's state is larger than 256 KiB, and is left out. Remember less."));
        fits.then_some(state)
    }

    fn warn(&self, problem: &str) {
        messages::warn(format!(
            "{}: {problem}",
            self.node.get().map_or("SpawnBudgetMemory".into(), |node| messages::describe(&node))
        ));
    }
}

/// A state on its way into an instance. It sets only what the memory lists now.
pub struct Recollection {
    remembering: Rc<Remembering>,
    values: Vec<Value>,
}

impl Recollection {
    pub fn new(remembering: Rc<Remembering>, state: Option<&State>) -> Self {
        let values =
            state.filter(|it| it.get().len() <= LONGEST_STATE).and_then(|it| serde_json::from_str(it.get()).ok());
        Self { remembering, values: values.unwrap_or_default() }
    }

    fn value_of(&self, name: &str) -> Option<Variant> {
        read(&self.values.chunks_exact(2).find(|pair| pair[0] == name)?[1])
    }
}

impl Carried for Recollection {
    fn names(&self) -> Vec<StringName> {
        self.remembering.properties.iter().map(StringName::from).collect()
    }

    fn set_on(&self, root: &Gd<Node>) {
        for listed in &self.remembering.properties {
            if let Some((value, (mut node, path))) =
                self.value_of(listed).and_then(|it| Some((it, find_property(root, listed)?)))
            {
                let is_collection = matches!(value.get_type(), VariantType::ARRAY | VariantType::DICTIONARY);
                let value = if is_collection { typed_like(&node.get_indexed(&path), &value) } else { value };
                node.is_instance_valid().then(|| node.set_indexed(&path, &value));
            }
        }
    }

    fn finish(&self, root: &Gd<Node>) {
        self.set_on(root);
        if let Some(state) = self.value_of(HOOK).filter(|it| it.get_type() == VariantType::DICTIONARY)
            && let Some(mut root) = root.valid().filter(|root| root.has_method(name!(c"_on_recall")))
            && root.try_call(name!(c"_on_recall"), &[state]).is_err()
        {
            self.remembering.warn(
                "_on_recall has the wrong parameters and is not called. Declare it as _on_recall(state: Dictionary).",
            );
        }
    }
}
