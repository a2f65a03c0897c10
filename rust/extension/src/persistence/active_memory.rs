//! One memory whose node is in the tree: whose it is, and for how long no viewer has been there.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::saves::{Identity, Memory};

use super::node_ids::Table;
use super::{Loaded, MemorySettings, Subject};
use crate::engine::{NodeRef, StateCell};
use crate::spawner::Spawner;

/// A memory whose node is in the tree.
pub(super) struct ActiveMemory {
    pub node: NodeRef<Node>,
    pub subject: Rc<dyn Subject>,
    pub forget_after: Cell<f64>,
    pub settings: StateCell<Rc<MemorySettings>>,
    pub identity: StateCell<Identity>,
    /// Of the scene files between its level and its parent.
    pub tables: StateCell<Vec<Rc<Table>>>,
    /// See `Memory::copy`.
    pub copy: StateCell<String>,
    /// Higher for one that entered the tree later.
    pub arrival: Cell<u64>,
    away: Cell<f64>,
}

/// A key and a copy.
pub(super) type Name = (String, String);

impl ActiveMemory {
    pub fn new(node: &Gd<Node>, subject: Rc<dyn Subject>) -> Rc<Self> {
        Rc::new(Self {
            node: node.into(),
            subject,
            forget_after: Cell::default(),
            settings: StateCell::default(),
            identity: StateCell::default(),
            tables: StateCell::default(),
            copy: StateCell::default(),
            arrival: Cell::default(),
            away: Cell::default(),
        })
    }

    pub fn set_settings(&self, settings: MemorySettings) {
        let settings = Rc::new(settings);
        self.settings.replace(settings.clone());
        self.subject.set_settings(settings);
    }

    /// With `None` its parent starts afresh. Runs user code.
    pub fn restore(&self, spawner: &Spawner, memory: Option<Memory>) {
        self.away.set(memory.as_ref().map_or(0.0, |memory| memory.away));
        self.subject.clone().restore(spawner, memory.map(|memory| Loaded::of(memory, now(spawner))));
    }

    pub fn snapshot(&self, spawner: &Spawner) -> Memory {
        let mut memory = self.subject.snapshot(spawner);
        let Identity { address, alone, inside, .. } = self.identity.borrow().clone();
        memory.set_address(address);
        Memory { alone, inside, copy: self.copy.borrow().clone(), away: self.away.get(), ..memory }
    }

    pub fn name(&self) -> Name {
        (self.identity.borrow().address.key.clone(), self.copy.borrow().clone())
    }

    /// It is about to be freed or parked.
    pub fn is_leaving(&self, spawner: &Spawner) -> bool {
        self.node.id().is_none_or(|node| !spawner.lives.is_present(node))
    }

    pub fn has_work(&self) -> bool {
        self.forget_after.get() > 0.0 || self.subject.has_work() || self.settings.borrow().has_news()
    }

    /// True when that has just reached `forget_after`.
    pub fn count_time_away(&self, spawner: &Spawner, seconds: f64) -> bool {
        if self.forget_after.get() <= 0.0 {
            return false;
        }
        let before = self.away.get();
        self.away.set(if self.subject.is_attended(spawner) { 0.0 } else { before + seconds });
        before < self.forget_after.get() && self.forget_after.get() <= self.away.get()
    }
}

pub(super) fn now(spawner: &Spawner) -> f64 {
    spawner.population.borrow().now()
}
