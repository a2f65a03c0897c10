//! Seeing a script stop itself.
//!
//! `set_process(false)` leaves no trace on a node whose processing is off already. So a watched node keeps its flag on,
//! and is moved to the end of the engine's pass. A gate just before it switches the flag off, and the server, just
//! after, on again: no game code runs in between.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;

use super::classes;
use super::pass::Pass;
use crate::engine::{NodeRef, StateCell, Valid};

/// Each watched node has a priority of its own in this range, because the engine sorts ties by their place in the tree.
const PRIORITIES: i32 = 1 << 20;
const GATE_PRIORITY: i32 = i32::MAX - PRIORITIES - 1;

/// One node that runs behind the gate in one pass.
pub(super) struct Watch {
    node: Gd<Node>,
    pass: Pass,
    own_priority: i32,
    has_ended: Cell<bool>,
}

impl Watch {
    /// Gives the node its own priority back.
    pub fn end(&self) {
        if !self.has_ended.replace(true) {
            self.set_priority(self.own_priority);
        }
    }

    fn set_priority(&self, priority: i32) {
        let Some(mut node) = self.node.valid() else { return };
        match self.pass {
            Pass::Process => node.set_process_priority(priority),
            Pass::Physics => node.set_physics_process_priority(priority),
        }
    }
}

#[derive(Default)]
pub(super) struct Gate {
    watches: StateCell<Vec<Rc<Watch>>>,
    switched_off: StateCell<Vec<Rc<Watch>>>,
    /// The last priority given out, counted from the start of the range.
    issued: Cell<i32>,
    node: Cell<NodeRef<Node>>,
}

impl Gate {
    pub fn watch(&self, node: &Gd<Node>, pass: Pass) -> Rc<Watch> {
        let own_priority =
            if pass == Pass::Process { node.get_process_priority() } else { node.get_physics_process_priority() };
        let watch = Rc::new(Watch { node: node.clone(), pass, own_priority, has_ended: Cell::new(false) });
        self.issued.update(|issued| (issued + 1) % PRIORITIES);
        watch.set_priority(GATE_PRIORITY + 1 + self.issued.get());
        self.watches.borrow_mut().push(watch.clone());
        watch
    }

    /// Adds the gate's node under the server, once anything is watched.
    pub fn build_if_needed(&self, server: InstanceId) {
        if self.watches.borrow().is_empty() || self.node.get().id().is_some_and(InstanceId::lookup_validity) {
            return;
        }
        let Ok(mut server) = Gd::<Node>::try_from_instance_id(server) else { return };
        let mut gate = classes::new_gate();
        gate.set_process_mode(ProcessMode::ALWAYS);
        gate.set_process_priority(GATE_PRIORITY);
        gate.set_physics_process_priority(GATE_PRIORITY);
        self.node.set(Some(gate.clone()).into());
        server.add_child_ex(&gate).internal(InternalMode::BACK).done();
    }

    /// Switches on again what `close` has switched off.
    pub fn open(&self) {
        for watch in self.switched_off.take().into_iter().filter(|watch| watch.node.is_instance_valid()) {
            watch.pass.switch(&watch.node, true);
        }
    }

    /// Switches off the processing of the watched nodes, so that the engine passes over them.
    pub fn close(&self, pass: Pass) {
        let mut watches = self.watches.take();
        watches.retain(|watch| !watch.has_ended.get() && watch.node.is_instance_valid());
        for watch in watches.iter().filter(|watch| watch.pass == pass && pass.is_on(&watch.node)) {
            pass.switch(&watch.node, false);
            self.switched_off.borrow_mut().push(watch.clone());
        }
        self.watches.replace(watches);
    }
}
