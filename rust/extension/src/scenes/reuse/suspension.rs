//! `RESET_NONE`: parking an instance so that it comes back as it left.

use std::rc::Rc;

use godot::prelude::*;

use crate::engine::internals::groups::leave_groups;
use crate::engine::{Valid, direct};
use crate::scenes::Pool;
use crate::scenes::callbacks::announce_exit;
use crate::scenes::connections::Connection;
use crate::scenes::handlers::{HandlerSet, ReplacedValue, Waking};
use crate::scenes::instance::Instance;
use crate::scenes::spawn_properties::SpawnProperties;

/// All that parking changed in an instance that gets no reset.
#[derive(Default)]
pub struct Suspension {
    pub held: Vec<ReplacedValue>,
    pub groups: Vec<(Gd<Node>, StringName)>,
    pub connections: Vec<Connection>,
    /// Nodes added during its lives.
    pub added: Vec<(Gd<Node>, Rc<HandlerSet>)>,
    /// What the spawn's `properties` replaced, to be put back when the life ends.
    pub overwritten: Vec<(StringName, Variant)>,
}

impl Pool {
    /// Makes the instance inert and leaves everything else as it is.
    pub fn suspend(&self, instance: &Instance) -> bool {
        let mut suspension = instance.suspension.take().unwrap_or_default();
        for (property, value) in suspension.overwritten.drain(..) {
            instance.root().inspect(|root| root.clone().set(&property, &value));
        }
        suspension.added = instance.added(&self.classes);
        if suspension
            .added
            .iter()
            .any(|(node, handlers)| handlers.obstacle(node).is_some_and(|it| it.even_without_reset))
        {
            return false;
        }
        let Suspension { held, groups, connections, added, .. } = &mut *suspension;
        instance.with_added(added).for_each(|(_, node)| announce_exit(&node, false));
        instance.with_added(added).rev().for_each(|(handlers, node)| handlers.hold(&node, Some(held)));
        for (handlers, node) in instance.with_added(added) {
            direct::object::set_block_signals(&node, true);
            leave_groups(&node, |group| groups.push((node.clone(), group)));
            if !direct::object::get_script(&node).is_nil() {
                let is_from_outside =
                    |connection: &Connection| connection.signal.object_id().is_none_or(|id| !instance.owns(id));
                connections.extend(
                    Connection::to_object(&node).into_iter().filter(is_from_outside).filter(Connection::is_the_games),
                );
            }
            handlers.parked(&node);
        }
        connections.iter().for_each(Connection::cut);
        instance.suspension.replace(Some(suspension));
        true
    }

    pub fn resume(&self, instance: &Instance, properties: &SpawnProperties) {
        let mut suspension = instance.suspension.take().unwrap_or_default();
        self.reappear(instance, &suspension.added, &mut suspension.held, Waking::Resumed);
        instance.with_added(&suspension.added).for_each(|(_, node)| direct::object::set_block_signals(&node, false));
        for (node, group) in suspension.groups.drain(..) {
            node.valid().inspect(|node| node.clone().add_to_group(&group));
        }
        suspension.connections.drain(..).for_each(|connection| connection.remake());
        suspension.added.clear();
        instance.suspension.replace(Some(suspension));
        properties.apply(instance, |_| true);
    }
}
