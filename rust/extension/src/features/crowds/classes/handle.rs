//! How a crowd's methods get at its state, and check what they are given.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::crowds::{Crowd, MemberId, is_in_reach};
use spawn_budget_paired::paired;

use super::crowd::{SpawnBudgetCrowd, SpawnBudgetCrowd2D};
use crate::classes::{Running, require_main_thread};
use crate::engine::messages;
use crate::features::crowds::state::CrowdState;
use crate::sharing::warn_of_a_call_on_a_peer;
use crate::space::ToCore;
use crate::spawner::Spawner;

#[paired]
impl SpawnBudgetCrowd {
    /// Gives the default off the main thread. A crowd that has never been in the tree gets its rules here.
    pub(super) fn open<R: Default>(this: &Gd<Self>, act: impl FnOnce(&Handle) -> R) -> R {
        if !require_main_thread("SpawnBudgetCrowd") {
            return R::default();
        }
        let (state, has_rules) = {
            let node = this.bind();
            (node.state.clone(), node.seeded_from.is_some())
        };
        if !has_rules {
            this.clone().bind_mut().apply_rules();
        }
        act(&Handle { node: this.instance_id_unchecked(), state, spawner: Spawner::current() })
    }

    /// The same for a call that changes its members, which on a peer in co-op only says so.
    pub(super) fn change<R: Default>(this: &Gd<Self>, act: impl FnOnce(&Handle) -> R) -> R {
        Self::open(this, |crowd| {
            if crowd.state.is_a_mirror() {
                warn_of_a_call_on_a_peer(crowd.node);
                return R::default();
            }
            act(crowd)
        })
    }
}

/// A crowd, without a bind: damage may run an instance's script.
pub(super) struct Handle {
    node: InstanceId,
    pub state: Rc<CrowdState>,
    spawner: Option<Rc<Spawner>>,
}

impl Handle {
    pub fn spawner(&self) -> Option<&Spawner> {
        self.spawner.as_deref()
    }

    pub fn add(&self, position: impl ToCore) -> i64 {
        let Some(position) = self.checked(position, "a position") else { return 0 };
        self.state.add_new(position, None).map_or(0, |id| id.0)
    }

    pub fn within(&self, centre: impl ToCore, radius: f32) -> Vec<MemberId> {
        self.query(centre, radius, |members, at, radius| members.within(at, radius))
    }

    pub fn touching(&self, centre: impl ToCore, radius: f32) -> Vec<MemberId> {
        self.query(centre, radius, |members, at, radius| members.touching_ball(at, radius))
    }

    pub fn query<R: Default>(
        &self,
        point: impl ToCore,
        radius: f32,
        ask: impl FnOnce(&mut Crowd, Vec3, f32) -> R,
    ) -> R {
        let Some(point) = self.checked(point, "a point") else { return R::default() };
        if !self.require_number(radius.into(), "a radius") {
            return R::default();
        }
        self.state.members(|members| ask(members, point, radius))
    }

    pub fn damage(&self, ids: &[MemberId], amount: f64) -> i64 {
        let ids = if self.require_number(amount, "an amount of damage") { ids } else { &[] };
        self.state.damage(self.spawner(), ids, amount.clamp(-1e30, 1e30) as f32);
        ids.len() as i64
    }

    pub fn checked(&self, vector: impl ToCore, what: &str) -> Option<Vec3> {
        let vector = vector.to_core();
        if !is_in_reach(vector) {
            self.complain(&format!("{what} must be finite and below a million"));
            return None;
        }
        Some(vector)
    }

    pub fn require_number(&self, value: f64, what: &str) -> bool {
        if value.is_nan() {
            self.complain(&format!("{what} must be a number"));
        }
        !value.is_nan()
    }

    pub fn complain(&self, rule: &str) {
        if let Ok(node) = Gd::<Node>::try_from_instance_id(self.node) {
            messages::warn(format!("{}: {rule}, so the call does nothing.", messages::describe(&node)));
        }
    }
}

pub(super) fn members_in(ids: &PackedInt64Array) -> Vec<MemberId> {
    ids.as_slice().iter().copied().map(MemberId).collect()
}
