//! How much time may pass before a throttled script has to be called again, and what that time would have done.

/// In metres, however thick the thing is that makes it.
const LONGEST_STEP: f32 = 0.5;
/// In seconds: the rounding of a sum of deltas.
const ROUNDING: f64 = 1e-7;

/// The time that one call stands for.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// Since the last call.
    pub seconds: f64,
    /// The engine's, for the tick of the call.
    pub delta: f64,
}

impl Span {
    /// The time of the ticks before that of the call.
    pub fn skipped(self) -> f64 {
        let skipped = self.seconds - self.delta;
        if skipped > ROUNDING { skipped } else { 0.0 }
    }

    /// `seconds` cut into steps that are as near to the engine's as can be: how many, and how long each is.
    pub fn steps_in(self, seconds: f64) -> (usize, f64) {
        const MOST_STEPS: f64 = 3600.0;
        if seconds <= 0.0 {
            return (0, 0.0);
        }
        let count = if self.delta > 0.0 { (seconds / self.delta).round().clamp(1.0, MOST_STEPS) } else { 1.0 };
        let is_even = (count * self.delta - seconds).abs() < ROUNDING;
        (count as usize, if is_even { self.delta } else { seconds / count })
    }

    /// What a timer reads after so many seconds. It is rounded tick by tick, or it could run out one tick off.
    pub fn counted(self, start: f64, direction: f64, seconds: f64) -> f64 {
        let (count, step) = self.steps_in(seconds);
        (0..count).fold(start, |value, _| value + direction * step)
    }
}

/// 1 for a timer that a call with that `delta` counted up, -1 down, and 0 not at all. `None` for any other change.
pub fn direction_of(before: f64, after: f64, delta: f64) -> Option<f64> {
    [0.0, 1.0, -1.0].into_iter().find(|direction| (after - before - direction * delta).abs() < ROUNDING)
}

/// The seconds until a timer is about to pass the bound. From then until it is well past, every tick counts.
pub fn seconds_before(value: f64, direction: f64, bound: f64, delta: f64) -> f64 {
    let left = (bound - value) * direction;
    if direction == 0.0 || left < -1.5 * delta { f64::INFINITY } else { (left - delta).max(0.0) }
}

/// Whether a timer that reads as before may have run out and been set anew, as one that is shorter than a tick does.
pub fn may_have_restarted(value: f64, direction: f64, bound: f64, delta: f64) -> bool {
    direction == 0.0 && (bound - value).abs() < 1.5 * delta
}

/// The seconds in which something that went so far in so many seconds makes its longest safe step. One that is longer
/// than its colliders are thick could pass through a thin trigger without ever overlapping it.
pub fn seconds_for_a_step(metres: f32, seconds: f64, thickness: f32) -> f64 {
    if metres > 0.0 { f64::from(thickness.min(LONGEST_STEP) / metres) * seconds } else { f64::INFINITY }
}
