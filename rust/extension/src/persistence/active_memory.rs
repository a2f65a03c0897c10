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
    /// Its own, for as long as its parent shows the world of another peer.
    set_aside: StateCell<Option<Memory>>,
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
            set_aside: StateCell::default(),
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
        if self.is_set_aside() {
            self.set_aside.replace(Some(memory.unwrap_or_default()));
            return;
        }
        self.subject.clone().restore(spawner, memory.map(|memory| Loaded::of(memory, now(spawner))));
    }

    pub fn snapshot(&self, spawner: &Spawner) -> Memory {
        let set_aside = self.set_aside.borrow().clone();
        let mut memory = set_aside.unwrap_or_else(|| self.subject.snapshot(spawner));
        let Identity { address, alone, inside, .. } = self.identity.borrow().clone();
        memory.set_address(address);
        Memory { alone, inside, copy: self.copy.borrow().clone(), away: self.away.get(), ..memory }
    }

    pub fn is_set_aside(&self) -> bool {
        self.set_aside.borrow().is_some()
    }

    /// Until `take_up_again`, saves and loads pass its parent by.
    pub fn put_aside(&self, memory: Memory) {
        self.set_aside.replace(Some(memory));
    }

    /// Runs user code.
    pub fn take_up_again(&self, spawner: &Spawner) {
        if let Some(memory) = self.set_aside.take() {
            self.restore(spawner, Some(memory));
        }
    }

    pub fn owner(&self) -> Option<InstanceId> {
        Some(self.node.get()?.get_parent()?.instance_id())
    }

    pub fn name(&self) -> Name {
        (self.identity.borrow().address.key.clone(), self.copy.borrow().clone())
    }

    /// It is about to be freed or parked.
    pub fn is_leaving(&self, spawner: &Spawner) -> bool {
        self.node.id().is_none_or(|node| !spawner.lives.is_present(node))
    }

    pub fn has_work(&self) -> bool {
        if self.is_set_aside() {
            return false;
        }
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
