//! Reading what a scene file would hold of a node: its stored properties and its persistent connections.

use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::engine::{direct, name, names_in};

pub(super) struct StoredProperty {
    pub name: StringName,
    pub kind: VariantType,
}

/// One entry of `get_signal_connection_list` or `get_incoming_connections`.
pub(super) struct StoredConnection {
    pub signal: Signal,
    listener: Callable,
    flags: u64,
}

/// A connection of a streamed child, to be made again for each of its instances.
pub(super) struct Connection {
    pub signal: StringName,
    pub listener: Callable,
    pub flags: u64,
}

pub(super) fn is_a_placeholder(node: &Gd<Node>) -> bool {
    direct::class_name(node) == *name!(c"InstancePlaceholder")
}

/// Whether the node is the root, or below it.
pub(super) fn is_within(root: &Gd<Node>, node: &Gd<Node>) -> bool {
    node == root || root.is_ancestor_of(node)
}

/// Those of a property list that a scene file holds.
pub(super) fn stored_properties(list: &Array<VarDictionary>) -> Vec<StoredProperty> {
    let read = |entry: VarDictionary| {
        let usage = entry.get("usage")?.try_to::<i64>().ok()? as u64;
        if usage & PropertyUsageFlags::STORAGE.ord() == 0 {
            return None;
        }
        let name = entry.get("name")?.try_to_relaxed().ok()?;
        let kind = VariantType::from_ord(entry.get("type")?.try_to().ok()?);
        Some(StoredProperty { name, kind })
    };
    list.iter_shared().filter_map(read).collect()
}

/// Those of a list of connections that a scene file holds.
pub(super) fn stored_connections(list: &Array<VarDictionary>) -> impl Iterator<Item = StoredConnection> {
    let read = |entry: VarDictionary| {
        Some(StoredConnection {
            signal: entry.get("signal")?.try_to().ok()?,
            listener: entry.get("callable")?.try_to().ok()?,
            flags: entry.get("flags")?.try_to::<i64>().ok()? as u64,
        })
    };
    list.iter_shared().filter_map(read).filter(|connection| connection.flags & ConnectFlags::PERSIST.ord() != 0)
}

/// The child's stored connections to nodes outside it.
pub(super) fn outgoing_connections(child: &Gd<Node>) -> Vec<Connection> {
    outgoing_connections_of(child, &names_in(&child.get_signal_list()))
}

/// The same, for these signals only.
pub(super) fn outgoing_connections_of(child: &Gd<Node>, signals: &[StringName]) -> Vec<Connection> {
    let mut outgoing = Vec::new();
    for name in signals {
        if !child.has_signal(name) || !child.has_connections(name) {
            continue;
        }
        for StoredConnection { signal, listener, flags } in stored_connections(&child.get_signal_connection_list(name))
        {
            let listening_node = listener.object().and_then(|object| object.try_cast().ok());
            if listening_node.is_some_and(|node| !is_within(child, &node)) {
                outgoing.push(Connection { signal: signal.name(), listener, flags });
            }
        }
    }
    outgoing
}
