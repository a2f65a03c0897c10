//! Members that an instance of the game's own scene stands in for, and moves.

use std::collections::VecDeque;

use godot::prelude::*;
use spawn_budget_core::crowds::{Appearance, MemberId};
use spawn_budget_core::lives::{LifeId, Reason};

use super::state::{CrowdState, Setup};
use crate::engine::{StateCell, name};
use crate::lives::Lives;

#[derive(Clone, Copy)]
enum Signal {
    Promoted(MemberId, LifeId),
    Demoted(MemberId),
}

/// For `announce_promotions` to emit.
#[derive(Default)]
pub(super) struct PromotionSignals(StateCell<VecDeque<Signal>>);

impl PromotionSignals {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn note_promotion(&self, member: MemberId, life: LifeId) {
        self.0.borrow_mut().push_back(Signal::Promoted(member, life));
    }

    /// A member whose `promoted` has not been emitted yet gets neither signal.
    pub fn note_demotion(&self, member: MemberId) {
        let mut signals = self.0.borrow_mut();
        let is_its_promotion = |signal: &Signal| matches!(signal, Signal::Promoted(other, _) if *other == member);
        if let Some(index) = signals.iter().rposition(is_its_promotion) {
            signals.remove(index);
        } else {
            signals.push_back(Signal::Demoted(member));
        }
    }
}

impl CrowdState {
    pub fn promoted_count(&self) -> usize {
        self.promotions.live_count() + self.sharing.instances.borrow().len()
    }

    pub fn instance_of(&self, lives: &Lives, member: MemberId) -> Option<Gd<Node>> {
        let replicated = || self.sharing.instances.borrow().get(&member)?.get();
        self.promotions.life_of(member).and_then(|life| lives.root(life)).or_else(replicated)
    }

    /// Gives each promoted member the position, the facing and the health of its instance.
    pub(super) fn follow_instances(&self, lives: &Lives, setup: &Setup, seconds: f32) {
        if self.promotions.is_empty() {
            return;
        }
        let look = self.look();
        let dimension = setup.node.dimension().crowds();
        for member in self.promotions.members() {
            let Some(instance) = self.promotions.life_of(member).and_then(|life| lives.instance(life)) else {
                continue;
            };
            let facing = instance.body.and_then(|body| dimension.facing_of(body.frame()?, look.as_ref()));
            if let Some(mut position) = instance.position().filter(|position| position.is_finite()) {
                if let Some(body) = instance.body
                    && let Some(slowed) = self.members(|members| members.slowed_step(member, position))
                {
                    position = slowed;
                    body.set_position(position);
                }
                self.members(|members| members.follow(member, position, facing, seconds));
            }
            self.read_health(lives, member);
        }
    }

    /// Emits `promoted` and `demoted`. What their handlers cause waits for the next frame.
    pub(super) fn announce_promotions(&self, lives: &Lives) {
        let count = self.promotion_signals.0.borrow().len();
        for _ in 0..count {
            let Some(signal) = self.promotion_signals.0.borrow_mut().pop_front() else { break };
            match signal {
                Signal::Promoted(member, life) => self.finish_promotion(lives, member, life),
                Signal::Demoted(member) => self.emit(name!(c"demoted"), &[member.0.to_variant()]),
            }
        }
    }

    pub(super) fn appearance_of(&self, member: MemberId) -> Option<Appearance> {
        let time = self.draw_time();
        self.members(|members| members.appearance_of(member, &time))
    }

    /// Makes the new instance look as the member did, and emits `promoted`.
    fn finish_promotion(&self, lives: &Lives, member: MemberId, life: LifeId) {
        let Some(instance) = lives.instance(life) else { return };
        let Some(appearance) = self.appearance_of(member) else {
            // It died or was removed while its instance was being made.
            lives.end(life, Reason::Cleared);
            return;
        };
        let is_solid = instance.colliders() > 0;
        self.members(|members| members.promote(member, is_solid));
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
