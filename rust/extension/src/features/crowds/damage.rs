//! Members' health, death and removal. While a member has an instance or a body, its health is a property of that.

use godot::prelude::*;
use spawn_budget_core::crowds::{Harm, MemberId};
use spawn_budget_core::lives::{LifeId, Reason};

use super::state::CrowdState;
use crate::engine::{direct, messages, name};
use crate::lives::Lives;
use crate::space::Dimension;
use crate::spawner::Spawner;

/// Each works without the autoload too, and may run user code.
impl CrowdState {
    pub fn damage(&self, spawner: Option<&Spawner>, ids: &[MemberId], amount: f32) {
        self.harm(spawner, ids.iter().map(|member| Harm { member: *member, amount, flashes: true }));
    }

    pub(super) fn harm(&self, spawner: Option<&Spawner>, harms: impl Iterator<Item = Harm>) {
        if self.is_a_mirror() {
            return;
        }
        let mut with_nodes = Vec::new();
        let has_nodes = !(self.promotions.is_empty() && self.bodies.is_empty());
        self.members(|members| {
            for harm in harms {
                if has_nodes && self.life_of(harm.member).is_some() {
                    with_nodes.push(harm);
                } else if members.hurt(harm) {
                    members.kill(harm.member, true);
                }
            }
        });
        if let Some(spawner) = spawner {
            for harm in with_nodes {
                self.read_health(&spawner.lives, harm.member);
                self.members(|members| members.hurt(harm));
                self.pass_health_on(spawner, harm.member);
            }
        }
        self.settle_deaths(spawner);
    }

    pub fn set_health(&self, spawner: Option<&Spawner>, member: MemberId, health: f32) {
        self.members(|members| members.set_health(member, health));
        if let Some(spawner) = spawner
            && self.life_of(member).is_some()
        {
            self.pass_health_on(spawner, member);
        } else if health <= 0.0 {
            self.members(|members| members.kill(member, true));
        }
        self.settle_deaths(spawner);
    }

    /// With no `died`. Their sources count them as killed if the reason is a kill.
    pub fn remove(&self, spawner: Option<&Spawner>, ids: &[MemberId], reason: Reason) {
        if let Some(spawner) = spawner {
            let lives: Vec<_> = ids.iter().filter_map(|id| self.lives.borrow().get(id).copied()).collect();
            spawner.lives.end_all(&lives, reason);
        }
        for &id in ids {
            self.take_out(spawner, id);
        }
    }

    pub fn clear(&self, spawner: Option<&Spawner>) {
        // A load on a peer leaves what the authority has told it.
        if self.is_a_mirror() {
            return;
        }
        let ids: Vec<_> = self.members(|members| members.ids().collect());
        self.members(|members| members.forget_the_dying());
        self.remove(spawner, &ids, Reason::Cleared);
    }

    /// Removes a member with its instance or its body, and tells no source.
    pub(super) fn take_out(&self, spawner: Option<&Spawner>, id: MemberId) {
        self.lives.borrow_mut().remove(&id);
        let was_there = self.members(|members| members.remove(id));
        if let Some(spawner) = spawner {
            self.drop_stand_ins(spawner, id, Reason::Cleared);
        }
        // One that has died or been collected keeps its data until the game has been told.
        if was_there {
            self.belongings.forget(id);
        }
    }

    /// Ends the lives of those who have died, so that their sources know before `died` is emitted.
    pub(super) fn settle_deaths(&self, spawner: Option<&Spawner>) {
        let Some(spawner) = spawner else { return };
        let lives = self.take_lives_of_new_deaths();
        spawner.lives.end_all(&lives, Reason::Released);
    }

