//! What one tick did to a character body, and whether the next ticks will do the same.

use glam::Vec3;

/// In metres: how far above its floor a body's way is tested, so that the floor itself is no obstacle.
pub const FLOOR_CLEARANCE: f32 = 0.005;
/// How far a body is sunk to find its floor. Godot Physics now and then misses one that the body is only swept onto.
pub const FLOOR_REACH: f32 = 0.015;
/// In metres, beyond the rounding of a position. A body that jitters more on its floor may go another way each tick.
const SAME_STEP: f32 = 2e-5;
/// And this share of the step, by which a floor's normal wavers.
const SAME_SHARE: f32 = 0.003;
/// In metres. Godot Physics lifts and lowers a body within its margin.
const MOST_DRIFT: f32 = 0.002;
const SAME_VELOCITY: f32 = 1e-5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stride {
    /// How far it went, along its floor.
    pub step: Vec3,
    end: Vec3,
    pub delta: f64,
    /// After the tick.
    pub velocity: Vec3,
    pub floor_normal: Option<Vec3>,
    /// How far it rose from its floor, or sank into it.
    drift: f32,
    /// It touched a wall or a ceiling.
    is_hindered: bool,
}

impl Stride {
    /// `None` for a tick in which no time passed.
    pub fn new(
        start: Vec3,
        end: Vec3,
        delta: f64,
        velocity: Vec3,
        floor_normal: Option<Vec3>,
        is_hindered: bool,
    ) -> Option<Self> {
        let moved = end - start;
        let step = floor_normal.map_or(moved, |normal| moved - normal * moved.dot(normal));
        (delta > 0.0 && step.is_finite()).then_some(Self {
            step,
            drift: step.distance(moved),
            end,
            delta,
            velocity,
            floor_normal,
            is_hindered,
        })
    }

    /// A body that scrapes along a wall never does, because the wall may end.
    pub fn repeats(&self, last: &Self) -> bool {
        let is_on_the_same_floor = match (self.floor_normal, last.floor_normal) {
            (Some(now), Some(before)) => now.distance(before) < 0.01,
            (now, before) => now == before,
        };
        is_on_the_same_floor
            && self.drift < MOST_DRIFT
            && self.is_hindered == last.is_hindered
            && !(self.is_hindered && self.step != Vec3::ZERO)
            && self.velocity.distance(last.velocity) < SAME_VELOCITY
            && self.is_one_slide_of(last.way_in(self.delta))
    }

    pub fn is_one_slide_of(&self, way: Vec3) -> bool {
        self.step.distance(way) < SAME_STEP + SAME_SHARE * self.step.length() + 2.0 * f32::EPSILON * self.end.length()
    }

    pub fn way_in(&self, seconds: f64) -> Vec3 {
        self.step * (seconds / self.delta) as f32
    }
}
