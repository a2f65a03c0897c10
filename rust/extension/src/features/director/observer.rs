//! Reporting to an encounter what becomes of one of its requests, and of the life that comes of it.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::director::Role;
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;

use super::state::DirectorState;
use crate::lives::{Follower, LifeObserver};
use crate::persistence::Entry;

pub(super) struct EncounterObserver {
    state: Rc<DirectorState>,
    generation: u32,
    role: Role,
}

impl EncounterObserver {
    pub fn new(state: &Rc<DirectorState>, role: Role) -> Rc<Self> {
        Rc::new(Self { state: state.clone(), generation: state.generation.get(), role })
    }

    /// False once the director has been reset or loaded, which gives it another encounter.
    fn is_current(&self) -> bool {
        self.generation == self.state.generation.get()
    }
}

impl LifeObserver for EncounterObserver {
    fn node(&self) -> Option<InstanceId> {
        self.state.node_id()
    }

    fn follow(&self) -> Option<Rc<dyn Follower>> {
        if !self.is_current() {
            return None;
        }
        let ledger = self.state.ledger()?;
        let name = self.state.name_in_ledger(&ledger, self.role.entry()?)?;
        Some(ledger.follow_new(Entry { name, slot: None }))
    }

    fn accepted(&self, _request: RequestId) {
        if self.is_current() {
            self.state.encounter.borrow_mut().requested(self.role);
        }
    }

    fn cancelled(&self) {
        if self.is_current() {
            self.state.encounter.borrow_mut().cancelled(self.role);
        }
    }

    fn born(&self, life: LifeId) {
        if self.is_current() {
            self.state.encounter.borrow_mut().born(self.role);
            self.state.roles.borrow_mut().insert(life, self.role);
        }
    }

    fn ended(&self, life: LifeId, reason: Reason) {
        if !self.is_current() {
            return;
        }
        match reason {
            Reason::Unloaded | Reason::Distance => self.state.encounter.borrow_mut().unloaded(self.role),
            _ => self.state.encounter.borrow_mut().ended(self.role, reason.is_kill()),
        }
        self.state.roles.borrow_mut().swap_remove(&life);
    }
}

/// Marks a corpse that comes back as the director's, so that it goes with that.
pub(super) struct CorpseObserver(pub Option<InstanceId>);

impl LifeObserver for CorpseObserver {
    fn node(&self) -> Option<InstanceId> {
        self.0
    }
}
