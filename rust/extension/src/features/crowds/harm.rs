//! Damage, death and removal.

use godot::prelude::*;
use spawn_budget_core::crowds::MemberId;
use spawn_budget_core::lives::Reason;

use super::state::CrowdState;
use crate::engine::name;
use crate::space::Dimension;
use crate::spawner::Spawner;

/// Each works without the autoload too, and may run user code.
impl CrowdState {
    pub fn damage(&self, spawner: Option<&Spawner>, ids: &[MemberId], amount: f32) {
        let mut promoted = Vec::new();
        let mut members = self.members.borrow_mut();
        for &id in ids {
            if self.promotions.life_of(id).is_some() {
                promoted.push(id);
            } else if members.hurt(id, amount) {
                members.kill(id, true);
            }
        }
        drop(members);
        spawner.inspect(|spawner| promoted.into_iter().for_each(|id| self.damage_instance(spawner, id, amount)));
        self.settle_deaths(spawner);
    }

    /// With no `died`. Their sources count them as killed if the reason is a kill.
    pub fn remove(&self, spawner: Option<&Spawner>, ids: &[MemberId], reason: Reason) {
        if let Some(spawner) = spawner {
            let lives: Vec<_> = ids.iter().filter_map(|id| self.lives.borrow().get(id).copied()).collect();
            spawner.lives.end_all(&lives, reason);
        }
        ids.iter().for_each(|id| self.take_out(spawner, *id));
    }

    pub fn clear(&self, spawner: Option<&Spawner>) {
        let ids: Vec<_> = self.members.borrow().ids().collect();
        self.members.borrow_mut().forget_the_fallen();
        self.remove(spawner, &ids, Reason::Cleared);
    }

    pub(super) fn take_out(&self, spawner: Option<&Spawner>, id: MemberId) {
        self.lives.borrow_mut().remove(&id);
        self.members.borrow_mut().remove(id);
        spawner.inspect(|spawner| self.drop_promotion(spawner, id, Reason::Cleared));
    }

    /// Tells the sources of the dead, ahead of the signal.
    pub(super) fn settle_deaths(&self, spawner: Option<&Spawner>) {
        let Some(spawner) = spawner else { return };
        let lives: Vec<_> = {
            let (members, mut lives) = (self.members.borrow(), self.lives.borrow_mut());
            let new = members.deaths.iter().skip(self.settled_deaths.replace(members.deaths.len()));
            new.take(if lives.is_empty() { 0 } else { usize::MAX }).filter_map(|(id, _)| lives.remove(id)).collect()
        };
        spawner.lives.end_all(&lives, Reason::Released);
    }

    pub(super) fn announce_deaths(&self, spawner: &Spawner, dimension: &dyn Dimension) {
        self.settle_deaths(Some(spawner));
        // A handler of what that told may have killed more, who wait for the next tick.
        let deaths: Vec<_> = self.members.borrow_mut().deaths.drain(..self.settled_deaths.take()).collect();
        if !deaths.is_empty() {
            let ids: PackedInt64Array = deaths.iter().map(|(id, _)| id.0).collect();
            self.emit(
                name!(c"died"),
                &[ids.to_variant(), dimension.crowds().points_to_variant(&mut deaths.iter().map(|(_, at)| *at))],
            );
        }
    }
}
