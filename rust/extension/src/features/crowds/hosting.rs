//! A crowd as sources and projectiles see it.

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::crowds::{MemberHit, MemberId};
use spawn_budget_core::lives::LifeId;

use super::state::CrowdState;
use crate::classes::Running;
use crate::lives::{Lives, MemberHost};
use crate::space::{Bodiless, Contact, Pose};
use crate::spawner::Spawner;

impl MemberHost for CrowdState {
    fn room(&self) -> Option<usize> {
        self.is_present.get().then(|| self.members.borrow().room())
    }

    fn add(&self, pose: Pose, health: Option<f32>) -> Option<MemberId> {
        if !self.is_present.get() {
            return None;
        }
        let mut members = self.members.borrow_mut();
        let member = members.add(pose.position(), pose.forward())?;
        if let Some(health) = health {
            members.set_health(member, health);
        }
        Some(member)
    }

    fn health(&self, lives: &Lives, member: MemberId) -> Option<f32> {
        self.read_health(lives, member);
        self.members.borrow().health(member).filter(|health| health.is_finite())
    }

    fn tie(&self, member: MemberId, life: LifeId) {
        self.lives.borrow_mut().insert(member, life);
    }

    fn position(&self, member: MemberId) -> Option<Vec3> {
        self.members.borrow().position(member)
    }

    fn is_doomed(&self, lives: &Lives, member: MemberId) -> bool {
        !self.members.borrow().has(member) || self.promotions.life_of(member).is_some_and(|life| lives.is_doomed(life))
    }

    fn relocate(&self, lives: &Lives, member: MemberId, position: Vec3) {
        self.members.borrow_mut().set_position(member, position);
        if let Some(life) = self.promotions.life_of(member) {
            lives.relocate(life, position);
        }
    }

    fn dismiss(&self, member: MemberId) {
        self.take_out(Spawner::current().as_deref(), member);
    }
}

impl Bodiless for CrowdState {
    fn first_contact(
        &self,
        from: Vec3,
        to: Vec3,
        radius: f32,
        passes_through: &dyn Fn(&Contact) -> bool,
    ) -> Option<Contact> {
        let contact = |hit: &MemberHit| {
            let centre = from.lerp(to, hit.share);
            Contact {
                rid: Rid::Invalid,
                collider: self.node.get().map(|node| node.id),
                shape: 0,
                member: hit.member.0,
                is_scenery: false,
                point: centre - hit.normal.unwrap_or_default() * radius,
                normal: hit.normal,
                centre,
            }
        };
        self.members.borrow().sweep(from, to, radius, |hit| !passes_through(&contact(hit))).as_ref().map(contact)
    }
}
