//! SpawnBudgetPacing: the resource that holds a director's `PacingRules`.

use godot::prelude::*;
use spawn_budget_core::director::{PacingRules, Phase};

use crate::classes::setters;

/// Gives a director's encounter a cycle of tension and rest.
///
/// The game reports stress. Spawning builds up until the intensity peaks, stops until it has faded, and rests.
///
/// ```gdscript
/// var director := SpawnBudgetDirector.new()
/// director.pacing = SpawnBudgetPacing.new()
/// director.add_intensity(0.2)  # When the player is hurt.
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct SpawnBudgetPacing {
    /// How fast the intensity, from 0 to 1, falls.
    #[export(range = (0.0, 1.0, 0.01, suffix = "/s"))]
    #[var(set)]
    #[init(val = 0.05)]
    decay_per_second: f64,
    /// The least time that the build-up lasts.
    #[export(range = (0.0, 120.0, 0.5, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 15.0)]
    min_build_up: f64,
    /// The intensity at which the build-up turns into the peak.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = 0.9)]
    peak_intensity: f64,
    /// How long the peak goes on spawning: a time is drawn between `x` and `y`.
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:s")]
    #[init(val = Vector2::new(3.0, 5.0))]
    peak_duration: Vector2,
    /// The fade lasts until the intensity is under this.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = 0.3)]
    calm_intensity: f64,
    /// How long the rest lasts: a time is drawn between `x` and `y`.
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:s")]
    #[init(val = Vector2::new(30.0, 45.0))]
    relax_duration: Vector2,
    base: Base<Resource>,
}

setters!(SpawnBudgetPacing {
    set_decay_per_second => decay_per_second: [f64],
    set_min_build_up => min_build_up: [f64],
    set_peak_intensity => peak_intensity: [f64],
    set_peak_duration => peak_duration: [Vector2],
    set_calm_intensity => calm_intensity: [f64],
    set_relax_duration => relax_duration: [Vector2],
});

#[godot_api(secondary)]
impl SpawnBudgetPacing {
    /// Spawns normally, until the intensity peaks.
    #[constant]
    const PHASE_BUILD_UP: i64 = Phase::BuildUp as i64;
    /// Keeps spawning for `peak_duration`.
    #[constant]
    const PHASE_PEAK: i64 = Phase::Peak as i64;
    /// Spawns nothing, until the intensity is under `calm_intensity`.
    #[constant]
    const PHASE_FADE: i64 = Phase::Fade as i64;
    /// Spawns nothing for `relax_duration`.
    #[constant]
    const PHASE_RELAX: i64 = Phase::Relax as i64;

    pub(super) fn rules(&self) -> PacingRules {
        let range = |seconds: Vector2| [seconds.x.into(), seconds.y.into()];
        PacingRules {
            decay_per_second: self.decay_per_second,
            min_build_up: self.min_build_up,
            peak_intensity: self.peak_intensity,
            calm_intensity: self.calm_intensity,
            peak_duration: range(self.peak_duration),
            relax_duration: range(self.relax_duration),
        }
    }

    fn edited(&mut self) {
        self.base_mut().emit_changed();
    }
}
