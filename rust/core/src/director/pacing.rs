//! The cycle of tension and rest.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::rules::ROUNDING;
use crate::Random;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    BuildUp = 0,
    Peak = 1,
    Fade = 2,
    Relax = 3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PacingRules {
    pub decay_per_second: f64,
    pub min_build_up: f64,
    pub peak_intensity: f64,
    pub calm_intensity: f64,
    /// The least and the most seconds.
    pub peak_duration: [f64; 2],
    pub relax_duration: [f64; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Pacing {
    pub phase: Phase,
    pub intensity: f64,
    pub seconds_in_phase: f64,
    /// How long a peak or a rest lasts. It is drawn as the phase begins.
    pub duration: f64,
}

impl Pacing {
    pub fn spawns(&self) -> bool {
        matches!(self.phase, Phase::BuildUp | Phase::Peak)
    }

    /// The new phase, if there is one. Intensity is judged before it decays, so a report of exactly the peak counts.
    pub fn advance(&mut self, seconds: f64, rules: &PacingRules, random: &mut Random) -> Option<Phase> {
        self.seconds_in_phase += seconds;
        let has_lasted = |least: f64| self.seconds_in_phase + ROUNDING >= least;
        let next = match self.phase {
            Phase::BuildUp if has_lasted(rules.min_build_up) && self.intensity >= rules.peak_intensity.min(1.0) => {
                Some(Phase::Peak)
            }
            Phase::Peak if has_lasted(self.duration) => Some(Phase::Fade),
            Phase::Fade if self.intensity < rules.calm_intensity || self.intensity == 0.0 => Some(Phase::Relax),
            Phase::Relax if has_lasted(self.duration) => Some(Phase::BuildUp),
            _ => None,
        };
        if let Some(phase) = next {
            let [least, most] = if phase == Phase::Peak { rules.peak_duration } else { rules.relax_duration };
            let duration = (least + random.random::<f64>() * (most - least)).max(0.0);
            *self = Self { phase, seconds_in_phase: 0.0, duration, ..*self };
        }
        self.add_intensity(-rules.decay_per_second * seconds);
        next
    }

    pub fn add_intensity(&mut self, amount: f64) {
        if !amount.is_nan() {
            self.intensity = (self.intensity + amount).clamp(0.0, 1.0);
        }
    }
}
