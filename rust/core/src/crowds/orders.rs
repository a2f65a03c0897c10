//! Orders: members that were sent somewhere go there by path, and stand. Those with goals close together share the
//! searches of one `Errand`.

use glam::Vec3;

use super::avoiding::Intent;
use super::body::{ATTACKING, Body, DETOURING, PROMOTED, at_height, flat};
use super::kind::{Kind, MemberId};
use super::members::Crowd;
use super::pursuit::{Pursuit, Target};
use super::rules::Behavior;
use super::simulation::Simulation;
use super::steering::Decision;
use super::walking::{Footing, Walking};

pub const MOST_ERRANDS: usize = 256;
/// Goals this near to an errand's, with no wall between, share it.
const SHARED_WITHIN: f32 = 8.0;
const SAME_STOREY: f32 = 1.0;
const ERRANDS_PER_TICK: usize = 3;
/// In radii.
const ARRIVED_WITHIN: f32 = 0.25;
const ELSEWHERE: f32 = 8.0;

#[derive(Debug, Default)]
pub(super) struct Errand {
    goal: Vec3,
    /// With none, its place in the list is free.
    member_count: usize,
    pursuit: Pursuit,
}

impl Kind {
    /// Where that member was sent.
    pub fn destination_of(&self, number: u32) -> Option<Vec3> {
        let record = &self.records[number as usize];
        Some(at_height(record.home, self.errands[usize::from(record.errand?)].goal.y))
    }

    pub fn cancel_order(&mut self, number: u32) {
        let Some(index) = self.records[number as usize].errand.take() else { return };
        let errand = &mut self.errands[usize::from(index)];
        errand.member_count -= 1;
        if errand.member_count == 0 {
            *errand = Errand::default();
        }
        while self.errands.last().is_some_and(|errand| errand.member_count == 0) {
            self.errands.pop();
        }
    }

    /// For when the navmesh that their searches went over is gone. `shift` moves their goals.
    pub fn forget_ways(&mut self, shift: Vec3) {
        self.front = None;
        for errand in &mut self.errands {
            errand.goal += shift;
            errand.pursuit = Pursuit::default();
        }
    }
}

impl Crowd<'_> {
    /// False, with nothing changed, where its crowd has `MOST_ERRANDS` elsewhere.
    pub fn send(&mut self, ids: &[MemberId], goal: Vec3) -> bool {
        let walking = Walking { level: &self.all.level, navmesh: &self.all.navmesh, walker: self.own().walker };
        let is_shared = |errand: &Errand| {
            let is_near = errand.goal.distance(goal) <= SHARED_WITHIN && (errand.goal.y - goal.y).abs() <= SAME_STOREY;
            errand.member_count > 0 && is_near && walking.sees(errand.goal, goal, |_| false) != Some(false)
        };
        let errands = &self.own().errands;
        let shared = errands.iter().position(is_shared);
        let index = shared.or(errands.iter().position(|errand| errand.member_count == 0)).unwrap_or(errands.len());
        if index == MOST_ERRANDS {
            return false;
        }
        let errand_goal = shared.map_or(goal, |index| errands[index].goal);
        for &id in ids {
            let Some((body, _)) = self.member_mut(id) else { continue };
            body.set(DETOURING, false);
            body.set_level(0);
            let number = body.number();
            let kind = &mut self.all.kinds[self.kind];
            if kind.records[number as usize].errand != Some(index as u8) {
                kind.cancel_order(number);
                kind.errands.resize_with(kind.errands.len().max(index + 1), Errand::default);
                kind.errands[index].goal = errand_goal;
                kind.errands[index].member_count += 1;
                kind.records[number as usize].errand = Some(index as u8);
            }
            kind.records[number as usize].home = flat(goal);
        }
        true
    }

    pub fn cancel_order(&mut self, id: MemberId) {
        if let Some((body, _)) = self.member_mut(id) {
            body.set_level(0);
            let number = body.number();
            self.all.kinds[self.kind].cancel_order(number);
        }
    }

    pub fn has_an_order(&self, id: MemberId) -> bool {
        self.body(id).is_some_and(|body| self.own().destination_of(body.number()).is_some())
    }
}

