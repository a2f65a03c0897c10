//! What a member has that only the engine can hold or read: its data, and the remembered values of its last instance.
//! With the core's part of the member, they make its record in a save.

use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::crowds::MemberId;
use spawn_budget_core::saves::{Record, State};

use super::state::CrowdState;
use crate::engine::StateCell;
use crate::lives::{Keeper, Lives};
use crate::scenes::Carried;

#[derive(Default)]
pub(super) struct Belongings {
    /// That of the crowd's own memory.
    pub keeper: StateCell<Option<Rc<dyn Keeper>>>,
    data: StateCell<FxHashMap<MemberId, Variant>>,
    values: StateCell<FxHashMap<MemberId, State>>,
}

impl Belongings {
    pub fn data_of(&self, member: MemberId) -> Option<Variant> {
        self.data.borrow().get(&member).cloned()
    }

    /// This and the next may run the script of an object that they let go of.
    pub fn set_data(&self, member: MemberId, data: Variant) {
        let _earlier = if data.is_nil() {
            self.data.borrow_mut().remove(&member)
        } else {
            self.data.borrow_mut().insert(member, data)
        };
    }

    pub fn forget(&self, member: MemberId) {
        self.values.borrow_mut().remove(&member);
        self.set_data(member, Variant::nil());
    }

    fn record_of_values(&self, member: MemberId) -> Record {
        Record { state: self.values.borrow().get(&member).cloned(), ..Record::default() }
    }
}

/// Each may run user code.
impl CrowdState {
    /// Takes a member's health from its node, and all that a memory lists from its instance.
    pub(super) fn read_instance(&self, lives: &Lives, member: MemberId) {
        self.read_health(lives, member);
        let Some(root) = self.instance_of(lives, member) else { return };
        let Some(keeper) = self.keeper_of(lives, member) else { return };
        let mut record = self.belongings.record_of_values(member);
        keeper.capture(&root, &mut record);
        if let Some(state) = record.state
            && self.members(|members| members.has(member))
        {
            self.belongings.values.borrow_mut().insert(member, state);
        }
    }

    /// For its next instance.
    pub(super) fn values_of(&self, lives: &Lives, member: MemberId) -> Option<Rc<dyn Carried>> {
        Some(self.keeper_of(lives, member)?.carrying(&self.belongings.record_of_values(member)))
    }

    /// All but its place, in world space.
    pub(super) fn record_of(&self, lives: &Lives, member: MemberId) -> Option<Record> {
        self.read_instance(lives, member);
        let (health, extra) = self.members(|members| members.health(member).zip(members.save(member)))?;
        let mut record = self.belongings.record_of_values(member);
        record.health = Some(if health.is_nan() { 0.0 } else { health.clamp(f32::MIN, f32::MAX) });
        record.extra_mut().member = Some(extra);
        if let Some(data) = self.belongings.data_of(member)
            && let Some(keeper) = self.keeper_of(lives, member)
        {
            keeper.write_data(&data, &mut record);
        }
        Some(record)
    }

    /// From such a record.
    pub(super) fn restore(&self, member: MemberId, record: &Record, keeper: Option<&dyn Keeper>, in_its_place: bool) {
        self.members(|members| {
            if let Some(health) = record.health {
                members.set_health(member, health);
            }
            if let Some(extra) = record.member() {
                members.restore(member, extra, in_its_place);
            }
        });
        if let Some(state) = &record.state {
            self.belongings.values.borrow_mut().insert(member, state.clone());
        }
        if let Some(data) = keeper.and_then(|keeper| keeper.read_data(record)) {
            self.belongings.set_data(member, data);
        }
    }

    /// That of its source's or director's memory, or else the crowd's.
    fn keeper_of(&self, lives: &Lives, member: MemberId) -> Option<Rc<dyn Keeper>> {
        let life = self.lives.borrow().get(&member).copied();
        life.and_then(|life| lives.follower_of(life)?.keeper()).or_else(|| self.belongings.keeper.borrow().clone())
    }
}