    pub(super) fn announce_deaths(&self, spawner: &Spawner, dimension: &dyn Dimension) {
        self.settle_deaths(Some(spawner));
        // A handler that `settle_deaths` ran may have killed more. Those that are not settled wait for the next tick.
        let deaths: Vec<_> = self.members(|members| members.deaths().drain(..self.settled_deaths.take()).collect());
        if !deaths.is_empty() {
            let ids: PackedInt64Array = deaths.iter().map(|(id, _)| id.0).collect();
            let positions = dimension.crowds().points_to_variant(&mut deaths.iter().map(|(_, at)| *at));
            self.emit(name!(c"died"), &[ids.to_variant(), positions]);
        }
        for (id, _) in deaths {
            self.belongings.forget(id);
        }
    }

    /// Takes a member's health from its instance or its body.
    pub fn read_health(&self, lives: &Lives, member: MemberId) {
        let Some(value) = self.life_of(member).and_then(|life| self.health_on(&lives.root(life)?)) else { return };
        let health = value.try_to_relaxed().unwrap_or(0.0_f32);
        self.members(|members| {
            // An int cannot hold the fraction that small blows have left, so the member keeps it while the two agree.
            if value.get_type() != VariantType::INT || members.health(member).map(f32::ceil) != Some(health) {
                if members.health(member).is_some_and(|before| health < before) {
                    self.hurt_by_scripts.add(member, members.now());
                }
                members.set_health(member, health);
            }
        });
    }

    /// `None` if it has no such number.
    pub(super) fn health_on(&self, root: &Gd<Node>) -> Option<Variant> {
        let property = self.health_property.borrow().clone();
        let value = direct::object::get(root, &property);
        matches!(value.get_type(), VariantType::INT | VariantType::FLOAT).then_some(value)
    }

    /// As the kind of number that the property holds. An int is rounded up, so that it is 0 only for the dead. False
    /// if it has no such number.
    pub(super) fn write_health(&self, root: &Gd<Node>, health: f32) -> bool {
        let Some(current) = self.health_on(root) else { return false };
        let is_whole = current.get_type() == VariantType::INT;
        let value = if is_whole { (health.ceil() as i64).to_variant() } else { health.to_variant() };
        if current != value {
            let property = self.health_property.borrow().clone();
            direct::object::set(root, &property, &value);
        }
        true
    }

    pub(super) fn warn_of_lost_health(&self) {
        let property = self.health_property.borrow().clone();
        // With a health of 1 the first blow kills, so there is nothing to carry.
        let is_lost = !property.is_empty() && self.members(|members| members.rules().max_health > 1.0);
        if is_lost && let Some(crowd) = self.node.get().and_then(|link| link.node()) {
            messages::warn(format!(
                "{}: its scene has no number called {property}, so a promoted enemy does not get its member's health. \
                 Set health_property to the name of the root's health, or clear it.",
                messages::describe(&crowd)
            ));
        }
    }

    /// To its node, whose own script has the first say: its setter may well end it, or make it a corpse.
    fn pass_health_on(&self, spawner: &Spawner, member: MemberId) {
        let lives = &spawner.lives;
        if let Some(root) = self.life_of(member).and_then(|life| lives.root(life))
            && let Some(health) = self.members(|members| members.health(member))
        {
            self.write_health(&root, health);
        }
        self.read_health(lives, member);
        let is_dead = self.members(|members| members.health(member)).is_some_and(|health| health <= 0.0);
        if !is_dead {
            return;
        }
        let Some(life) = self.life_of(member) else { return };
        let is_doomed = lives.is_doomed(life);
        if !is_doomed || self.bodies.has(member) {
            self.members(|members| members.kill(member, true));
        }
        if !is_doomed {
            lives.end_all(&[life], Reason::Released);
        }
    }

    fn take_lives_of_new_deaths(&self) -> Vec<LifeId> {
        let mut lives = self.lives.borrow_mut();
        self.members(|members| {
            let settled = self.settled_deaths.replace(members.deaths().len());
            if lives.is_empty() {
                return Vec::new();
            }
            members.deaths().iter().skip(settled).filter_map(|(id, _)| lives.remove(id)).collect()
        })
    }
}
