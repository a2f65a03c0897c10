//! Finding and setting a property by the name that a memory lists.

use godot::builtin::VariantOperator;
use godot::prelude::*;

use crate::engine::Valid;
use crate::scenes::typed_like;

/// The node that has it, and its path there. "Inventory:items" is a child's, and "position:x" the root's.
pub(super) fn find_property(root: &Gd<Node>, listed: &str) -> Option<(Gd<Node>, NodePath)> {
    let root = root.valid()?;
    let of_a_child = listed.split_once(':').and_then(|(path, property)| Some((root.get_node_or_null(path)?, property)));
    let (node, property) = of_a_child.unwrap_or((root, listed));
    let first_name = property.split(':').next()?.to_variant();
    // Metadata may be added at any time.
    let has_it =
        property.starts_with("metadata/") || first_name.evaluate(&node.to_variant(), VariantOperator::IN)?.booleanize();
    has_it.then(|| (node, NodePath::from(&format!(":{property}"))))
}

pub(super) fn set_property(root: &Gd<Node>, listed: &str, value: &Variant) {
    let Some((holder, path)) = find_property(root, listed) else { return };
    let is_collection = matches!(value.get_type(), VariantType::ARRAY | VariantType::DICTIONARY);
    let value = if is_collection { typed_like(&holder.get_indexed(&path), value) } else { value.clone() };
    if let Some(mut holder) = holder.valid() {
        holder.set_indexed(&path, &value);
    }
}
