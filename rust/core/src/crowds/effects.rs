//! Effects that slow, tint and burn members for a while.

use glam::Vec3;

use super::body::{PAINTED, at_height, flat};
use super::kind::{Harm, Kind, MemberId, WHITE};
use super::members::Crowd;
use super::simulation::Simulation;
use crate::saves::Effect;

/// With more, the one that is nearest its end gives way.
const MOST_PER_MEMBER: usize = 16;
/// Damage is dealt this often, and at the effect's end.
const SECONDS_PER_PULSE: f64 = 0.25;
/// The members' pulses are spread over so many times.
const PHASES: u32 = 15;
/// So that rounding never spares one whose health is just what the effect takes in all.
const ROUNDING_UP: f64 = 1.00001;
const FASTEST: f32 = 100.0;
/// The key of one that came from a save.
pub(super) const UNKNOWN: u64 = 0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Affliction {
    key: u64,
    pub effect: Effect,
    pub until: f64,
    /// Its damage has been dealt up to this time.
    pub dealt_to: f64,
}

/// Those of one crowd. The lists are by number, and are empty until there has been one.
#[derive(Debug, Default)]
pub(super) struct Effects {
    afflicted_count: usize,
    afflictions: Vec<Vec<Affliction>>,
    /// When one of its effects next hurts or ends, and what they come to together.
    due: Vec<f32>,
    paces: Vec<f32>,
    tints: Vec<[u8; 4]>,
}

impl Effects {
    /// What the member's speed is multiplied by.
    #[inline]
    pub fn pace_of(&self, number: u32) -> f32 {
        self.paces.get(number as usize).copied().unwrap_or(1.0)
    }

    #[inline]
    pub fn tinted(&self, number: u32, color: [u8; 4]) -> [u8; 4] {
        let Some(tint) = self.tints.get(number as usize) else { return color };
        std::array::from_fn(|index| ((u16::from(color[index]) * (u16::from(tint[index]) + 1)) >> 8) as u8)
    }

    pub fn of(&self, number: u32) -> &[Affliction] {
        self.afflictions.get(number as usize).map_or(&[], Vec::as_slice)
    }

    pub fn end_all_of(&mut self, number: u32) {
        if !self.of(number).is_empty() {
            self.afflictions[number as usize].clear();
            self.afflicted_count -= 1;
            self.sum_up(number, 0.0);
        }
    }

    pub fn bytes(&self) -> usize {
        self.due.capacity() * (size_of::<Vec<Affliction>>() + 3 * size_of::<f32>())
    }

    fn add(&mut self, number: u32, new: Affliction, now: f64, capacity: usize) {
        let count = self.due.len().max(capacity);
        self.due.resize(count, f32::INFINITY);
        self.paces.resize(count, 1.0);
        self.tints.resize(count, WHITE);
        self.afflictions.resize_with(count, Vec::new);
        let list = &mut self.afflictions[number as usize];
        self.afflicted_count += usize::from(list.is_empty());
        let is_the_same = |it: &&mut Affliction| {
            new.key != UNKNOWN && (it.key == new.key || (it.key == UNKNOWN && it.effect == new.effect))
        };
        if let Some(same) = list.iter_mut().find(is_the_same) {
            *same = Affliction { dealt_to: same.dealt_to, ..new };
        } else if list.len() < MOST_PER_MEMBER {
            list.reserve_exact(1);
            list.push(new);
        } else if let Some(first_to_end) = list.iter_mut().min_by(|one, other| one.until.total_cmp(&other.until)) {
            *first_to_end = new;
        }
        self.sum_up(number, now);
    }

    /// Drops those that have ended, and returns the damage since the last pulse.
    fn pulse(&mut self, number: u32, now: f64) -> f32 {
        let list = &mut self.afflictions[number as usize];
        let (mut damage, mut first_end) = (0.0, f64::INFINITY);
        for affliction in list.iter_mut() {
            let end = now.min(affliction.until);
            damage += f64::from(affliction.effect.damage_per_second) * (end - affliction.dealt_to);
            affliction.dealt_to = end;
            first_end = first_end.min(affliction.until);
        }
        if first_end > now {
            let due = &mut self.due[number as usize];
            *due = (due.max(now as f32 - SECONDS_PER_PULSE as f32) + SECONDS_PER_PULSE as f32).min(first_end as f32);
        } else {
            list.retain(|affliction| affliction.until > now);
            self.afflicted_count -= usize::from(list.is_empty());
            self.sum_up(number, now);
        }
        (damage * ROUNDING_UP) as f32
    }

