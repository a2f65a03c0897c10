//! A crowd as sources and directors see it, and a world's members as projectiles do.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::crowds::{Access, Crowd, MemberHit, MemberId};
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::sources::Blocker;

use super::state::CrowdState;
use super::world::CrowdWorld;
use crate::classes::{Running, find_part};
use crate::engine::direct;
use crate::lives::{Lives, MemberHost};
use crate::space::{Bodiless, Contact, Pose};
use crate::spawner::Spawner;

impl MemberHost for CrowdState {
    fn room(&self) -> Option<usize> {
        self.is_present.get().then(|| self.members(|members| members.room()))
    }

    fn add(&self, pose: Pose, health: Option<f32>) -> Option<MemberId> {
        if !self.is_present.get() {
            return None;
        }
        self.members(|members| {
            let member = members.add(pose.position(), pose.forward())?;
            if let Some(health) = health {
                members.set_health(member, health);
            }
            Some(member)
        })
    }

    fn health(&self, lives: &Lives, member: MemberId) -> Option<f32> {
        self.read_health(lives, member);
        self.members(|members| members.health(member)).filter(|health| health.is_finite())
    }

    fn tie(&self, member: MemberId, life: LifeId) {
        self.lives.borrow_mut().insert(member, life);
    }

    fn position(&self, member: MemberId) -> Option<Vec3> {
        self.members(|members| members.position(member))
    }

    fn is_doomed(&self, lives: &Lives, member: MemberId) -> bool {
        !self.members(|members| members.has(member)) || self.life_of(member).is_some_and(|life| lives.is_doomed(life))
    }

    fn relocate(&self, lives: &Lives, member: MemberId, position: Vec3) {
        self.members(|members| members.set_position(member, position));
        if let Some(life) = self.life_of(member) {
            lives.relocate(life, position);
        }
    }

    fn dismiss(&self, member: MemberId) {
        self.take_out(Spawner::current().as_deref(), member);
    }

    fn check_way_from(&self, point: Vec3) -> Result<(), Blocker> {
        self.check_access(|members| members.access_from(point))
    }

    fn is_shut_in(&self, member: MemberId) -> bool {
        self.check_access(|members| members.access_of(member)) == Err(Blocker::ShutIn)
    }

    fn is_held_up(&self, member: MemberId) -> bool {
        self.members(|members| members.is_held_up(member))
    }
}

impl CrowdState {
    fn check_access(&self, ask: impl Fn(&mut Crowd) -> Access) -> Result<(), Blocker> {
        let spawner = Spawner::current().filter(|_| self.is_present.get()).ok_or(Blocker::NoCrowd)?;
        self.read_targets_once(&spawner);
        let (world, kind) = self.home();
        if let Some(dimension) = world.dimension {
            self.members(|members| members.rules().ground_mask = spawner.sources.placer.floor_mask(dimension));
        }
        match world.find_access(&spawner, kind, ask) {
            Access::Open => Ok(()),
            Access::ShutIn => Err(Blocker::ShutIn),
            Access::LacksTiles | Access::LacksNavmesh => Err(Blocker::MapNotReady),
        }
    }
}

/// The members of one world that are on the layers of a mask.
pub(super) struct OnLayers {
    world: Rc<CrowdWorld>,
    mask: u32,
    /// The crowds on those layers that have bodies.
    with_bodies: Vec<Rc<CrowdState>>,
}

impl OnLayers {
    /// `None` if there are none.
    pub fn of(world: &Rc<CrowdWorld>, mask: u32) -> Option<Self> {
        world.simulation.borrow().widest_on(mask)?;
        world.simulation.borrow_mut().prepare_for_queries();
        Some(Self { world: world.clone(), mask, with_bodies: world.crowds_with_bodies(mask) })
    }

    fn contact_of(&self, hit: &MemberHit, [from, to]: [Vec3; 2], radius: f32) -> Contact {
        let centre = from.lerp(to, hit.share);
        Contact {
            rid: Rid::Invalid,
            collider: self.world.crowd(hit.kind).and_then(|crowd| crowd.node.get()).map(|node| node.id),
            shape: 0,
            member: hit.member.0,
            is_scenery: false,
            point: centre - hit.normal.unwrap_or_default() * radius,
            normal: hit.normal,
            centre,
        }
    }
}

impl Bodiless for OnLayers {
    fn first_contact(
        &self,
        from: Vec3,
        to: Vec3,
        radius: f32,
        passes_through: &dyn Fn(&Contact) -> bool,
    ) -> Option<Contact> {
        let accepts = |hit: &MemberHit| !passes_through(&self.contact_of(hit, [from, to], radius));
        let hit = self.world.simulation.borrow().sweep([from, to], radius, self.mask, accepts)?;
        Some(self.contact_of(&hit, [from, to], radius))
    }

    fn may_touch(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        self.world.simulation.borrow().sweep([from, to], radius, self.mask, |_| true).is_some()
    }

    fn is_proxy(&self, collider: InstanceId) -> bool {
        !self.with_bodies.is_empty() && member_with_body(&self.with_bodies, collider).is_some()
    }
}

impl CrowdWorld {
    pub(super) fn crowds_with_bodies(&self, mask: u32) -> Vec<Rc<CrowdState>> {
        let is_on_the_layers =
            |crowd: &CrowdState| crowd.members(|members| members.rules().collision_layer & mask != 0);
        self.crowds_that(|crowd| !crowd.bodies.is_empty() && is_on_the_layers(crowd))
    }
}

/// The crowd and the member whose body that collider is, or is part of.
pub(super) fn member_with_body(crowds: &[Rc<CrowdState>], collider: InstanceId) -> Option<(&Rc<CrowdState>, MemberId)> {
    let (_, life) = find_part::<Lives>()?.life_around(direct::from_id(collider)?)?;
    crowds.iter().find_map(|crowd| Some((crowd, crowd.bodies.member_with(life)?)))
}
