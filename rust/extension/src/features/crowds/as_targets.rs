//! A world's members as projectiles see them.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::crowds::{MemberHit, MemberId};

use super::state::CrowdState;
use super::world::CrowdWorld;
use crate::classes::{Running, find_part};
use crate::engine::direct;
use crate::lives::Lives;
use crate::space::{Bodiless, Contact, Sweep};
use crate::spawner::Spawner;

impl Bodiless for CrowdWorld {
    fn first_contact(&self, sweep: &Sweep, passes_through: &dyn Fn(&Contact) -> bool) -> Option<(Contact, f32)> {
        let hit = self.sweep(sweep, |hit| !passes_through(&self.contact_of(hit, sweep)))?;
        Some((self.contact_of(&hit, sweep), hit.share))
    }

    fn may_touch(&self, sweep: &Sweep) -> bool {
        self.sweep(sweep, |_| true).is_some()
    }

    fn is_proxy(&self, collider: InstanceId, mask: u32) -> bool {
        let crowds = self.crowds_with_bodies(mask);
        !crowds.is_empty() && member_with_body(&crowds, collider).is_some()
    }

    fn member_behind(&self, collider: InstanceId) -> Option<i64> {
        let (_, life) = find_part::<Lives>()?.life_around(direct::from_id(collider)?)?;
        self.crowds().iter().find_map(|crowd| crowd.member_with(life)).map(|member| member.0)
    }

    fn nearest(&self, point: Vec3, within: f32, mask: u32, accepts: &dyn Fn(i64) -> bool) -> Option<(i64, f32)> {
        let (member, distance) =
            self.simulation.borrow().nearest_on(point, within, mask, |member| accepts(member.0))?;
        Some((member.0, distance))
    }

    fn nearest_of(&self, crowd: InstanceId, point: Vec3) -> Option<i64> {
        let crowd = self.crowds_that(|it| it.node.get().is_some_and(|node| node.id == crowd)).pop()?;
        crowd.members(|members| members.nearest(point, 1e6)).map(|member| member.0)
    }

    fn middle_of(&self, member: i64) -> Option<Vec3> {
        self.simulation.borrow().middle_of(MemberId(member))
    }

    fn health_of(&self, member: i64) -> Option<f32> {
        let (crowd, lives) = self.crowd_with(MemberId(member)).zip(Lives::current())?;
        crowd.read_health(&lives, MemberId(member));
        crowd.members(|members| members.health(MemberId(member)))
    }

    fn hurt(&self, member: i64, amount: f32) {
        if let Some(crowd) = self.crowd_with(MemberId(member)) {
            crowd.damage(Spawner::current().as_deref(), &[MemberId(member)], amount);
        }
    }
}

impl CrowdWorld {
    fn sweep(&self, sweep: &Sweep, accepts: impl Fn(&MemberHit) -> bool) -> Option<MemberHit> {
        self.simulation.borrow().sweep([sweep.from, sweep.to], sweep.radius, sweep.share_of_tick, sweep.mask, accepts)
    }

    fn contact_of(&self, hit: &MemberHit, sweep: &Sweep) -> Contact {
        let centre = (sweep.from + hit.shift).lerp(sweep.to, hit.share);
        Contact {
            rid: Rid::Invalid,
            collider: self.crowd(hit.kind).and_then(|crowd| crowd.node.get()).map(|node| node.id),
            shape: 0,
            member: hit.member.0,
            is_scenery: false,
            is_concave: false,
            point: centre - hit.normal.unwrap_or_default() * sweep.radius,
            normal: hit.normal,
            centre,
        }
    }

    fn crowd_with(&self, member: MemberId) -> Option<Rc<CrowdState>> {
        self.crowds_that(|crowd| crowd.members(|members| members.has(member))).pop()
    }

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
