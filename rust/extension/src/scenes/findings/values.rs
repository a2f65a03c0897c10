//! Copying and typing a value as `instantiate()` does with one from a scene file.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;

use crate::engine::Valid;

/// A copy that shares no array or dictionary with the original. Objects are not copied.
pub fn copy_of(value: &Variant) -> Variant {
    match value.get_type() {
        VariantType::ARRAY | VariantType::DICTIONARY => value.call("duplicate", &[true.to_variant()]),
        kind if is_packed_array(kind) => value.call("duplicate", &[]),
        _ => value.clone(),
    }
}

/// An empty collection with the same element types.
pub fn emptied(collection: &Variant) -> Variant {
    let empty = collection.call("duplicate", &[]);
    empty.call("clear", &[]);
    empty
}

/// A typed variable silently turns down an untyped collection, and a literal in `properties` is always untyped.
pub fn typed_like(current: &Variant, value: &Variant) -> Variant {
    if current.get_type() != value.get_type()
        || !current.call("is_typed", &[]).booleanize()
        || current.call("is_same_typed", std::slice::from_ref(value)).booleanize()
    {
        return value.clone();
    }
    let typed = emptied(current);
    typed.call("assign", std::slice::from_ref(value));
    typed
}

/// Sets a value as a scene file holds it: a collection is copied, and a path stands for a node where the property
/// takes one.
pub fn set_as_authored(
    root: &Gd<Node>,
    name: &StringName,
    value: &Variant,
    find: impl Fn(&NodePath) -> Option<Gd<Node>>,
) {
    let Some(current) = root.valid().map(|root| root.get(name)) else { return };
    let resolved = |item: Variant| item.try_to::<NodePath>().map_or(item, |path| find(&path).to_variant());
    let value = match (current.get_type(), value.get_type()) {
        (VariantType::NIL | VariantType::OBJECT, VariantType::NODE_PATH) if !name.contains("/") => {
            resolved(value.clone())
        }
        (VariantType::ARRAY, VariantType::ARRAY) if is_array_of_objects(&current) => {
            let nodes: VarArray = value.to::<AnyArray>().iter_shared().map(resolved).collect();
            typed_like(&current, &nodes.to_variant())
        }
        (VariantType::DICTIONARY, VariantType::DICTIONARY) => {
            let holds_objects = |getter| current.call(getter, &[]) == VariantType::OBJECT.ord().to_variant();
            let [in_keys, in_values] = ["get_typed_key_builtin", "get_typed_value_builtin"].map(holds_objects);
            let mut entries = VarDictionary::new();
            for (key, item) in copy_of(value).to::<AnyDictionary>().iter_shared() {
                entries.set(&if in_keys { resolved(key) } else { key }, &if in_values { resolved(item) } else { item });
            }
            typed_like(&current, &entries.to_variant())
        }
        (_, VariantType::ARRAY | VariantType::DICTIONARY) => typed_like(&current, &copy_of(value)),
        _ => value.clone(),
    };
    if let Some(mut root) = root.valid() {
        root.set(name, &value);
    }
}

/// Whether it is typed so, as `Array[Node]` is.
pub fn is_array_of_objects(value: &Variant) -> bool {
    value.get_type() == VariantType::ARRAY
        && value.call("get_typed_builtin", &[]) == VariantType::OBJECT.ord().to_variant()
}

/// Whether a value of this type is shared and not copied: an object, a callable, a signal or a collection.
pub(super) fn is_reference(kind: VariantType) -> bool {
    kind.ord() >= VariantType::OBJECT.ord()
}

pub(super) fn is_packed_array(kind: VariantType) -> bool {
    kind.ord() >= VariantType::PACKED_BYTE_ARRAY.ord()
}
