//! Values as the designer saved them, kept once for all instances of a scene.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::values::{copy_of, emptied, is_packed_array};
use crate::engine::object_from;

/// Arrays and dictionaries are followed this deep, which also ends a cycle.
const DEEPEST: usize = 16;

#[derive(Debug)]
pub enum Authored {
    /// The same for every instance.
    Shared(Variant),
    /// An array or dictionary, of which each life gets a copy.
    Copied(Variant),
    /// One of the instance's own nodes, by its index.
    Node(usize),
    /// One of the instance's own local-to-scene resources, by its index.
    Resource(usize),
    /// A collection that holds some of the instance's own objects; `empty` carries its element types.
    Array {
        empty: Variant,
        items: Vec<Authored>,
    },
    Dictionary {
        empty: Variant,
        entries: Vec<(Authored, Authored)>,
    },
}

/// The objects that belong to one instance.
pub trait InstanceObjects {
    fn node_value(&self, index: usize) -> Variant;
    fn resource_value(&self, index: usize) -> Variant;
}

/// Numbers the objects of the instance that a template is read from.
#[derive(Default)]
pub(super) struct Numbering {
    pub parts: FxHashMap<InstanceId, usize>,
    pub resources: Vec<Gd<Resource>>,
}

impl Numbering {
    pub fn capture(&mut self, value: &Variant) -> Authored {
        self.capture_at(value, 0)
    }

    fn capture_at(&mut self, value: &Variant, depth: usize) -> Authored {
        match value.get_type() {
            VariantType::OBJECT => self.capture_object(value),
            VariantType::ARRAY if depth < DEEPEST => {
                let items: Vec<_> = items_of(value).iter().map(|item| self.capture_at(item, depth + 1)).collect();
                if items.iter().any(Authored::is_per_instance) {
                    Authored::Array { empty: emptied(value), items }
                } else {
                    Authored::Copied(copy_of(value))
                }
            }
            VariantType::DICTIONARY if depth < DEEPEST => {
                let mut capture = |item: &Variant| self.capture_at(item, depth + 1);
                let entries: Vec<_> =
                    entries_of(value).iter().map(|(key, item)| (capture(key), capture(item))).collect();
                if entries.iter().any(|(key, item)| key.is_per_instance() || item.is_per_instance()) {
                    Authored::Dictionary { empty: emptied(value), entries }
                } else {
                    Authored::Copied(copy_of(value))
                }
            }
            kind if is_packed_array(kind) => Authored::Copied(copy_of(value)),
            _ => Authored::Shared(value.clone()),
        }
    }

    fn capture_object(&mut self, value: &Variant) -> Authored {
        if let Some(&index) = value.object_id_unchecked().and_then(|id| self.parts.get(&id)) {
            return Authored::Node(index);
        }
        let Some(local) = object_from::<Resource>(value).filter(|resource| resource.is_local_to_scene()) else {
            return Authored::Shared(value.clone());
        };
        if let Some(index) = self.resources.iter().position(|known| *known == local) {
            return Authored::Resource(index);
        }
        self.resources.push(local);
        Authored::Resource(self.resources.len() - 1)
    }
}

impl Authored {
    /// Whether it is, or holds, one of the instance's own objects.
    pub fn is_per_instance(&self) -> bool {
        self.shared_value().is_none()
    }

    /// The value, where it is equal for every instance.
    pub(super) fn shared_value(&self) -> Option<&Variant> {
        match self {
            Self::Shared(value) | Self::Copied(value) => Some(value),
            _ => None,
        }
    }

    /// The value for one instance to keep and change.
    pub fn value_for(&self, instance: &impl InstanceObjects) -> Variant {
        match self {
            Self::Shared(value) => value.clone(),
            Self::Copied(value) => copy_of(value),
            Self::Node(index) => instance.node_value(*index),
            Self::Resource(index) => instance.resource_value(*index),
            Self::Array { empty, items } => {
                let array = copy_of(empty);
                for item in items {
                    array.call("append", &[item.value_for(instance)]);
                }
                array
            }
            Self::Dictionary { empty, entries } => {
                let dictionary = copy_of(empty);
                for (key, item) in entries {
                    dictionary.call("set", &[key.value_for(instance), item.value_for(instance)]);
                }
                dictionary
            }
        }
    }

    pub(super) fn matches(&self, value: &Variant, instance: &impl InstanceObjects) -> bool {
        self.shared_value().map_or_else(|| self.value_for(instance) == *value, |authored| authored == value)
    }

    /// Picks a new instance's own resources out of its value for the same property.
    pub(super) fn find_resources(&self, value: &Variant, found: &mut [Option<Gd<Resource>>]) {
        match self {
            Self::Resource(index) => found[*index] = object_from(value),
            Self::Array { items, .. } => {
                for (item, own_item) in items.iter().zip(items_of(value)) {
                    item.find_resources(&own_item, found);
                }
            }
            Self::Dictionary { entries, .. } => {
                for ((key, item), (own_key, own_item)) in entries.iter().zip(entries_of(value)) {
                    key.find_resources(&own_key, found);
                    item.find_resources(&own_item, found);
                }
            }
            Self::Shared(_) | Self::Copied(_) | Self::Node(_) => {}
        }
    }
}

fn items_of(value: &Variant) -> Vec<Variant> {
    value.try_to::<AnyArray>().map(|array| array.iter_shared().collect()).unwrap_or_default()
}

fn entries_of(value: &Variant) -> Vec<(Variant, Variant)> {
    value.try_to::<AnyDictionary>().map(|dictionary| dictionary.iter_shared().collect()).unwrap_or_default()
}
