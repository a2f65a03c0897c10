//! Lives that are members of a crowd. They are asked for, placed and ended as instances are, and have no node.

use std::rc::Rc;

use glam::Vec3;
use spawn_budget_core::crowd::MemberId;
use spawn_budget_core::spawner::{LifeId, Reason, RequestId, Source};

use super::{LifeData, LifeObserver, ReadySource, Spawner};
use crate::engine::{emit, name};
use crate::space::Pose;

/// A source has no more requests for members than this at once, so that asking for a horde makes no lump.
const MOST_WAITING: usize = 256;

/// A crowd, as the spawner sees it.
pub trait Herd {
    /// `None` while it is outside the tree.
    fn room(&self) -> Option<usize>;
    fn add(&self, pose: Pose, health: Option<f32>) -> Option<MemberId>;
    /// From now on the crowd reports that member's death.
    fn tie(&self, member: MemberId, life: LifeId);
    fn position(&self, member: MemberId) -> Option<Vec3>;
    /// Whether it has died, which the crowd has yet to report.
    fn is_doomed(&self, spawner: &Spawner, member: MemberId) -> bool;
    /// This and the next two run user code for a member that is promoted.
    fn health(&self, spawner: &Spawner, member: MemberId) -> Option<f32>;
    fn relocate(&self, spawner: &Spawner, member: MemberId, position: Vec3);
    fn dismiss(&self, spawner: &Spawner, member: MemberId);
}

#[derive(Clone)]
pub struct Member {
    pub(super) herd: Rc<dyn Herd>,
    pub(super) id: MemberId,
    observer: Option<Rc<dyn LifeObserver>>,
}

impl Spawner {
    pub fn is_member(&self, life: LifeId) -> bool {
        self.population.borrow().get_life(life).is_some_and(|life| life.is_member)
    }

    /// Whether the end of the frame will count it as a kill.
    pub fn is_doomed(&self, life: LifeId) -> bool {
        match self.member(life) {
            Some(member) => member.herd.is_doomed(self, member.id),
            None => self
                .life_by_id(life)
                .and_then(|live| live.instance.root())
                .is_some_and(|root| root.is_queued_for_deletion()),
        }
    }

    /// Of an instance or a member. Runs user code.
    pub fn relocate(&self, life: LifeId, position: Vec3) {
        self.member(life).inspect(|member| member.herd.relocate(self, member.id, position));
        self.life_by_id(life).inspect(|live| self.pool.relocate(&live.instance, position));
    }

    /// Of instances and members. All are ended before anyone is told.
    pub fn end_lives(&self, lives: &[LifeId], reason: Reason) {
        let (mut members, mut wiped_out) = (Vec::new(), Vec::new());
        for (life, member) in lives.iter().filter_map(|life| Some((*life, self.member(*life)?))) {
            let reason =
                if reason.is_kill() || member.herd.is_doomed(self, member.id) { Reason::Released } else { reason };
            let keeper = self.keeper_of(life, member.observer.as_ref()).filter(|_| reason.is_remembered());
            keeper.inspect(|keeper| _ = self.tell_keeper(life, &**keeper));
            let mut population = self.population.borrow_mut();
            let Some(ended) = population.end_life(life, reason) else { continue };
            let ended = Some(ended).filter(|it| it.holds_a_slot() && reason.is_kill());
            let source = ended.and_then(|it| population.get_source(it.source?)).filter(|it| Source::is_wiped_out(it));
            wiped_out.extend(source.map(|source| source.data.link.id));
            drop(population);
            member.observer.iter().for_each(|observer| observer.ended(life, reason));
            members.push(member);
        }
        self.end_all(&lives.iter().filter_map(|life| self.life_by_id(*life)).collect::<Vec<_>>(), reason);
        members.iter().for_each(|member| member.herd.dismiss(self, member.id));
        wiped_out.into_iter().for_each(|source| emit(source, name!(c"all_instances_killed"), &[]));
    }

    /// False for a request that is for an instance.
    pub(super) fn add_member(&self, request: RequestId) -> bool {
        let read = self.population.borrow().get_request(request).and_then(|it| {
            let marker = it.data.telegraph.as_ref().and_then(|it| it.marker);
            Some((it.data.herd.clone()?, it.data.pose?, it.data.observer.clone(), it.data.recall.clone(), marker))
        });
        let Some((herd, pose, observer, recall, marker)) = read else { return false };
        let Some(id) = herd.add(pose, recall.as_ref().and_then(|it| it.health)) else { return self.cancel(request) };
        let data = LifeData::Member(Member { herd: herd.clone(), id, observer: observer.clone() });
        let begun = self.population.borrow_mut().begin_life(request, data);
        if let Some((life, _)) = begun {
            herd.tie(id, life);
            observer.inspect(|observer| observer.born(life));
            recall.inspect(|recall| self.note_return(life, recall));
        }
        self.remove_marker(marker);
        true
    }

    /// How many more it may ask for now.
    pub(super) fn room_for_members(&self, source: &ReadySource) -> usize {
        let pending = self.population.borrow().get_source(source.id).map_or(0, |it| it.pending);
        source
            .herd
            .as_ref()
            .map_or(usize::MAX, |herd| herd.room().unwrap_or(0).min(MOST_WAITING).saturating_sub(pending))
    }

    fn member(&self, life: LifeId) -> Option<Member> {
        match &self.population.borrow().get_life(life)?.data {
            LifeData::Member(member) => Some(member.clone()),
            LifeData::Instance { .. } => None,
        }
    }
}
