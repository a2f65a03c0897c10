//! A director's properties as plain values, and what follows from them alone.

use super::pacing::PacingRules;

/// Frame times add up with rounding errors, which must not cost a whole spawn.
pub(super) const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    OneShot = 0,
    Continuous = 1,
    Maintain = 2,
    Finite = 3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ramp {
    pub initial_max_alive: usize,
    pub max_alive_per_second: f64,
    pub rate_per_second: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rules {
    pub mode: Mode,
    pub initial_batch: usize,
    pub spawn_rate: f64,
    pub max_spawns_per_frame: usize,
    /// 0 is none.
    pub max_alive: usize,
    /// 0 is none.
    pub total_limit: usize,
    pub delay_before_start: f64,
    pub ramp: Option<Ramp>,
    pub pacing: Option<PacingRules>,
}

/// Rules under which an encounter does not run. Each text names the cause, then the fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("The Maintain mode needs a max_alive. Set it above 0.")]
    NoMaxAlive,
    #[error("The Finite mode needs a total_limit. Set it above 0.")]
    NoTotalLimit,
    #[error("The ramp starts above max_alive. Lower ramp_initial_max_alive or raise max_alive.")]
    RampStartsTooHigh,
    #[error("The One Shot mode has nothing to spawn. Set initial_batch above 0.")]
    NoBatch,
    #[error("The wave can never reach total_limit. Raise spawn_rate or initial_batch.")]
    NoRate,
    #[error("max_spawns_per_frame is 0. Raise it.")]
    NoSpawnsPerFrame,
}

impl Rules {
    pub fn problem(&self) -> Option<Problem> {
        let never_spawns = self.rate_at(0.0) == 0.0 && self.rate_at(1.0) == 0.0;
        match self.mode {
            Mode::Maintain if self.max_alive == 0 => Some(Problem::NoMaxAlive),
            Mode::Finite if self.total_limit == 0 => Some(Problem::NoTotalLimit),
            Mode::OneShot if self.initial_batch == 0 => Some(Problem::NoBatch),
            Mode::Finite if never_spawns && self.initial_batch < self.total_limit => Some(Problem::NoRate),
            _ if self.max_alive > 0 && self.ramp_in_use().initial_max_alive > self.max_alive => {
                Some(Problem::RampStartsTooHigh)
            }
            _ if self.max_spawns_per_frame == 0 => Some(Problem::NoSpawnsPerFrame),
            _ => None,
        }
    }

    /// The property that keeps a wave from having this many, and its value.
    pub fn limit_below(&self, count: usize) -> Option<(&'static str, usize)> {
        let is_too_low = |limit: usize| (1..count).contains(&limit);
        if self.mode == Mode::OneShot && is_too_low(self.initial_batch) {
            Some(("initial_batch", self.initial_batch))
        } else if matches!(self.mode, Mode::OneShot | Mode::Maintain) && is_too_low(self.max_alive) {
            Some(("max_alive", self.max_alive))
        } else if is_too_low(self.total_limit) {
            Some(("total_limit", self.total_limit))
        } else {
            None
        }
    }

    /// The most that are meant to be alive at once, with the property that says so.
    pub fn peak(&self) -> (&'static str, usize) {
        let is_one_batch = self.mode == Mode::OneShot || self.max_alive == 0;
        let mut peak = if is_one_batch { ("initial_batch", self.initial_batch) } else { ("max_alive", self.max_alive) };
        for (property, limit) in [("max_alive", self.max_alive), ("total_limit", self.total_limit)] {
            if limit > 0 && limit < peak.1 {
                peak = (property, limit);
            }
        }
        peak
    }

    /// Spawns per second.
    pub fn rate_at(&self, seconds: f64) -> f64 {
        if self.mode == Mode::OneShot {
            0.0
        } else {
            (self.spawn_rate + seconds * self.ramp_in_use().rate_per_second).max(0.0)
        }
    }

    /// The most alive or waiting. `None` is no cap.
    pub fn cap_at(&self, seconds: f64) -> Option<usize> {
        let ramp = self.ramp_in_use();
        let fixed_cap = (self.max_alive > 0).then_some(self.max_alive);
        if ramp.initial_max_alive == 0 && ramp.max_alive_per_second == 0.0 {
            return fixed_cap;
        }
        let ramped = (ramp.initial_max_alive as f64 + seconds * ramp.max_alive_per_second + ROUNDING) as usize;
        Some(fixed_cap.map_or(ramped, |cap| cap.min(ramped)))
    }

    /// When the ramp brings the cap to `max_alive`.
    pub fn seconds_to_peak(&self) -> Option<f64> {
        let ramp = self.ramp_in_use();
        let rise = self.max_alive.checked_sub(ramp.initial_max_alive)?;
        (self.max_alive > 0 && ramp.max_alive_per_second > 0.0).then(|| rise as f64 / ramp.max_alive_per_second)
    }

    pub(super) fn pacing_in_use(&self) -> Option<PacingRules> {
        if self.mode == Mode::OneShot { None } else { self.pacing }
    }

    /// The One Shot mode has no clock to ramp on.
    fn ramp_in_use(&self) -> Ramp {
        if self.mode == Mode::OneShot { Ramp::default() } else { self.ramp.unwrap_or_default() }
    }
}
