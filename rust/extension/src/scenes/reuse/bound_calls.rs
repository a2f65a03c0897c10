//! Calls such as `timeout.connect(SpawnBudget.release_or_free.bind(self))`. One touches no node of the instance, so it
//! would outlast the life and end the next.
//!
//! It does no harm while the instance is parked. Godot can only list all that is connected to the autoload, so where
//! that is much, one listing serves many instances.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::StateCell;
use crate::scenes::findings::Connection;
use crate::scenes::instance::{Instance, State};
use crate::scenes::pool::Pool;

/// A listing of this many connections is made for even one instance.
const FEW: usize = 32;
/// Beyond that, each waiting instance earns so many.
const CONNECTIONS_PER_INSTANCE: usize = 4;
/// And so does each second, since the list may have shrunk.
const CONNECTIONS_PER_SECOND: f64 = 1000.0;

#[derive(Default)]
pub(super) struct BoundCalls {
    waiting: StateCell<Vec<Weak<Instance>>>,
    last_count: Cell<usize>,
    /// In game time.
    listed_at: Cell<f64>,
}

impl Pool {
    pub(super) fn await_listing(&self, instance: &Rc<Instance>) {
        instance.awaits_listing.set(true);
        let mut waiting = self.reuse.bound_calls.waiting.borrow_mut();
        if waiting.len() == waiting.capacity() {
            waiting.retain(|other| other.strong_count() > 0);
        }
        waiting.push(Rc::downgrade(instance));
    }

    /// For when many instances have gone, and their connections with them.
    pub(in crate::scenes) fn forget_count_of_bound_calls(&self) {
        self.reuse.bound_calls.last_count.set(0);
    }

    /// False where too few wait for it. Under `RESET_NONE` only timers are cut: `_ready` will not connect the others
    /// again.
    pub(super) fn cut_bound_calls_if_worthwhile(&self) -> bool {
        let BoundCalls { waiting, last_count, listed_at } = &self.reuse.bound_calls;
        let for_the_time = ((self.now.get() - listed_at.get()) * CONNECTIONS_PER_SECOND) as usize;
        if last_count.get().saturating_sub(for_the_time) > FEW + waiting.borrow().len() * CONNECTIONS_PER_INSTANCE {
            return false;
        }
        listed_at.set(self.now.get());
        let batch: Vec<_> = waiting.take().iter().filter_map(Weak::upgrade).collect();
        for instance in &batch {
            instance.awaits_listing.set(false);
        }
        let connections = self.server.map(Connection::to_object).unwrap_or_default();
        last_count.set(connections.len());
        let mut by_node = None;
        for connection in connections {
            let Some(subject) = connection.first_bound_object() else { continue };
            let Some(instance) = by_node.get_or_insert_with(|| parked_by_node(&batch)).get(&subject) else { continue };
            let is_from_a_timer = || connection.emitter().is_some_and(|emitter| emitter.is_class("SceneTreeTimer"));
            if instance.is_stripped() || is_from_a_timer() {
                connection.cut();
            }
        }
        true
    }
}

fn parked_by_node(batch: &[Rc<Instance>]) -> FxHashMap<InstanceId, &Instance> {
    let mut by_node = FxHashMap::default();
    for instance in batch.iter().filter(|instance| instance.state.get() != State::InUse) {
        for index in 0..instance.template.parts.len() {
            by_node.insert(instance.node_id(index), &**instance);
        }
    }
    by_node
}
