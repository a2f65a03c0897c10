//! A crowd on a peer that is not its authority: the members that it has been told of, moving smoothly between updates.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::members::{Arrival, Event, Guess, Look, Moves, Notice, Stamp, Who};
use super::packet::decode;
use super::receiver::Delivery;
use crate::crowds::{Crowd, Harm, MOST_MEMBERS, MemberId, is_in_reach};

/// A correction dies down to a third in so many seconds, but no faster than `FASTEST_CORRECTION` unless it is large.
const SECONDS_TO_CORRECT: f32 = 0.08;
const FASTEST_CORRECTION: f32 = 4.0;
/// One that is larger, beyond how far its last guess has led, is a teleport.
const LARGEST_CORRECTION: f32 = 6.0;
/// With no word from the authority, all stop after so long.
const SECONDS_OF_SILENCE: f64 = 0.6;
const TURN_PER_SECOND: f32 = 15.0;
const MOST_SERIAL: i64 = 1 << 40;
const LONGEST_GESTURE_NAME: usize = 512;

struct Shown {
    id: MemberId,
    guess: Guess,
    /// The authority's look that the guess is from.
    look: u32,
    /// From the guess to where it is shown.
    correction: Vec3,
    facing: glam::Vec2,
}

/// What the caller has to act on.
#[derive(Default)]
pub struct Mirrored {
    /// By member: the path of the node that stands in for it on the authority.
    pub instances: FxHashMap<MemberId, String>,
    /// Some were left out, because this crowd's capacity is lower than the authority's.
    pub lacks_room: bool,
}

#[derive(Default)]
pub struct CrowdMirror {
    pub mirrored: Mirrored,
    by_slot: Vec<Option<Shown>>,
    /// The authority's clock, as it is heard here.
    clock: f64,
    latest: Option<Stamp>,
}

impl CrowdMirror {
    /// `has_instance` tells of a member whose node plays its death.
    pub fn read(&mut self, delivery: &Delivery, crowd: &mut Crowd, has_instance: &dyn Fn(MemberId) -> bool) {
        for (notice, _) in delivery.notices() {
            match notice {
                Notice::Arrivals(stamp, health, arrivals) => self.read_arrivals(&stamp, health.get(), arrivals, crowd),
                Notice::Events(events) => {
                    for event in events {
                        self.read_event(event, crowd, has_instance);
                    }
                }
            }
        }
        if let Some(Moves(stamp, moves)) = decode(&delivery.loose) {
            self.follow_clock(&stamp);
            let mut slot = 0_u32;
            for (step, motion) in moves {
                slot = slot.saturating_add(step);
                let guess = motion.guess(&stamp);
                if let Some(Some(shown)) = self.by_slot.get_mut(slot as usize)
                    && stamp.look > shown.look
                    && is_sound(&guess)
                {
                    let correction = shown.guess.at(self.clock) + shown.correction - guess.at(self.clock);
                    let largest = LARGEST_CORRECTION + shown.guess.at(self.clock).distance(shown.guess.position);
                    shown.correction = if correction.length() <= largest { correction } else { Vec3::ZERO };
                    shown.guess = guess;
                    shown.look = stamp.look;
                }
            }
        }
    }

    /// Moves them all, for one physics tick.
    pub fn show(&mut self, crowd: &mut Crowd, seconds: f32) {
        let Some(latest) = self.latest else { return };
        self.clock = (self.clock + f64::from(seconds)).min(self.clock.max(latest.time() + SECONDS_OF_SILENCE));
        let share_mended = 1.0 - (-seconds / SECONDS_TO_CORRECT).exp();
        for shown in self.by_slot.iter_mut().flatten() {
            let length = shown.correction.length();
            if length > 1e-3 {
                let most = (FASTEST_CORRECTION + length) * seconds;
                shown.correction *= 1.0 - share_mended.min(most / length);
            } else {
                shown.correction = Vec3::ZERO;
            }
            shown.facing = shown
                .facing
                .lerp(shown.guess.facing, (TURN_PER_SECOND * seconds).min(1.0))
                .normalize_or(shown.guess.facing);
            let position = shown.guess.at(self.clock) + shown.correction;
            crowd.show_at(shown.id, position, shown.facing, shown.guess.is_attacking, seconds);
        }
    }

    /// It leans to the quickest packets, and never jumps unless it is far off.
    fn follow_clock(&mut self, stamp: &Stamp) {
        if self.latest.is_some_and(|latest| latest.look >= stamp.look) {
            return;
        }
        let gap = stamp.time() - self.clock;
        let is_far_off = self.latest.is_none() || gap.abs() > SECONDS_OF_SILENCE;
        let before = self.clock;
        self.clock += gap
            * if is_far_off {
                1.0
            } else if gap > 0.0 {
                0.1
            } else {
                0.02
            };
        self.latest = Some(*stamp);
        if is_far_off {
            for shown in self.by_slot.iter_mut().flatten() {
                shown.correction += shown.guess.at(before) - shown.guess.at(self.clock);
            }
        }
    }

