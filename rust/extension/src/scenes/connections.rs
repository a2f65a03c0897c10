//! Signal connections: the authored ones stay, the engine's own stay, and those of a life end with it.

use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::findings::{NodeTemplate, Numbering};
use super::instance::Instance;
use crate::engine::internals::callables;
use crate::engine::internals::callables::{read_connection, unbound_count};
use crate::engine::{Valid, direct};

/// A connection as the engine lists it.
pub struct Connection {
    pub signal: Signal,
    pub callable: Callable,
    pub flags: u32,
}

impl Connection {
    pub fn from_signal(object: &Gd<impl Inherits<Object>>, signal: &StringName) -> Vec<Self> {
        if direct::object::has_connections(object, signal) {
            Self::list(&object.upcast_ref().get_signal_connection_list(signal))
        } else {
            Vec::new()
        }
    }

    pub fn to_object(object: &Object) -> Vec<Self> {
        Self::list(&object.get_incoming_connections())
    }

    pub fn is_the_games(&self) -> bool {
        callables::is_the_games(&self.callable)
    }

    pub fn target(&self) -> Option<Gd<Object>> {
        Gd::try_from_instance_id(self.callable.object_id()?).ok()
    }

    pub fn emitter(&self) -> Option<Gd<Object>> {
        Gd::try_from_instance_id(self.signal.object_id()?).ok()
    }

    pub fn first_bound_object(&self) -> Option<InstanceId> {
        self.callable.get_bound_arguments().front()?.object_id_unchecked()
    }

    pub fn cut(&self) {
        // One that is counted takes as many cuts as it was made. Cutting one may also have freed the other's end.
        let signal = self.signal.name();
        let counted = self.flags & ConnectFlags::REFERENCE_COUNTED.ord() as u32 != 0;
        while let Some(mut emitter) = self.emitter().filter(|emitter| emitter.is_connected(&signal, &self.callable)) {
            emitter.disconnect(&signal, &self.callable);
            if !counted {
                break;
            }
        }
    }

    pub fn remake(&self) {
        if let Some(emitter) = self.emitter().filter(|_| self.callable.is_valid()) {
            connect_once(emitter, &self.signal.name(), &self.callable, self.flags);
        }
    }

    pub fn is_one_shot(&self) -> bool {
        self.flags & ConnectFlags::ONE_SHOT.ord() as u32 != 0
    }

    fn is_persistent(&self) -> bool {
        self.flags & ConnectFlags::PERSIST.ord() as u32 != 0
    }

    fn list(entries: &Array<VarDictionary>) -> Vec<Self> {
        let read = |entry| read_connection(&entry).map(|(signal, callable, flags)| Self { signal, callable, flags });
        entries.iter_shared().filter_map(read).collect()
    }
}

/// A connection that was saved in the scene.
pub struct Link {
    pub signal: StringName,
    pub method: StringName,
    target: usize,
    bound: VarArray,
    unbound: usize,
    flags: u32,
}

impl Link {
    /// Runs with the scripts in place: a script's signal cannot be connected without it.
    pub fn ensure(&self, emitter: &Gd<Node>, instance: &Instance) {
        let Some((emitter, target)) = emitter.valid().zip(instance.node(self.target)) else { return };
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

pub fn authored_links(object: &Gd<Object>, part: &NodeTemplate, numbering: &Numbering) -> Vec<Link> {
    let as_link = |connection: Connection| {
        Some(Link {
            signal: connection.signal.name(),
            target: *numbering.parts.get(&connection.callable.object_id()?)?,
            method: connection.callable.method_name()?,
            bound: connection.callable.get_bound_arguments(),
            unbound: unbound_count(&connection.callable),
            flags: connection.flags,
        })
    };
    let signals = part.class.signals().iter().chain(part.script.iter().flat_map(|script| script.signals()));
    let connections = signals.flat_map(|signal| Connection::from_signal(object, signal));
    connections.filter(Connection::is_persistent).filter_map(as_link).collect()
}

/// Cuts, in both directions, what the game connected during the life. A script's signals need it still in place.
pub fn cut_those_of_the_life<'a>(
    object: &Gd<Object>,
    signals: impl Iterator<Item = &'a StringName>,
    instance: &Instance,
) {
    let mut connections = Connection::to_object(object);
    signals.for_each(|signal| connections.extend(Connection::from_signal(object, signal)));
    for connection in connections {
        if !is_authored(&connection, instance) && connection.is_the_games() {
            connection.cut();
        }
    }
}

/// Emits one of the tree's signals for a node that has not really entered or left it. The listeners that must not be
/// told so, most of the engine's own, are unplugged meanwhile.
pub fn emit_to(node: &Gd<Node>, signal: &StringName, hears: impl Fn(&Connection) -> bool) {
    let (listeners, others): (Vec<_>, Vec<_>) = Connection::from_signal(node, signal).into_iter().partition(hears);
    if !listeners.is_empty() {
        others.iter().for_each(Connection::cut);
        node.clone().emit_signal(signal, &[]);
        others.iter().for_each(Connection::remake);
    }
}

fn is_authored(connection: &Connection, instance: &Instance) -> bool {
    if !connection.is_persistent() {
        return false;
    }
    let (emitter, target, signal) =
        (connection.signal.object_id(), connection.callable.object_id(), connection.signal.name());
    let Some(authored) = instance.template.authored.get() else {
        // Restoring looks again, once the analysis has told which they are.
        return [emitter, target].iter().all(|end| end.is_some_and(|end| instance.owns(end)));
    };
    let parts = authored.parts.iter().enumerate();
    let mut links =
        parts.filter(|(index, _)| Some(instance.node_id(*index)) == emitter).flat_map(|(_, part)| &part.links);
    links.any(|link| link.signal == signal && Some(instance.node_id(link.target)) == target)
}

fn connect_once(mut emitter: Gd<Object>, signal: &StringName, callable: &Callable, flags: u32) {
    if emitter.has_signal(signal) && !emitter.is_connected(signal, callable) {
        emitter.connect_flags(signal, callable, ConnectFlags::from_ord(flags.into()));
    }
}
