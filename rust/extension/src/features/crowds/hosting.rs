//! A crowd as sources and directors see it.

use glam::Vec3;
use godot::builtin::AnyDictionary;
use godot::prelude::*;
use spawn_budget_core::crowds::{Access, Crowd, MemberId};
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::saves::Record;
use spawn_budget_core::sources::Blocker;

use super::state::CrowdState;
use crate::classes::Running;
use crate::engine::name;
use crate::lives::{Lives, MemberHost, Origin, Returning};
use crate::space::Pose;
use crate::spawner::Spawner;

impl MemberHost for CrowdState {
    fn room(&self) -> Option<usize> {
        self.is_present.get().then(|| self.members(|members| members.room()))
    }

    fn name(&self) -> String {
        let name = self.node.get().and_then(|link| link.node()).map(|node| node.get_name().to_string());
        // Godot makes up another name in each run.
        name.filter(|name| !name.starts_with('@')).unwrap_or_else(|| "@".into())
    }

    fn add(&self, pose: Pose, origin: &Origin, returning: Option<&Returning>) -> Option<MemberId> {
        let health = self.health_given_by(origin);
        if !self.is_present.get() {
            return None;
        }
        let member = self.add_new(pose.position(), pose.forward())?;
        self.members(|members| {
            let scale = pose.frame().x_axis.length();
            if (scale - 1.0).abs() > 1e-4 {
                members.set_scale(member, members.scale(member).unwrap_or(1.0) * scale);
            }
            if let Some(health) = health {
                members.set_health(member, health);
            }
        });
        if let Some(Returning { member: Some(record), follower, pose, .. }) = returning {
            self.restore(member, record, follower.keeper().as_deref(), pose.is_some());
        }
        Some(member)
    }

    fn save(&self, lives: &Lives, member: MemberId) -> Option<Record> {
        let mut record = self.record_of(lives, member)?;
        record.extra_mut().member.as_mut()?.crowd = self.name();
        Some(record)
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
    /// The health in the `properties` of its entry or its source.
    fn health_given_by(&self, origin: &Origin) -> Option<f32> {
        let property = self.health_property.borrow().to_variant();
        let given_by = |holder: Gd<Object>| {
            let value = holder.get(name!(c"properties")).try_to::<AnyDictionary>().ok()?.get(&property)?;
            matches!(value.get_type(), VariantType::INT | VariantType::FLOAT).then(|| value.try_to_relaxed().ok())?
        };
        given_by(origin.entry.clone().upcast()).or_else(|| given_by(origin.source.get()?.upcast()))
    }

    fn check_access(&self, ask: impl Fn(&mut Crowd) -> Access) -> Result<(), Blocker> {
        if !self.is_present.get() {
            return Err(Blocker::NoCrowd);
        }
        let spawner = Spawner::current().ok_or(Blocker::NoCrowd)?;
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
