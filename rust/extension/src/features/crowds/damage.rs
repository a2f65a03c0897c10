//! Members' health, death and removal. While a member is promoted, its health is a property of its instance.

use godot::prelude::*;
use spawn_budget_core::crowds::MemberId;
use spawn_budget_core::lives::{LifeId, Reason};

use super::state::CrowdState;
use crate::engine::{Valid, messages, name};
use crate::lives::Lives;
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
        if let Some(spawner) = spawner {
            for id in promoted {
                self.damage_instance(spawner, id, amount);
            }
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
        let ids: Vec<_> = self.members.borrow().ids().collect();
        self.members.borrow_mut().forget_the_dying();
        self.remove(spawner, &ids, Reason::Cleared);
    }

    /// Removes a member and its instance, and tells no source.
    pub(super) fn take_out(&self, spawner: Option<&Spawner>, id: MemberId) {
        self.lives.borrow_mut().remove(&id);
        self.members.borrow_mut().remove(id);
        if let Some(spawner) = spawner {
            self.drop_promotion(spawner, id, Reason::Cleared);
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
        let deaths: Vec<_> = self.members.borrow_mut().deaths.drain(..self.settled_deaths.take()).collect();
        if !deaths.is_empty() {
            let ids: PackedInt64Array = deaths.iter().map(|(id, _)| id.0).collect();
            let positions = dimension.crowds().points_to_variant(&mut deaths.iter().map(|(_, at)| *at));
            self.emit(name!(c"died"), &[ids.to_variant(), positions]);
        }
    }

    /// Takes a promoted member's health from its instance.
    pub fn read_health(&self, lives: &Lives, member: MemberId) {
        let property = self.promotions.health_property.borrow().clone();
        let Some(root) = self.instance_of(lives, member) else { return };
        let value = root.get(&property);
        if !is_a_number(&value) {
            return;
        }
        let health = value.try_to_relaxed().unwrap_or(0.0_f32);
        let mut members = self.members.borrow_mut();
        // An int cannot hold the fraction that small blows have left, so the member keeps it while the two agree.
        if value.get_type() != VariantType::INT || members.health(member).map(f32::ceil) != Some(health) {
            members.set_health(member, health);
        }
    }

    /// As the kind of number that the property holds. An int is rounded up, so that it is 0 only for the dead.
    pub(super) fn write_health(&self, root: &Gd<Node>, health: f32) {
        let property = self.promotions.health_property.borrow().clone();
        let current = root.get(&property);
        if !is_a_number(&current) {
            self.warn_of_lost_health(&property);
            return;
        }
        let is_whole = current.get_type() == VariantType::INT;
        let value = if is_whole { (health.ceil() as i64).to_variant() } else { health.to_variant() };
        if let Some(mut root) = root.valid()
            && current != value
        {
            root.set(&property, &value);
        }
    }

    fn warn_of_lost_health(&self, property: &StringName) {
        // With a health of 1 the first blow kills, so there is nothing to carry.
        let is_lost = !property.is_empty() && self.members.borrow().rules.max_health > 1.0;
        if is_lost && let Some(crowd) = self.node.get().and_then(|link| link.node()) {
            messages::warn(format!(
                "{}: its scene has no number called {property}, so a promoted enemy does not get its member's health. \
                 Set health_property to the name of the root's health, or clear it.",
                messages::describe(&crowd)
            ));
        }
    }

    /// The instance's own script has the first say: its setter may well end it, or make it a corpse.
    fn damage_instance(&self, spawner: &Spawner, member: MemberId, amount: f32) {
        let lives = &spawner.lives;
        self.read_health(lives, member);
        self.members.borrow_mut().hurt(member, amount);
        let health = self.members.borrow().health(member);
        if let Some(root) = self.instance_of(lives, member)
            && let Some(health) = health
        {
            self.write_health(&root, health);
        }
        self.read_health(lives, member);
        let is_dead = self.members.borrow().health(member).is_some_and(|health| health <= 0.0);
        if let Some(life) = self.promotions.life_of(member)
            && !lives.is_doomed(life)
            && is_dead
        {
            self.members.borrow_mut().kill(member, true);
            lives.end_all(&[life], Reason::Released);
        }
    }

    fn take_lives_of_new_deaths(&self) -> Vec<LifeId> {
        let members = self.members.borrow();
        let mut lives = self.lives.borrow_mut();
        let settled = self.settled_deaths.replace(members.deaths.len());
        if lives.is_empty() {
            return Vec::new();
        }
        members.deaths.iter().skip(settled).filter_map(|(id, _)| lives.remove(id)).collect()
    }
}

fn is_a_number(value: &Variant) -> bool {
    matches!(value.get_type(), VariantType::INT | VariantType::FLOAT)
}
