//! Lives that are members of a crowd. They are asked for, placed and ended as instances are, and have no node.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::crowds::MemberId;
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::saves::Record;
use spawn_budget_core::sources::Blocker;

use super::life::Body;
use super::{Lives, Returning};
use crate::engine::{NodeRef, emit, name};
use crate::space::Pose;

/// What a source made a member from. Its promoted instance gets the `properties` and the death signal of these.
pub struct Origin {
    /// A bare scene where its source has no entries.
    pub entry: Gd<Resource>,
    pub source: NodeRef<Node>,
}

/// A crowd, as the table of lives sees it.
pub trait MemberHost {
    /// `None` while it is outside the tree.
    fn room(&self) -> Option<usize>;
    /// That of its node, for a save.
    fn name(&self) -> String;
    /// May run user code.
    fn add(&self, pose: Pose, origin: &Origin, returning: Option<&Returning>) -> Option<MemberId>;
    /// From now on the crowd reports that member's death.
    fn tie(&self, member: MemberId, life: LifeId);
    fn position(&self, member: MemberId) -> Option<Vec3>;
    /// Whether it has died, which the crowd has yet to report.
    fn is_doomed(&self, lives: &Lives, member: MemberId) -> bool;
    /// All but its place, in world space. This and the next two run user code for a member that is promoted.
    fn save(&self, lives: &Lives, member: MemberId) -> Option<Record>;
    fn relocate(&self, lives: &Lives, member: MemberId, position: Vec3);
    fn dismiss(&self, member: MemberId);
    /// Whether a member could get from there to a target. Only in the physics tick.
    fn check_way_from(&self, point: Vec3) -> Result<(), Blocker>;
    /// Also only in the physics tick.
    fn is_shut_in(&self, member: MemberId) -> bool;
    /// False for one that walks or attacks, and so is not shut in.
    fn is_held_up(&self, member: MemberId) -> bool;
}

/// The class of a crowd.
pub trait MemberHostNode {
    /// `None` off the main thread.
    fn member_host(&self) -> Option<Rc<dyn MemberHost>>;
    /// What its members are promoted to.
    fn member_scene(&self) -> Option<InstanceId>;
}

impl Lives {
    pub fn is_member(&self, life: LifeId) -> bool {
        self.population.borrow().row(life).is_some_and(|row| row.is_member)
    }

    /// `None` for an instance.
    pub fn host_of(&self, life: LifeId) -> Option<Rc<dyn MemberHost>> {
        self.member(life).map(|(host, _)| host)
    }

    /// The same.
    pub fn origin_of(&self, life: LifeId) -> Option<Rc<Origin>> {
        match &self.population.borrow().get_life(life)?.data.body {
            Body::Member(.., origin) => Some(origin.clone()),
            Body::Instance { .. } => None,
        }
    }

    /// Whether the end of the frame will count it as a kill.
    pub fn is_doomed(&self, life: LifeId) -> bool {
        match self.member(life) {
            Some((host, member)) => host.is_doomed(self, member),
            None => self.present_instance(life).and_then(|it| it.root()).is_some_and(|it| it.is_queued_for_deletion()),
        }
    }

    /// False for an instance.
    pub fn is_held_up(&self, life: LifeId) -> bool {
        self.member(life).is_some_and(|(host, member)| host.is_held_up(member))
    }

    /// The same. Only in the physics tick.
    pub fn is_shut_in(&self, life: LifeId) -> bool {
        self.member(life).is_some_and(|(host, member)| host.is_shut_in(member))
    }

    /// Of an instance or a member. Runs user code.
    pub fn relocate(&self, life: LifeId, position: Vec3) {
        if let Some((host, member)) = self.member(life) {
            host.relocate(self, member, position);
        } else if let Some(instance) = self.instance(life) {
            self.pool.relocate(&instance, position);
        }
    }

    /// For a member whose life has ended. It has nothing to park, so its row goes at once.
    pub(super) fn dismiss_member(&self, life: LifeId) {
        let Some(row) = self.population.borrow_mut().remove_life(life) else { return };
        if let Body::Member(host, member, _) = &row.data.body {
            host.dismiss(*member);
        }
        if row.was_the_last
            && let Some(source) = row.data.source_node()
        {
            emit(source, name!(c"all_instances_killed"), &[]);
        }
    }

    /// `None` for an instance, and once the life counts no more.
    pub(super) fn member(&self, life: LifeId) -> Option<(Rc<dyn MemberHost>, MemberId)> {
        match &self.population.borrow().get_life(life)?.data.body {
            Body::Member(host, member, _) => Some((host.clone(), *member)),
            Body::Instance { .. } => None,
        }
    }
}
