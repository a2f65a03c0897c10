//! Members that an instance of the game's own scene stands in for, from the request for it to its end.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::crowds::{Appearance, MemberId};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;

use super::state::{CrowdState, Setup};
use crate::engine::{StateCell, name};
use crate::lives::{LifeObserver, Lives};
use crate::scenes::Carried;
use crate::spawner::Spawner;

/// The properties in the crowd's Promotion group.
#[derive(Clone)]
pub struct PromotionRules {
    pub scene: Option<Gd<PackedScene>>,
    pub distance: f32,
    pub most: usize,
    pub health_property: StringName,
}

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Waiting(RequestId),
    Live(LifeId),
}

#[derive(Clone, Copy)]
enum Signal {
    Promoted(MemberId, LifeId),
    Demoted(MemberId),
}

#[derive(Default)]
pub(super) struct Promotions {
    pub stages: StateCell<BTreeMap<MemberId, Stage>>,
    /// The last answer of `Crowd::choose_nearest`, kept for its storage.
    pub chosen: StateCell<Vec<(f32, MemberId)>>,
    pub frames_to_next_choice: Cell<u32>,
    pub health_property: StateCell<StringName>,
    /// For `announce_promotions` to emit.
    signals: StateCell<VecDeque<Signal>>,
}

impl Promotions {
    pub fn is_empty(&self) -> bool {
        self.stages.borrow().is_empty() && self.signals.borrow().is_empty()
    }

    pub fn life_of(&self, member: MemberId) -> Option<LifeId> {
        if let Stage::Live(life) = self.stages.borrow().get(&member)? { Some(*life) } else { None }
    }

    /// Whether it has an instance, or a request for one.
    pub fn has(&self, member: MemberId) -> bool {
        self.stages.borrow().contains_key(&member)
    }

    /// A copy, which can be gone through while user code runs.
    pub fn all(&self) -> Vec<(MemberId, Stage)> {
        self.stages.borrow().iter().map(|(member, stage)| (*member, *stage)).collect()
    }

    /// A member whose `promoted` has not been emitted yet gets neither signal.
    fn note_demotion(&self, member: MemberId) {
        let mut signals = self.signals.borrow_mut();
        let is_its_promotion = |signal: &Signal| matches!(signal, Signal::Promoted(other, _) if *other == member);
        if let Some(index) = signals.iter().rposition(is_its_promotion) {
            signals.remove(index);
        } else {
            signals.push_back(Signal::Demoted(member));
        }
    }
}

/// Goes with the request for one member's instance, gives that its health, and tells the crowd what becomes of it.
#[derive(Clone)]
pub(super) struct PromotionObserver {
    pub state: Rc<CrowdState>,
    pub member: MemberId,
}

impl LifeObserver for PromotionObserver {
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        Some(Rc::new(self.clone()))
    }

    fn cancelled(&self) {
        self.state.promotions.stages.borrow_mut().remove(&self.member);
    }

    fn born(&self, life: LifeId) {
        self.state.promotions.stages.borrow_mut().insert(self.member, Stage::Live(life));
        self.state.promotions.signals.borrow_mut().push_back(Signal::Promoted(self.member, life));
        self.state.members.borrow_mut().promote(self.member, false);
    }

    fn ended(&self, _life: LifeId, reason: Reason) {
        let member = self.member;
        self.state.promotions.stages.borrow_mut().remove(&member);
        let mut members = self.state.members.borrow_mut();
        if reason.is_kill() || members.health(member).is_some_and(|health| health <= 0.0) {
            members.kill(member, false);
        } else if members.has(member) {
            members.demote(member);
            self.state.promotions.note_demotion(member);
        }
    }
}

impl Carried for PromotionObserver {
    fn names(&self) -> Vec<StringName> {
        vec![self.state.promotions.health_property.borrow().clone()]
    }