impl Simulation {
    /// Whether one shoulders its way past the other, in place of queuing behind it. Friends who are bound for
    /// different places do, or they would block a gate for each other for ever.
    #[inline]
    pub(super) fn squeezes_past(&self, body: &Body, other: &Body) -> bool {
        let (own, its) = (&self.kinds[body.kind()], &self.kinds[other.kind()]);
        if own.errands.is_empty() && its.errands.is_empty() {
            return false;
        }
        let are_friends = !own.enemies.contains(&other.kind()) && !its.enemies.contains(&body.kind());
        let is_far = |one: Vec3, another: Vec3| flat(one - another).length() > ELSEWHERE * own.rules.radius;
        let are_bound_apart = match (own.destination_of(body.number()), its.destination_of(other.number())) {
            (Some(goal), its_goal) => is_far(goal, body.position()) && its_goal.is_none_or(|its| is_far(goal, its)),
            (None, its_goal) => its_goal.is_some() && !body.is(ATTACKING),
        };
        are_friends && are_bound_apart && !other.is(PROMOTED)
    }

    pub(super) fn advance_errands(&mut self) {
        for kind in self.kinds.iter_mut().filter(|kind| !kind.is_paused) {
            let mut errands = std::mem::take(&mut kind.errands);
            let count = errands.len();
            for turn in 0..count.min(ERRANDS_PER_TICK) {
                let errand = &mut errands[(self.ticks as usize * ERRANDS_PER_TICK + turn) % count];
                if errand.member_count > 0 {
                    let goal = Target { key: 1, position: errand.goal };
                    errand.pursuit.advance_alone(&[goal], kind, &self.level, &self.navmesh);
                }
            }
            kind.errands = errands;
        }
    }
}

impl Decision<'_> {
    /// The inner `None` is for one that has no order. One that `is_halted` strikes what comes within its reach.
    #[inline]
    pub fn obey(&mut self, body: &mut Body, speed: f32, is_halted: bool) -> Option<Option<Intent>> {
        let kind = self.kind;
        if kind.errands.is_empty() {
            return Some(None);
        }
        let record = &kind.records[body.number() as usize];
        let Some(errand) = record.errand.map(|index| &kind.errands[usize::from(index)]) else { return Some(None) };
        if is_halted {
            if let Some(way) = self.strike_foe_in_reach(body)? {
                return Some(Some(Intent::along(way, 0.0, body)));
            }
            if kind.rules.behavior == Behavior::Chase
                && let Some(target) = self.nearest
                && let Some(way) = self.strike_target_in_reach(body, target)?
            {
                return Some(Some(Intent::along(way, 0.0, body)));
            }
        }
        let walker = self.walking.walker;
        let offset = record.home - body.at;
        let is_level = (errand.goal.y - (body.y - walker.lift)).abs() <= walker.height + SAME_STOREY;
        if is_level && offset.length() <= ARRIVED_WITHIN * walker.radius {
            return Some(Some(Intent::standing(body.facing())));
        }
        let arriving = speed.min(offset.length() / self.seconds);
        let has_its_own_goal = record.home != flat(errand.goal) && is_level && offset.length() <= 1.5 * SHARED_WITHIN;
        let is_at_the_errands = flat(errand.goal).distance(body.at) < 2.0 * walker.radius;
        if has_its_own_goal && (is_at_the_errands || self.walking.gets_to(Footing::of(body), record.home)) {
            return Some(Some(Intent::along(offset, arriving, body)));
        }
        // Its errand has yet to have its turn.
        if errand.pursuit.count() == 0 {
            return Some(Some(Intent::standing(body.facing())));
        }
        self.take_up(&errand.pursuit, 0);
        let course = self.course(body, 0);
        Some(Some(self.follow(body, course, flat(errand.goal), speed)))
    }
}
