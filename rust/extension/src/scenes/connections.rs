//! Cutting and making signal connections. The saved ones and the engine's own stay, and those of a life end with it.

use std::cell::Cell;

use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::findings::{Connection, NodeTemplate, SavedConnection};
use super::instance::Instance;
use crate::engine::{Valid, direct};

impl Connection {
    pub(super) fn cut(&self) {
        let signal = self.signal.name();
        // One that is reference counted takes as many cuts as it was made. An earlier cut may have freed the emitter.
        while let Some(mut emitter) = self.emitter()
            && emitter.is_connected(&signal, &self.callable)
        {
            emitter.disconnect(&signal, &self.callable);
            if !self.has(ConnectFlags::REFERENCE_COUNTED) {
                break;
            }
        }
    }

    pub(super) fn remake(&self) {
        if let Some(emitter) = self.emitter()
            && self.callable.is_valid()
        {
            connect_once(emitter, &self.signal.name(), &self.callable, self.flags);
        }
    }
}

impl SavedConnection {
    /// Call it with the scripts in place: a script's signal cannot be connected without it.
    pub(super) fn ensure(&self, emitter: &Gd<Node>, instance: &Instance) {
        let Some(emitter) = emitter.valid() else { return };
        let Some(target) = instance.node(self.target) else { return };
        let mut callable = target.callable(&self.method);
        if !self.bound.is_empty() {
            callable = callable.bindv(&self.bound);
        }
        if self.unbound > 0 {
            callable = callable.unbind(self.unbound);
        }
        connect_once(emitter.upcast(), &self.signal, &callable, self.flags);
    }
}

/// Cuts, in both directions, what the game connected during the life. A script's signals need it still in place.
/// `part` is `None` for a resource.
pub fn cut_runtime_connections<'a>(
    object: &Gd<impl Inherits<Object>>,
    part: Option<&NodeTemplate>,
    signals: impl Iterator<Item = &'a StringName>,
    instance: &Instance,
) {
    let id = object.instance_id_unchecked();
    let is_of_the_life =
        |connection: &Connection| !is_saved_in_the_scene(connection, instance) && connection.is_the_games();
    // Before the analysis, a connection may be taken for a saved one that is not.
    let remembered = part.filter(|part| instance.authored(part).is_some());
    let harmless = remembered.map(|part| &instance.harmless_connections[part.index]);
    let mut connections = Connection::to_object_where(id, harmless.unwrap_or(&Cell::new(0)), is_of_the_life);
    for signal in direct::connected(id, signals) {
        connections.extend(Connection::from_signal(object, signal).into_iter().filter(is_of_the_life));
    }
    for connection in connections {
        connection.cut();
    }
}

/// Emits one of the tree's signals for a node that has not really entered or left it. The listeners that must not be
/// told so, most of the engine's own, are disconnected meanwhile.
pub fn emit_to(node: &Gd<Node>, signal: &StringName, hears: impl Fn(&Connection) -> bool) {
    let (listeners, others): (Vec<_>, Vec<_>) = Connection::from_signal(node, signal).into_iter().partition(hears);
    if listeners.is_empty() {
        return;
    }
    for other in &others {
        other.cut();
    }
    node.clone().emit_signal(signal, &[]);
    for other in &others {
        other.remake();
    }
}

fn is_saved_in_the_scene(connection: &Connection, instance: &Instance) -> bool {
    if !connection.has(ConnectFlags::PERSIST) {
        return false;
    }
    let emitter = connection.signal.object_id();
    let target = connection.callable.object_id();
    let signal = connection.signal.name();
    let Some(authored) = instance.template.authored.get() else {
        // Only the analysis tells which they are. `Pool::restore` checks again after it.
        return [emitter, target].iter().all(|end| end.is_some_and(|end| instance.owns(end)));
    };
    let is_it = |saved: &SavedConnection| saved.signal == signal && Some(instance.node_id(saved.target)) == target;
    let mut parts = authored.parts.iter().enumerate();
    parts.any(|(index, part)| Some(instance.node_id(index)) == emitter && part.connections.iter().any(is_it))
}

fn connect_once(mut emitter: Gd<Object>, signal: &StringName, callable: &Callable, flags: u32) {
    if emitter.has_signal(signal) && !emitter.is_connected(signal, callable) {
        emitter.connect_flags(signal, callable, ConnectFlags::from_ord(flags.into()));
    }
}
