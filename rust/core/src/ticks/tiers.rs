//! A profile's tiers: where each begins, and how often its clients run.

/// No client waits longer than this between two calls.
const MOST_TICKS: f64 = 3600.0;

/// How often a client runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    /// The engine runs it, exactly as without a client.
    #[default]
    Full,
    /// Once in this many physics ticks.
    Every(u32),
    Asleep,
}

/// A profile, made fit for use.
#[derive(Clone, Debug, PartialEq)]
pub struct Tiers {
    pub out_of_view_tiers: usize,
    /// 0 is no limit.
    pub max_full_rate: usize,
    pub hysteresis: f32,
    /// Nothing in view is throttled.
    pub spares_the_view: bool,
    /// What was wrong with the values, each with what is used instead and the fix.
    pub problems: Vec<&'static str>,
    intervals: Vec<f64>,
    distances: Vec<f32>,
}

impl Default for Tiers {
    fn default() -> Self {
        Self::new(&Self::DEFAULT_INTERVALS, &Self::DEFAULT_DISTANCES, Self::DEFAULT_HYSTERESIS)
    }
}

impl Tiers {
    /// At 60 ticks a second the slowest is 5 ticks, under which `lerp(x, 20 * delta)` is still stable.
    pub const DEFAULT_INTERVALS: [f64; 3] = [0.0, 0.05, 0.083];
    pub const DEFAULT_DISTANCES: [f64; 2] = [20.0, 40.0];
    pub const DEFAULT_HYSTERESIS: f64 = 0.1;

    pub fn new(intervals: &[f64], distances: &[f64], hysteresis: f64) -> Self {
        let mut kept: Vec<_> = distances.iter().filter(|metres| **metres >= 0.0).map(|metres| *metres as f32).collect();
        let checks = [
            (
                intervals.is_empty(),
                "intervals is empty, so everything runs at full rate. Give one interval for each tier.",
            ),
            (
                intervals.iter().any(|seconds| seconds.is_nan()),
                "an interval is NaN, so that tier runs at full rate. Give it a number.",
            ),
            (
                intervals.first().is_some_and(|first| first.abs() > 0.0),
                "tier 0 always runs at full rate. Make the first interval 0.",
            ),
            (
                kept.len() < distances.len(),
                "a distance is NaN or negative, and is skipped. Give it a number of 0 or more.",
            ),
            (!kept.is_sorted(), "distances is not in rising order, and is used sorted. Sort it."),
        ];
        kept.sort_by(f32::total_cmp);
        Self {
            out_of_view_tiers: 0,
            max_full_rate: 0,
            spares_the_view: false,
            hysteresis: (hysteresis as f32).clamp(0.0, 1.0),
            problems: checks.into_iter().filter_map(|(applies, problem)| applies.then_some(problem)).collect(),
            intervals: intervals.to_vec(),
            distances: kept,
        }
    }

    /// A tier's edge must be passed by the hysteresis on the way out, and only reached on the way in.
    pub fn tier_by_distance(&self, distance: f32, before: Option<usize>) -> usize {
        let is_past = |(index, edge): &(usize, &f32)| {
            let was_inside = before.is_some_and(|tier| tier <= *index);
            distance >= **edge * if was_inside { 1.0 + self.hysteresis } else { 1.0 }
        };
        self.distances.iter().enumerate().take_while(is_past).count()
    }

    /// Whether being out of view adds tiers at this distance.
    pub fn minds_the_view(&self, distance: f32) -> bool {
        self.out_of_view_tiers > 0 && self.distances.first().is_none_or(|edge| distance >= *edge)
    }

    pub fn pace(&self, tier: usize, ticks_per_second: f64) -> Pace {
        if tier == 0 {
            return Pace::Full;
        }
        match self.intervals.get(tier).or(self.intervals.last()) {
            Some(seconds) if *seconds < 0.0 => Pace::Asleep,
            Some(seconds) if seconds * ticks_per_second >= 1.5 => {
                Pace::Every((seconds * ticks_per_second).round().min(MOST_TICKS) as u32)
            }
            _ => Pace::Full,
        }
    }
}
