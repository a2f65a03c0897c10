//! Members as other peers see them: reading them on the authority, and showing them elsewhere.

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, LANDED, NONE, PAINTED, PAUSED, PROMOTED, SOLID, flat};
use super::kind::{Kind, MOST_MEMBERS, MemberId, Record, grow};
use super::members::Crowd;
use super::rules::Behavior;
use super::simulation::Simulation;
use crate::saves::Effect;

/// A longer move in one tick is a jump, and is not drawn as a walk.
const LONGEST_STEP: f32 = 5.0;
const FREEZE: Effect = Effect { duration: 1e9, speed_scale: 0.0, damage_per_second: 0.0, color: [1.0; 4] };

/// What a peer cannot tell from how the members are now.
#[derive(Clone, Copy, Debug)]
pub enum Happening {
    /// With the amount, the place and whether it flashes.
    Wound(MemberId, f32, Vec3, bool),
    Death(MemberId, Vec3),
}

/// All of a member that can be seen from outside, but for where it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outward {
    pub health: f32,
    pub color: [u8; 4],
    pub scale: f32,
    pub is_frozen: bool,
    pub is_promoted: bool,
    /// The last that it began: its index among the crowd's, and when.
    pub gesture: Option<(u8, f32)>,
}

impl Kind {
    pub(super) fn note(&mut self, happening: Happening) {
        if let Some(journal) = &mut self.journal {
            journal.push(happening);
        }
    }
}

impl Crowd<'_> {
    pub fn keep_a_journal(&mut self, is_kept: bool) {
        self.own_mut().journal = is_kept.then(Vec::new);
    }

    pub fn take_journal(&mut self) -> Vec<Happening> {
        self.own_mut().journal.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// No member's number is this or more.
    pub fn numbers(&self) -> u32 {
        self.own().indices.len() as u32
    }

    /// The id, the position and the velocity of the member with that number.
    #[inline]
    pub fn numbered(&self, number: u32) -> Option<(MemberId, Vec3, Vec3)> {
        let kind = self.own();
        let body = self.all.bodies.get(*kind.indices.get(number as usize)? as usize)?;
        let moves = !body.is(PAUSED) && (body.is(LANDED | PROMOTED) || kind.rules.behavior == Behavior::Collect);
        Some((kind.id_of(body), body.position(), if moves { body.motion() } else { Vec3::ZERO }))
    }

    /// For a number that `numbered` finds. With the way that it faces, and whether it attacks.
    #[inline]
    pub fn outward(&self, number: u32) -> (Outward, Vec2, bool) {
        let Kind { records, indices, effects, scales, gestures, .. } = self.own();
        let (record, body) = (&records[number as usize], &self.all.bodies[indices[number as usize] as usize]);
        let is_painted = body.is(PAINTED);
        let gesture = if is_painted { gestures.last_begun(number) } else { None };
        let outward = Outward {
            health: record.health,
            color: if is_painted { effects.tinted(number, record.color) } else { record.color },
            scale: scales.of(number),
            is_frozen: is_painted && effects.pace_of(number) == 0.0,
            is_promoted: body.is(PROMOTED),
            gesture: gesture.map(|(index, since)| (index as u8, since as f32)),
        };
        (outward, body.facing(), body.is(ATTACKING))
    }

    pub fn is_mirror(&self) -> bool {
        self.own().is_mirror
    }

    /// Those that it shows when this ends become its own.
    pub fn set_mirror(&mut self, is_mirror: bool) {
        let kind = self.own_mut();
        kind.is_mirror = is_mirror;
        kind.free_numbers = (0..kind.indices.len() as u32).filter(|it| kind.indices[*it as usize] == NONE).collect();
        for id in self.ids().collect::<Vec<_>>() {
            self.show_frozen(id, false);
            self.show_promoted(id, None);
        }
    }

    /// In place of any that has its number. False if that is beyond the capacity.
    pub fn add_mirrored(&mut self, id: MemberId, position: Vec3) -> bool {
        let number = id.number() as usize;
        if !self.is_mirror() || number >= self.own().rules.capacity.min(MOST_MEMBERS) {
            return false;
        }
        if let Some((earlier, ..)) = self.numbered(id.number()) {
            self.remove(earlier);
        }
        let kind = self.own_mut();
        let (reserved, count, living) = (kind.records.capacity(), kind.records.len().max(number + 1), kind.count());
        grow(&mut kind.records, kind.rules.capacity);
        kind.records.resize(count, Record::default());
        kind.indices.resize(count, NONE);
        kind.free_numbers.resize(count - living - 1, 0);
        id.keep_clear_of();
        self.fill_in(id, position, None, reserved);
        true
    }

    /// Where it has come to in the tick that `step_mirrors` then ends.
    #[inline]
    pub fn show_at(&mut self, id: MemberId, position: Vec3, facing: Vec2, is_attacking: bool, seconds: f32) {
        let (now, interval) = (self.own().now, self.own().rules.attack_interval);
        let Some((body, record)) = self.member_mut(id) else { return };
        let shift = position - body.position();
        let is_a_step = shift.length_squared() < LONGEST_STEP * LONGEST_STEP;
        let velocity = if is_a_step { shift / seconds } else { Vec3::ZERO };
        body.velocity = flat(velocity);
        body.set_rise(velocity.y);
        body.face(facing);
        body.set(LANDED, true);
        body.set(ATTACKING, is_attacking);
        if is_attacking && now - record.struck_at >= interval.into() {
            record.struck_at = now;
        }
        if is_a_step {
            self.all.longest_shown_step = self.all.longest_shown_step.max(shift.abs().max_element());
        }
        self.move_body(id, position, is_a_step);
    }

    pub fn show_frozen(&mut self, id: MemberId, is_frozen: bool) {
        if is_frozen {
            self.apply_effect(id, 1, FREEZE);
        } else if self.has(id) {
            self.own_mut().effects.end_all_of(id.number());
        }
    }

    /// `Some` while a node is drawn in its place, with whether that has colliders.
    pub fn show_promoted(&mut self, id: MemberId, is_solid: Option<bool>) {
        if let Some((body, _)) = self.member_mut(id) {
            body.set(PROMOTED, is_solid.is_some());
            body.set(SOLID, is_solid == Some(true));
        }
    }
}

impl Simulation {
    /// In place of `step`, for crowds whose members another peer moves.
    pub fn step_mirrors(&mut self, seconds: f32) {
        self.ticks = self.ticks.wrapping_add(1);
        self.longest_step = std::mem::take(&mut self.longest_shown_step);
        self.seconds = seconds;
        self.advance_clocks();
        self.measure_sizes();
        self.drift += std::mem::take(&mut self.drift_of_promoted);
        if self.needs_sorting(true) {
            self.sort();
        }
    }
}
