use super::PacingRules;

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
        let limits = [
            ("initial_batch", self.initial_batch, self.mode == Mode::OneShot),
            ("max_alive", self.max_alive, matches!(self.mode, Mode::OneShot | Mode::Maintain)),
            ("total_limit", self.total_limit, true),
        ];
        limits
            .into_iter()
            .find_map(|(name, most, applies)| (applies && (1..count).contains(&most)).then_some((name, most)))
    }

    /// The most that are meant to be alive at once, with the property that says so.
    pub fn peak(&self) -> Option<(&'static str, usize)> {
        let is_one_batch = self.mode == Mode::OneShot || self.max_alive == 0;
        let wanted = if is_one_batch { ("initial_batch", self.initial_batch) } else { ("max_alive", self.max_alive) };
        let limits = [("max_alive", self.max_alive), ("total_limit", self.total_limit)]
            .into_iter()
            .filter(|(_, most)| *most > 0);
        std::iter::once(wanted).chain(limits).min_by_key(|(_, most)| *most)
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
        let ramps = ramp.initial_max_alive > 0 || ramp.max_alive_per_second != 0.0;
        let ramped =
            ramps.then_some((ramp.initial_max_alive as f64 + seconds * ramp.max_alive_per_second + ROUNDING) as usize);
        ramped.into_iter().chain((self.max_alive > 0).then_some(self.max_alive)).min()
    }

    /// When the ramp brings the cap to `max_alive`.
    pub fn seconds_to_peak(&self) -> Option<f64> {
        let ramp = self.ramp_in_use();
        let rise = self.max_alive.checked_sub(ramp.initial_max_alive)?;
        (self.max_alive > 0 && ramp.max_alive_per_second > 0.0).then(|| rise as f64 / ramp.max_alive_per_second)
    }

    pub(super) fn pacing_in_use(&self) -> Option<PacingRules> {
        self.pacing.filter(|_| self.mode != Mode::OneShot)
    }

    /// One shot has no clock to ramp on.
    fn ramp_in_use(&self) -> Ramp {
        self.ramp.filter(|_| self.mode != Mode::OneShot).unwrap_or_default()
    }
}
