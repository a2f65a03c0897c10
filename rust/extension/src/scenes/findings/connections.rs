//! Reading signal connections: those that an object has, and those that were saved in its scene.

use std::cell::Cell;

use godot::builtin::AnyArray;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::authored::Numbering;
use super::template::NodeTemplate;
use crate::engine::direct;
use crate::engine::internals::callables;

/// A connection as the engine lists it.
pub struct Connection {
    pub signal: Signal,
    pub callable: Callable,
    pub flags: u32,
}

impl Connection {
    pub fn from_signal(object: &Gd<impl Inherits<Object>>, signal: &StringName) -> Vec<Self> {
        if direct::object::has_connections(object, signal) {
            Self::list(&object.upcast_ref().get_signal_connection_list(signal).upcast_any_array())
        } else {
            Vec::new()
        }
    }

    pub fn to_object(object: InstanceId) -> Vec<Self> {
        Self::list(&direct::object::get_incoming_connections(&object))
    }

    /// Those to the object that `is_wanted`. `harmless` is the hash of a list that had none, which is not read again.
    pub fn to_object_where(object: InstanceId, harmless: &Cell<u32>, is_wanted: impl Fn(&Self) -> bool) -> Vec<Self> {
        let entries = direct::object::get_incoming_connections(&object);
        if entries.is_empty() {
            return Vec::new();
        }
        let hash = entries.hash_u32();
        if hash == harmless.get() {
            return Vec::new();
        }
        let mut connections = Self::list(&entries);
        connections.retain(is_wanted);
        if connections.is_empty() {
            harmless.set(hash);
        }
        connections
    }

    /// False for one that the engine made for itself.
    pub fn is_the_games(&self) -> bool {
        callables::is_the_games(&self.callable)
    }

    pub fn has(&self, flag: ConnectFlags) -> bool {
        self.flags & flag.ord() as u32 != 0
    }

    pub fn target(&self) -> Option<Gd<Object>> {
        direct::from_id(self.callable.object_id()?)
    }

    pub fn emitter(&self) -> Option<Gd<Object>> {
        direct::from_id(self.signal.object_id()?)
    }

    pub fn first_bound_object(&self) -> Option<InstanceId> {
        self.callable.get_bound_arguments().front()?.object_id_unchecked()
    }

    fn list(entries: &AnyArray) -> Vec<Self> {
        let connections = entries.iter_shared().filter_map(|entry| callables::read_connection(&entry.try_to().ok()?));
        connections.map(|(signal, callable, flags)| Self { signal, callable, flags }).collect()
    }
}

/// A connection that was saved in the scene, in a form that fits every instance.
pub struct SavedConnection {
    pub signal: StringName,
    pub method: StringName,
    /// The index of a part.
    pub target: usize,
    pub bound: VarArray,
    pub unbound: usize,
    pub flags: u32,
}

/// Those from one node of a sample instance.
pub(super) fn saved_connections(
    object: &Gd<Object>,
    part: &NodeTemplate,
    numbering: &Numbering,
) -> Vec<SavedConnection> {
    let as_saved = |connection: Connection| {
        Some(SavedConnection {
            signal: connection.signal.name(),
            target: *numbering.parts.get(&connection.callable.object_id()?)?,
            method: connection.callable.method_name()?,
            bound: connection.callable.get_bound_arguments(),
            unbound: callables::unbound_count(&connection.callable),
            flags: connection.flags,
        })
    };
    let signals = part.class.signals().iter().chain(part.script.as_ref().map_or(&[][..], |script| script.signals()));
    let connections = signals.flat_map(|signal| Connection::from_signal(object, signal));
    connections.filter(|connection| connection.has(ConnectFlags::PERSIST)).filter_map(as_saved).collect()
}