    fn sum_up(&mut self, number: u32, now: f64) {
        let phase = f64::from(number % PHASES) / f64::from(PHASES);
        let next_pulse = ((now / SECONDS_PER_PULSE - phase).floor() + 1.0 + phase) * SECONDS_PER_PULSE;
        let (mut due, mut pace, mut tint) = (f64::INFINITY, 1.0, [1.0; 4]);
        for Affliction { effect, until, .. } in self.of(number) {
            due = due.min(if effect.damage_per_second == 0.0 { *until } else { until.min(next_pulse) });
            pace *= effect.speed_scale;
            tint = std::array::from_fn(|index| tint[index] * effect.color[index]);
        }
        self.due[number as usize] = due as f32;
        self.paces[number as usize] = pace.min(FASTEST);
        self.tints[number as usize] = tint.map(|channel| (channel * 255.0 + 0.5) as u8);
    }
}

impl Crowd<'_> {
    /// One with the same key starts again, and any other is added to it. False for a stale id.
    pub fn apply_effect(&mut self, id: MemberId, key: u64, effect: Effect) -> bool {
        self.afflict(id, key, effect, effect.duration, 0.0)
    }

    /// For a promoted member whose instance has come to that point: where its effects let it come to. `None` if they
    /// do not slow it, or if that was no step.
    pub fn slowed_step(&self, id: MemberId, to: Vec3) -> Option<Vec3> {
        const LONGEST_STEP: f32 = 2.0;
        let body = self.body(id)?;
        let pace = self.own().effects.pace_of(body.number());
        let is_slowed = pace < 1.0 && flat(to) != body.at && flat(to).distance(body.at) < LONGEST_STEP;
        is_slowed.then(|| at_height(body.at.lerp(flat(to), pace), to.y))
    }

    /// For so many `seconds`. Its damage is `owed` for so many that have passed.
    pub(super) fn afflict(&mut self, id: MemberId, key: u64, effect: Effect, seconds: f32, owed: f32) -> bool {
        let Some(index) = self.own().index_of(id) else { return false };
        let (kind, body) = (&mut self.all.kinds[self.kind], &mut self.all.bodies[index]);
        let within = |value: f32, least: f32, most: f32| value.max(least).min(most);
        let effect = Effect {
            duration: within(effect.duration, 0.0, 1e9),
            speed_scale: within(effect.speed_scale, 0.0, FASTEST),
            damage_per_second: within(effect.damage_per_second, -1e20, 1e20),
            color: effect.color.map(|channel| within(channel, 0.0, 1.0)),
        };
        let until = kind.now + f64::from(within(seconds, 0.0, effect.duration));
        let dealt_to = kind.now - f64::from(within(owed, 0.0, 1.0));
        let before = kind.effects.pace_of(body.number());
        kind.effects.add(body.number(), Affliction { key, effect, until, dealt_to }, kind.now, kind.records.capacity());
        body.set(PAINTED, true);
        if kind.effects.pace_of(body.number()) != before {
            body.set_level(0);
        }
        true
    }
}

impl Simulation {
    pub(super) fn advance_effects(&mut self) {
        /// So many are looked at together, which the processor does at once.
        const RUN: usize = 16;
        for Kind { effects, records, indices, harms, now, is_paused, .. } in &mut self.kinds {
            if effects.afflicted_count == 0 || *is_paused {
                continue;
            }
            let count = effects.due.len().min(records.len());
            let is_due = |due: &f32| *due <= *now as f32;
            for first in (0..count).step_by(RUN) {
                let run = first..count.min(first + RUN);
                if !effects.due[run.clone()].iter().fold(false, |any, due| any | is_due(due)) {
                    continue;
                }
                for number in run {
                    if !is_due(&effects.due[number]) {
                        continue;
                    }
                    let before = effects.paces[number];
                    let amount = effects.pulse(number as u32, *now);
                    if amount != 0.0 {
                        harms.push(Harm { member: records[number].id, amount, flashes: false });
                    }
                    if effects.paces[number] != before {
                        self.bodies[indices[number] as usize].set_level(0);
                    }
                }
            }
        }
    }
}
