//! The resource that sets the tiers of tick groups.

use std::sync::Arc;

use godot::prelude::*;
use spawn_budget_core::ticks::Tiers;
use spawn_budget_paired::paired;

use crate::classes::setters;
use crate::engine::count_from;
use crate::features::ticks::profile::ProfileResource;
use crate::space::{METRE_2D, METRE_3D};

#[paired]
/// Says where the tiers of tick group clients begin, and how often each runs.
///
/// ```gdscript
/// var profile := TickGroupProfile.new()
/// profile.intervals = [0.0, 0.1, -1.0]  # The last tier sleeps.
/// profile.distances = [profile.distances[0], 4.0 * profile.distances[1]]
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct TickGroupProfile {
    /// Seconds per tier, rounded to whole physics ticks. The last serves all further tiers. A negative one sleeps: no
    /// calls, and the time is not made up on waking.
    #[export]
    #[var(set)]
    #[init(val = Tiers::DEFAULT_INTERVALS.into())]
    intervals: PackedFloat64Array,
    /// The distance at which each further tier begins.
    #[export]
    #[var(set)]
    #[init(val = Self::DISTANCES.into())]
    distances: PackedFloat64Array,
    /// The share of a distance to pass before dropping a tier.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = Tiers::DEFAULT_HYSTERESIS)]
    hysteresis: f64,
    /// Tiers added while out of view, beyond the first distance.
    #[export(range = (0.0, 4.0, or_greater))]
    #[var(set)]
    out_of_view_tiers: i64,
    /// Above 0, only this many clients of this profile, the nearest, get tier 0.
    #[export(range = (0.0, 256.0, or_greater))]
    #[var(set)]
    max_full_rate: i64,
    #[init(val = Arc::new(Self::tiers_of(&Tiers::DEFAULT_INTERVALS, &Self::DISTANCES, Tiers::DEFAULT_HYSTERESIS)))]
    tiers: Arc<Tiers>,
    base: Base<Resource>,
}

#[paired]
setters!(TickGroupProfile {
    set_intervals => intervals: [PackedFloat64Array],
    set_distances => distances: [PackedFloat64Array],
    set_hysteresis => hysteresis: [f64],
    set_out_of_view_tiers => out_of_view_tiers: [i64],
    set_max_full_rate => max_full_rate: [i64],
});

#[paired]
impl TickGroupProfile {
    const DISTANCES: [f64; 2] = by_dimension!(Tiers::DEFAULT_DISTANCES, [1280.0, 2560.0]);

    fn tiers_of(intervals: &[f64], distances: &[f64], hysteresis: f64) -> Tiers {
        let metres: Vec<_> = distances.iter().map(|distance| distance / f64::from(METRE_3D)).collect();
        let mut tiers = Tiers::new(intervals, &metres, hysteresis);
        tiers.spares_the_view = IS_2D;
        tiers
    }

    fn edited(&mut self) {
        let mut tiers = Self::tiers_of(self.intervals.as_slice(), self.distances.as_slice(), self.hysteresis);
        tiers.out_of_view_tiers = count_from(self.out_of_view_tiers).min(64);
        tiers.max_full_rate = count_from(self.max_full_rate);
        self.tiers = Arc::new(tiers);
        self.base_mut().emit_changed();
    }
}

#[paired]
#[godot_dyn]
impl ProfileResource for TickGroupProfile {
    fn tiers(&self) -> Arc<Tiers> {
        self.tiers.clone()
    }

    fn warnings(&self) -> Vec<String> {
        let path = self.base().get_path();
        let name = if path.is_empty() { String::new() } else { format!(" \"{path}\"") };
        self.tiers.problems.iter().map(|problem| format!("TickGroupProfile{name}: {problem}")).collect()
    }
}
