//! The rules that a projectile moves by, and what they come to over one step.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3A};

use super::table::Table;

/// Gravity and drag give the arc that a body has at this length of tick, whatever the real one is.
const REFERENCE_TICK: f64 = 1.0 / 60.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    pub gravity: Vec3,
    pub drag: f32,
    pub acceleration: f32,
    pub min_speed: f32,
    pub max_speed: f32,
    /// In radians a second, about +Y.
    pub turn_rate: f32,
    /// Over its life: a multiple of its speed, the radians that it has turned about +Y, and a multiple of its size.
    pub speed_curve: Option<Arc<Table>>,
    pub turn_curve: Option<Arc<Table>>,
    pub scale_curve: Option<Arc<Table>>,
}

impl Default for Motion {
    fn default() -> Self {
        Self {
            gravity: Vec3::ZERO,
            drag: 0.0,
            acceleration: 0.0,
            min_speed: 0.0,
            max_speed: f32::INFINITY,
            turn_rate: 0.0,
            speed_curve: None,
            turn_curve: None,
            scale_curve: None,
        }
    }
}

/// Each needs more arithmetic than the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Course {
    #[default]
    Straight,
    /// It turns and accelerates at steady rates.
    Steered,
    Any,
}

/// What all projectiles of one motion share in a step of one length.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Step {
    pub seconds: f32,
    pub course: Course,
    pub speed_gain: f32,
    /// Half the inverse of `speed_gain`, or 0.
    pub half_inverse_gain: f32,
    pub min_speed: f32,
    pub max_speed: f32,
    /// The cosine and the sine of half the step's turn.
    pub half_turn: Vec2,
    /// From a speed to the length of the stretch, which drag and turning shorten.
    pub stretch_seconds: f32,
    pub damping: f32,
    /// What gravity adds to the velocity and to the position.
    pub fall_speed: Vec3A,
    pub fall: Vec3A,
}

impl Motion {
    pub(super) fn step(&self, seconds: f32, is_carried: bool) -> Step {
        let has_curves = self.speed_curve.is_some() || self.turn_curve.is_some() || self.scale_curve.is_some();
        let has_limits = self.min_speed > 0.0 || self.max_speed.is_finite();
        let course = if is_carried || has_curves || self.gravity != Vec3::ZERO || self.drag != 0.0 {
            Course::Any
        } else if has_limits || self.acceleration != 0.0 || self.turn_rate != 0.0 {
            Course::Steered
        } else {
            Course::Straight
        };
        let half_angle = self.turn_rate * seconds / 2.0;
        let half_turn = Vec2::from_angle(half_angle);
        let chord_per_arc = if half_angle.abs() > 1e-4 { half_turn.y / half_angle } else { 1.0 };
        let speed_gain = self.acceleration * seconds;
        let [damping, coasting, falling] = drag_over(self.drag.into(), seconds.into()).map(|it| it as f32);
        Step {
            seconds,
            course,
            speed_gain,
            half_inverse_gain: if speed_gain.abs() > 1e-20 { 0.5 / speed_gain } else { 0.0 },
            min_speed: self.min_speed,
            max_speed: self.max_speed,
            half_turn,
            stretch_seconds: coasting * chord_per_arc,
            damping,
            fall_speed: (self.gravity * coasting).into(),
            fall: (self.gravity * falling).into(),
        }
    }
}

/// `v = (v + gravity * h) * exp(-drag * h); position += v * h`, solved for any span of time. It gives the share of a
/// velocity that is left, and the factors from a velocity and from gravity to a distance.
fn drag_over(drag: f64, seconds: f64) -> [f64; 3] {
    if drag.abs() < 1e-6 {
        return [1.0, seconds, seconds * (seconds + REFERENCE_TICK) / 2.0];
    }
    let time_constant = REFERENCE_TICK / (drag * REFERENCE_TICK).exp_m1();
    let lost = -(-drag * seconds).exp_m1();
    let coasting = time_constant * lost;
    [1.0 - lost, coasting, time_constant * (seconds - coasting)]
}
