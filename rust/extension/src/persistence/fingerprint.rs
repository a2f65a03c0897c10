//! A number that changes when a value does, also inside its arrays and its objects, and is the same in every run.

use std::hash::{Hash, Hasher};

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{FileAccess, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::{FxHashSet, FxHasher};
use spawn_budget_core::saves::DEEPEST_VALUE;

use super::values::{MOST_ITEMS, has_a_file_of_its_own};
use crate::engine::{Valid, object_from};
use crate::scenes::Property;

#[derive(Default)]
pub struct Fingerprint {
    hasher: FxHasher,
    /// It looks into the resources that have a script, wherever they are from, and into no others.
    is_of_authored_values: bool,
    visited: FxHashSet<InstanceId>,
    items: usize,
    /// The resources that it has met which are part of another file.
    pub built_ins: Vec<Gd<Resource>>,
}

impl Fingerprint {
    /// Runs user code: the getters of objects.
    pub fn of(value: &Variant) -> Self {
        let mut fingerprint = Self::default();
        fingerprint.add(value, 0);
        fingerprint
    }

    /// For what a designer has set, which a patch may change.
    pub fn for_authored_values() -> Self {
        Self { is_of_authored_values: true, ..Self::default() }
    }

    pub fn number(&self) -> u64 {
        self.hasher.finish()
    }

    /// Its text, with that of the scripts that it extends.
    pub fn add_script(&mut self, script: &Gd<Script>) {
        for script in std::iter::successors(Some(script.clone()), |script| script.get_base_script()) {
            let source = script.get_source_code();
            let compiled = format!("{}c", script.get_path());
            let has_only_tokens = source.is_empty() && FileAccess::file_exists(&compiled);
            let text = if has_only_tokens { FileAccess::get_md5(&compiled) } else { source };
            text.to_variant().hash_u32().hash(&mut self.hasher);
        }
    }

    pub fn add_number(&mut self, number: u64) {
        number.hash(&mut self.hasher);
    }

    pub fn add(&mut self, value: &Variant, depth: usize) {
        self.items += 1;
        if depth > DEEPEST_VALUE || self.items > MOST_ITEMS {
            return;
        }
        value.get_type().ord().hash(&mut self.hasher);
        if let Ok(items) = value.try_to::<AnyArray>() {
            items.len().hash(&mut self.hasher);
            for item in items.duplicate_shallow().iter_shared() {
                self.add(&item, depth + 1);
            }
        } else if let Ok(pairs) = value.try_to::<AnyDictionary>() {
            pairs.len().hash(&mut self.hasher);
            for (key, item) in pairs.duplicate_shallow().iter_shared() {
                self.add(&key, depth + 1);
                self.add(&item, depth + 1);
            }
        } else if value.get_type() != VariantType::OBJECT {
            value.hash_u32().hash(&mut self.hasher);
        } else if let Some(object) = object_from::<Object>(value) {
            self.add_object(object, depth);
        }
    }

    fn add_object(&mut self, object: Gd<Object>, depth: usize) {
        let resource = object.clone().try_cast::<Resource>().ok();
        let path = resource.as_ref().map(|resource| resource.get_path().to_string()).unwrap_or_default();
        path.hash(&mut self.hasher);
        if let Ok(node) = object.clone().try_cast::<Node>() {
            // Godot makes up another name for an instance's root in each run.
            if !self.is_of_authored_values {
                node.get_name().to_string().hash(&mut self.hasher);
            }
            return;
        }
        let is_closed =
            if self.is_of_authored_values { object.get_script().is_none() } else { has_a_file_of_its_own(&path) };
        if is_closed || object.is_class("Script") || !self.visited.insert(object.instance_id()) {
            return;
        }
        if !path.is_empty() {
            self.built_ins.extend(resource);
        }
        for property in Property::list(&object.get_property_list()) {
            if (property.has(PropertyUsageFlags::STORAGE) || property.has(PropertyUsageFlags::SCRIPT_VARIABLE))
                && let Some(object) = object.valid()
            {
                self.add(&object.get(&property.name), depth + 1);
            }
        }
    }
}
