//! Playing a pattern: which volleys fall into a span of time.

use std::ops::Range;
use std::rc::Rc;

use glam::Vec3;

use super::muzzle::{Muzzle, Sighting};
use super::tree::Pattern;

/// Past this, a run drops what else is due in the tick.
pub const MOST_VOLLEYS_PER_TICK: usize = 1 << 16;
/// A volley on the very end of a span belongs to the next, however the lengths of ticks have been rounded.
const ROUNDING: f64 = 1e-5;

#[derive(Debug)]
pub struct Volley<Gun> {
    pub pattern: Rc<Pattern<Gun>>,
    /// On its run's clock.
    pub time: f64,
    /// As it was then, and aimed.
    pub muzzle: Muzzle,
    /// Within its loop, from 0.
    pub(super) number: u64,
    /// In degrees.
    pub(super) spin: f32,
    pub(super) sway: f32,
    pub(super) seed: u64,
}

/// How far one pattern has come. It is given its pattern anew each time, so that may be edited while it plays.
#[derive(Clone, Debug, Default)]
pub struct Run {
    seed: u64,
    loops_done: u64,
    ended_at: Option<f64>,

    // Of the present loop.
    began_at: f64,
    volleys_done: u64,
    last_volley_at: f64,
    spin: f64,
    locked_aim: Option<Vec3>,
    with: Vec<Run>,
    next: Option<Box<Run>>,
}

/// What a run needs of the world, and where its volleys go.
struct Stage<'a, Gun> {
    span: Range<f64>,
    muzzle_at: &'a dyn Fn(f64) -> Muzzle,
    target_at: &'a dyn Fn(f64) -> Option<Sighting>,
    volleys: &'a mut Vec<Volley<Gun>>,
}

impl Run {
    pub fn new(began_at: f64, seed: u64) -> Self {
        Self { began_at, seed, ..Self::default() }
    }

    /// Adds the volleys that are due before the end of the span, in the order of their times. True once it has no more.
    pub fn advance<Gun>(
        &mut self,
        pattern: &Rc<Pattern<Gun>>,
        span: Range<f64>,
        muzzle_at: &dyn Fn(f64) -> Muzzle,
        target_at: &dyn Fn(f64) -> Option<Sighting>,
        volleys: &mut Vec<Volley<Gun>>,
    ) -> bool {
        let count_before = volleys.len();
        let end = self.play(pattern, &mut Stage { span, muzzle_at, target_at, volleys });
        // In steps of the rounding, so that volleys of one moment keep their order.
        volleys[count_before..].sort_by_key(|volley| (volley.time / ROUNDING).round() as i64);
        end.is_some()
    }

    /// Once it has fired its last volley: the time at which what follows may begin.
    fn play<Gun>(&mut self, pattern: &Rc<Pattern<Gun>>, stage: &mut Stage<Gun>) -> Option<f64> {
        while self.ended_at.is_none() {
            let end = self.play_one_loop(pattern, stage)?;
            let loops_done = self.loops_done + 1;
            *self = Self { loops_done, ..Self::new(end, self.seed) };
            if (1..=loops_done).contains(&pattern.rules.loops) {
                self.ended_at = Some(end);
            }
        }
        self.ended_at
    }

    fn play_one_loop<Gun>(&mut self, pattern: &Rc<Pattern<Gun>>, stage: &mut Stage<Gun>) -> Option<f64> {
        let seed = mixed(self.seed, self.loops_done);
        let mut end = self.fire_own(pattern, seed, stage);
        self.with.truncate(pattern.with.len());
        for (index, other) in pattern.with.iter().enumerate() {
            if index == self.with.len() {
                // One that an edit has added begins now.
                let began_at = self.began_at.max(stage.span.start - ROUNDING);
                self.with.push(Self::new(began_at, mixed(!seed, index as u64 + 1)));
            }
            let its_end = self.with[index].play(other, stage);
            end = end.zip(its_end).map(|(one, other)| one.max(other));
        }
        let Some(next) = &pattern.next else { return end };
        let end = end?;
        self.next.get_or_insert_with(|| Box::new(Self::new(end, mixed(!seed, 0)))).play(next, stage)
    }

    fn fire_own<Gun>(&mut self, pattern: &Rc<Pattern<Gun>>, seed: u64, stage: &mut Stage<Gun>) -> Option<f64> {
        let rules = &*pattern.rules;
        loop {
            let first_at = self.began_at + rules.delay;
            let due_at = if self.volleys_done == 0 { first_at } else { self.last_volley_at + rules.interval };
            if (1..=self.volleys_done).contains(&rules.volleys) {
                return Some(due_at);
            }
            // After an edit that shortens the interval, it does not catch up on what was never due.
            let time = due_at.max(stage.span.start - ROUNDING);
            if time >= stage.span.end - ROUNDING || stage.volleys.len() >= MOST_VOLLEYS_PER_TICK {
                return None;
            }
            let number = self.volleys_done;
            let sway = rules.sway.as_ref().map_or(0.0, |(curve, period)| {
                let swings = (time - first_at) / period;
                curve.at((swings - (swings + ROUNDING).floor()) as f32)
            });
            let muzzle = self.aimed_muzzle(pattern, time, stage);
            let (spin, seed) = (self.spin as f32, mixed(seed, number));
            stage.volleys.push(Volley { pattern: pattern.clone(), time, muzzle, number, spin, sway, seed });
            self.spin = (self.spin + rules.spin + rules.spin_acceleration * number as f64) % 360.0;
            self.volleys_done += 1;
            self.last_volley_at = time;
        }
    }

    fn aimed_muzzle<Gun>(&mut self, pattern: &Pattern<Gun>, time: f64, stage: &Stage<Gun>) -> Muzzle {
        let rules = &*pattern.rules;
        let mut muzzle = (stage.muzzle_at)(time);
        let metres = rules.metres_per_unit(muzzle.dimension);
        muzzle.position += (muzzle.forward * rules.offset.x + muzzle.right * rules.offset.y) * metres;
        if let Some(direction) = self.locked_aim {
            return muzzle.facing(direction);
        }
        let needs_target = rules.aim.needs_a_target() && rules.count > 0;
        let target = if needs_target { (stage.target_at)(time) } else { None };
        let speed = rules.speed + rules.speed_step * self.volleys_done as f32;
        let muzzle = muzzle.aimed(rules.aim, target, speed * metres);
        if rules.locks_aim && needs_target {
            self.locked_aim = Some(muzzle.forward);
        }
        muzzle
    }
}

/// A seed for one part of what that seed decides. This is SplitMix64's last step.
#[inline]
pub(super) fn mixed(seed: u64, part: u64) -> u64 {
    let mut bits = seed.wrapping_add(part.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
