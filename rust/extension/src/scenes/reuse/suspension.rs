//! `RESET_NONE`: parking an instance so that it comes back as it left.

use std::cell::Cell;

use godot::prelude::*;

use super::added::AddedNode;
use crate::engine::internals::groups::leave_groups;
use crate::engine::{Valid, direct};
use crate::scenes::callbacks::announce_exit;
use crate::scenes::findings::Connection;
use crate::scenes::handlers::{ReplacedValue, Waking};
use crate::scenes::instance::Instance;
use crate::scenes::pool::Pool;
use crate::scenes::spawn_properties::SpawnProperties;

/// All that parking changed in an instance that gets no reset.
#[derive(Default)]
pub struct Suspension {
    replaced: Vec<ReplacedValue>,
    groups: Vec<(Gd<Node>, StringName)>,
    /// Those from outside the instance to its scripts.
    connections: Vec<Connection>,
    added: Vec<AddedNode>,
    /// The root's values that the spawn's `properties` replaced, to be put back when the life ends.
    overwritten: Vec<(StringName, Variant)>,
}

impl Instance {
    /// The root's property gets this value back when the life ends.
    pub(in crate::scenes) fn note_overwritten(&self, property: &StringName, value: Variant) {
        self.suspension.borrow_mut().get_or_insert_default().overwritten.push((property.clone(), value));
    }
}

impl Pool {
    /// Makes the instance inert and leaves everything else as it is. False if an added node cannot be made inert.
    pub(super) fn suspend(&self, instance: &Instance) -> bool {
        let mut suspension = instance.suspension.take().unwrap_or_default();
        let Suspension { replaced, groups, connections, added, overwritten } = &mut *suspension;
        for (property, value) in overwritten.drain(..) {
            if let Some(mut root) = instance.root() {
                root.set(&property, &value);
            }
        }
        *added = instance.added_nodes(&self.classes);
        let is_never_inert =
            |added: &AddedNode| added.handlers.obstacle(&added.node).is_some_and(|it| it.even_without_reset);
        if added.iter().any(is_never_inert) {
            return false;
        }
        for (_, node) in instance.with_added(added) {
            announce_exit(&node, false);
        }
        for (handlers, node) in instance.with_added(added).rev() {
            handlers.set_parked_values(&node, Some(replaced));
        }
        for (handlers, node) in instance.with_added(added) {
            direct::object::set_block_signals(&node, true);
            leave_groups(&node, |group| groups.push((node.clone(), group)));
            if !direct::object::get_script(&node).is_nil() {
                connections.extend(connections_from_outside(&node, instance));
            }
            handlers.parked(&node);
        }
        for connection in connections {
            connection.cut();
        }
        instance.suspension.replace(Some(suspension));
        true
    }

    pub(super) fn resume(&self, instance: &Instance, properties: &SpawnProperties) {
        let mut suspension = instance.suspension.take().unwrap_or_default();
        self.reappear(instance, &suspension.added, &mut suspension.replaced, Waking::Resumed);
        for (_, node) in instance.with_added(&suspension.added) {
            direct::object::set_block_signals(&node, false);
        }
        for (node, group) in suspension.groups.drain(..) {
            if let Some(mut node) = node.valid() {
                node.add_to_group(&group);
            }
        }
        for connection in suspension.connections.drain(..) {
            connection.remake();
        }
        suspension.added.clear();
        instance.suspension.replace(Some(suspension));
        properties.apply(instance, |_| true);
    }
}

/// The game's connections to the node from emitters that are not the instance's own.
fn connections_from_outside(node: &Gd<Node>, instance: &Instance) -> Vec<Connection> {
    let id = node.instance_id_unchecked();
    let is_from_outside = |connection: &Connection| connection.signal.object_id().is_none_or(|id| !instance.owns(id));
    let harmless = instance.index_of(id).map(|index| &instance.harmless_connections[index]);
    Connection::to_object_where(id, harmless.unwrap_or(&Cell::new(0)), |it| is_from_outside(it) && it.is_the_games())
}