    fn set_on(&self, root: &Gd<Node>) {
        let Some(health) = self.state.members.borrow().health(self.member) else { return };
        self.state.write_health(root, health);
    }
}

impl CrowdState {
    pub fn promoted_count(&self) -> usize {
        self.promotions.stages.borrow().values().filter(|stage| matches!(stage, Stage::Live(_))).count()
    }

    pub fn instance_of(&self, lives: &Lives, member: MemberId) -> Option<Gd<Node>> {
        lives.root(self.promotions.life_of(member)?)
    }

    /// For its instance's root, or any node below that.
    pub fn member_of(&self, lives: &Lives, node: Gd<Node>) -> Option<MemberId> {
        let (_, life) = lives.life_around(node)?;
        let stages = self.promotions.stages.borrow();
        let (member, _) = stages.iter().find(|(_, stage)| matches!(stage, Stage::Live(other) if *other == life))?;
        Some(*member)
    }

    /// Gives each promoted member the position, the facing and the health of its instance.
    pub(super) fn follow_instances(&self, lives: &Lives, setup: &Setup, seconds: f32) {
        if self.promotions.is_empty() {
            return;
        }
        let look = self.look();
        let dimension = setup.node.dimension().crowds();
        for (member, _) in self.promotions.all() {
            let Some(instance) = self.promotions.life_of(member).and_then(|life| lives.instance(life)) else {
                continue;
            };
            let facing = instance.body.and_then(|body| dimension.facing_of(body.frame()?, look.as_ref()));
            if let Some(position) = instance.position().filter(|position| position.is_finite()) {
                self.members.borrow_mut().follow(member, position, facing, seconds);
            }
            self.read_health(lives, member);
        }
    }

    /// Emits `promoted` and `demoted`. What their handlers cause waits for the next frame.
    pub(super) fn announce_promotions(&self, lives: &Lives) {
        let count = self.promotions.signals.borrow().len();
        for _ in 0..count {
            let Some(signal) = self.promotions.signals.borrow_mut().pop_front() else { break };
            match signal {
                Signal::Promoted(member, life) => self.finish_promotion(lives, member, life),
                Signal::Demoted(member) => self.emit(name!(c"demoted"), &[member.0.to_variant()]),
            }
        }
    }

    /// Cancels the member's request, or ends its instance.
    pub(super) fn drop_promotion(&self, spawner: &Spawner, member: MemberId, reason: Reason) {
        let Some(stage) = self.promotions.stages.borrow().get(&member).copied() else { return };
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

    pub(super) fn demote_all(&self, spawner: &Spawner) {
        for (member, _) in self.promotions.all() {
            self.read_health(&spawner.lives, member);
            self.drop_promotion(spawner, member, Reason::Unloaded);
        }
    }

    pub(super) fn appearance_of(&self, member: MemberId) -> Option<Appearance> {
        let time = self.draw_time();
        self.members.borrow().appearance_of(member, &time)
    }

    /// Makes the new instance look as the member did, and emits `promoted`.
    fn finish_promotion(&self, lives: &Lives, member: MemberId, life: LifeId) {
        let Some(instance) = lives.instance(life) else { return };
        let Some(appearance) = self.appearance_of(member) else {
            // It died or was removed while its instance was being made.
            lives.end(life, Reason::Cleared);
            return;
        };
        self.members.borrow_mut().promote(member, instance.colliders() > 0);
        let animation = self.node.get().and_then(|link| link.read(|node| node.animation(appearance.action)));
        let animation = animation.unwrap_or_default();
        if let Some(root) = instance.root()
            && let Some(spatial) = instance.spatial
        {
            spatial.dimension().crowds().match_appearance(&root, &appearance, &animation, self.look().as_ref());
        }
        // Asked for again, because `match_appearance` runs user code.
        if let Some(root) = self.instance_of(lives, member) {
            self.emit(name!(c"promoted"), &[member.0.to_variant(), root.to_variant()]);
        }
    }
}
