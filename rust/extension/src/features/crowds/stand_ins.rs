//! The nodes that some members have: an instance that takes a member's place, or a body that follows it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::crowds::{Candidate, MemberId};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;

use super::state::CrowdState;
use crate::classes::Running;
use crate::engine::{StateCell, Valid, direct};
use crate::lives::{LifeObserver, Lives};
use crate::scenes::Carried;
use crate::spawner::Spawner;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Promoted,
    Body,
}

#[derive(Clone)]
pub struct StandInRules {
    pub scene: Option<Gd<PackedScene>>,
    pub distance: f32,
    pub most: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Waiting(RequestId),
    Live(LifeId),
}

/// Those of one role, from the request for each to its end.
#[derive(Default)]
pub(super) struct StandIns {
    pub stages: StateCell<BTreeMap<MemberId, Stage>>,
    /// The last answer of `Crowd::choose_nearest`, kept for its storage.
    pub chosen: StateCell<Vec<Candidate>>,
    pub frames_to_next_choice: Cell<u32>,
}

impl StandIns {
    pub fn is_empty(&self) -> bool {
        self.stages.borrow().is_empty()
    }

    pub fn life_of(&self, member: MemberId) -> Option<LifeId> {
        if let Stage::Live(life) = self.stages.borrow().get(&member)? { Some(*life) } else { None }
    }

    /// Whether it has one, or a request for one.
    pub fn has(&self, member: MemberId) -> bool {
        self.stages.borrow().contains_key(&member)
    }

    /// A copy, which can be gone through while user code runs.
    pub fn all(&self) -> Vec<(MemberId, Stage)> {
        self.stages.borrow().iter().map(|(member, stage)| (*member, *stage)).collect()
    }

    /// In the order of their ids.
    pub fn members(&self) -> Vec<MemberId> {
        self.stages.borrow().keys().copied().collect()
    }

    pub fn live_count(&self) -> usize {
        self.stages.borrow().values().filter(|stage| matches!(stage, Stage::Live(_))).count()
    }

    pub fn member_with(&self, life: LifeId) -> Option<MemberId> {
        let stages = self.stages.borrow();
        stages
            .iter()
            .find(|(_, stage)| matches!(stage, Stage::Live(other) if *other == life))
            .map(|(member, _)| *member)
    }

    /// Cancels the member's request, or ends its node.
    pub fn end(&self, spawner: &Spawner, member: MemberId, reason: Reason) {
        let Some(stage) = self.stages.borrow().get(&member).copied() else { return };
        match stage {
            Stage::Waiting(request) => {
                spawner.requests.cancel(request);
            }
            Stage::Live(life) => {
                let reason = if spawner.lives.is_doomed(life) { Reason::Freed } else { reason };
                spawner.lives.end_all(&[life], reason);
            }
        }
    }
}

/// Goes with the request for one member's node, gives that its health, and tells the crowd what becomes of it.
#[derive(Clone)]
pub(super) struct StandInObserver {
    pub state: Rc<CrowdState>,
    pub member: MemberId,
    pub role: Role,
}

impl LifeObserver for StandInObserver {
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        let lives = if self.role == Role::Promoted { Lives::current() } else { None };
        let values = lives.and_then(|lives| self.state.values_of(&lives, self.member));
        Some(Rc::new(Inheritance { observer: self.clone(), values }))
    }

    fn cancelled(&self) {
        self.state.stand_ins(self.role).stages.borrow_mut().remove(&self.member);
    }

    fn born(&self, life: LifeId) {
        self.state.stand_ins(self.role).stages.borrow_mut().insert(self.member, Stage::Live(life));
        if self.role == Role::Promoted {
            self.state.promotion_signals.note_promotion(self.member, life);
            self.state.members(|members| members.promote(self.member, false));
        }
    }

    fn ended(&self, _life: LifeId, reason: Reason) {
        let Self { state, member, role } = self;
        state.stand_ins(*role).stages.borrow_mut().remove(member);
        state.members(|members| {
            if reason.is_kill() || members.health(*member).is_some_and(|health| health <= 0.0) {
                members.kill(*member, *role == Role::Body);
            } else if *role == Role::Promoted && members.has(*member) {
                members.demote(*member);
                state.promotion_signals.note_demotion(*member);
            }
        });
    }
}

/// What a member's node is given. Its health comes last, because it may have been hurt since the values were read.
struct Inheritance {
    observer: StandInObserver,
    values: Option<Rc<dyn Carried>>,
}

impl Inheritance {
    fn give_health(&self, root: &Gd<Node>) {
        let StandInObserver { state, member, role } = &self.observer;
        let Some(health) = state.members(|members| members.health(*member)) else { return };
        let Some(root) = root.valid() else { return };
        let is_written = state.write_health(&root, health);
        if !is_written && *role == Role::Promoted {
            state.warn_of_lost_health();
        }
    }
}

impl Carried for Inheritance {
    fn names(&self) -> Vec<StringName> {
        let mut names = self.values.as_ref().map(|values| values.names()).unwrap_or_default();
        names.push(self.observer.state.health_property.borrow().clone());
        names
    }

    fn set_on(&self, root: &Gd<Node>) {
        if let Some(values) = &self.values {
            values.set_on(root);
        }
        self.give_health(root);
    }

    fn finish(&self, root: &Gd<Node>) {
        if let Some(values) = &self.values {
            values.finish(root);
        }
        self.give_health(root);
    }
}

impl CrowdState {
    pub(super) fn stand_ins(&self, role: Role) -> &StandIns {
        if role == Role::Promoted { &self.promotions } else { &self.bodies }
    }

    /// Of its instance or its body.
    pub(super) fn life_of(&self, member: MemberId) -> Option<LifeId> {
        self.promotions.life_of(member).or_else(|| self.bodies.life_of(member))
    }

    pub(super) fn member_with(&self, life: LifeId) -> Option<MemberId> {
        self.promotions.member_with(life).or_else(|| self.bodies.member_with(life))
    }

    /// For the root of its instance or its body, or any node below that.
    pub fn member_of(&self, lives: &Lives, node: Gd<Node>) -> Option<MemberId> {
        let replicated = self.sharing.instances.borrow();
        let with_root = |root| Some(*replicated.iter().find(|(_, instance)| instance.id() == Some(root))?.0);
        direct::lineage_ids(&node).find_map(with_root).or_else(|| self.member_with(lives.life_around(node)?.1))
    }

    pub(super) fn members_with_stand_ins(&self) -> Vec<MemberId> {
        [self.promotions.members(), self.bodies.members()].concat()
    }

    pub(super) fn drop_stand_ins(&self, spawner: &Spawner, member: MemberId, reason: Reason) {
        self.promotions.end(spawner, member, reason);
        self.bodies.end(spawner, member, reason);
    }
}