    fn read_arrivals(&mut self, stamp: &Stamp, health: f32, arrivals: Vec<Arrival>, crowd: &mut Crowd) {
        // These may have been sent again, so they are no measure of the clock unless it is behind.
        if self.latest.is_none() || stamp.time() > self.clock {
            self.follow_clock(stamp);
        }
        let (mut serial, mut number, mut slot) = (0_i64, 0_i32, 0_i32);
        for Arrival { steps, motion, look } in arrivals {
            (serial, number, slot) =
                (serial.wrapping_add(steps.0), number.wrapping_add(steps.1), slot.wrapping_add(steps.2));
            let guess = motion.guess(stamp);
            // Slots are handed out one by one, so a far one is forged.
            let most_slots = (self.by_slot.len() + u16::MAX as usize).min(2 * MOST_MEMBERS);
            let is_in_range =
                (1..MOST_SERIAL).contains(&serial) && (number as usize) < MOST_MEMBERS && (slot as usize) < most_slots;
            if !is_in_range || !is_sound(&guess) {
                continue;
            }
            let id = MemberId::of(serial, number as u32);
            let is_kept = slot as usize <= 2 * crowd.rules().capacity + 1024;
            if !is_kept || !crowd.add_mirrored(id, guess.at(self.clock)) {
                self.mirrored.lacks_room = true;
                continue;
            }
            if let Some(earlier) = self.take(slot as u32).filter(|earlier| *earlier != id) {
                crowd.remove(earlier);
            }
            self.by_slot.resize_with(self.by_slot.len().max(slot as usize + 1), || None);
            self.by_slot[slot as usize] =
                Some(Shown { id, guess, look: stamp.look, correction: Vec3::ZERO, facing: guess.facing });
            crowd.set_health(id, health);
            crowd.set_scale(id, 1.0);
            self.read_look(id, look.unwrap_or_default(), crowd);
        }
    }

    fn read_event(&mut self, event: Event, crowd: &mut Crowd, has_instance: &dyn Fn(MemberId) -> bool) {
        match event {
            Event::Wound { who: Who::Stranger(id, at), amount, .. } => {
                crowd.wounds().push((MemberId(id), amount.get(), at.get()))
            }
            Event::Wound { who: Who::Slot(slot), amount, flashes } => {
                let Some(Some(shown)) = self.by_slot.get(slot as usize) else { return };
                if crowd.has(shown.id) {
                    crowd.hurt(Harm { member: shown.id, amount: amount.get(), flashes });
                } else {
                    crowd.wounds().push((shown.id, amount.get(), shown.guess.at(self.clock)));
                }
            }
            Event::Death(Who::Stranger(id, at)) => crowd.deaths().push((MemberId(id), at.get())),
            Event::Death(Who::Slot(slot)) => {
                let Some(Some(shown)) = self.by_slot.get(slot as usize) else { return };
                // A newer member may have arrived with its number, ahead of this.
                if crowd.has(shown.id) {
                    crowd.kill(shown.id, !has_instance(shown.id));
                } else {
                    crowd.deaths().push((shown.id, shown.guess.at(self.clock)));
                }
                self.take(slot);
            }
            Event::Departure(slot) => {
                if let Some(id) = self.take(slot) {
                    crowd.remove(id);
                }
            }
            Event::Change(slot, look) => {
                if let Some(Some(shown)) = self.by_slot.get(slot as usize) {
                    self.read_look(shown.id, look, crowd);
                }
            }
        }
    }

    fn read_look(&mut self, id: MemberId, look: Look, crowd: &mut Crowd) {
        if let Some(health) = look.health {
            crowd.set_health(id, health.get());
        }
        if let Some(color) = look.color {
            crowd.set_color(id, color);
        }
        if let Some(scale) = look.scale {
            crowd.set_scale(id, scale.get());
        }
        if let Some((name, seconds)) = look.gesture.filter(|(name, _)| name.len() <= LONGEST_GESTURE_NAME) {
            crowd.play_from(id, &name, seconds.get());
        }
        crowd.show_frozen(id, look.is_frozen);
        match look.instance {
            Some(path) if crowd.has(id) => self.mirrored.instances.insert(id, path),
            _ => self.mirrored.instances.remove(&id),
        };
    }

    fn take(&mut self, slot: u32) -> Option<MemberId> {
        let id = self.by_slot.get_mut(slot as usize)?.take()?.id;
        self.mirrored.instances.remove(&id);
        Some(id)
    }
}

fn is_sound(guess: &Guess) -> bool {
    is_in_reach(guess.position) && is_in_reach(guess.velocity)
}
