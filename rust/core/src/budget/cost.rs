//! Predicting what an item of work will cost, from the last few of its kind.

const REMEMBERED: usize = 8;

/// What one kind of work has cost lately.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    recent_milliseconds: [f32; REMEMBERED],
    samples: usize,
}

impl Cost {
    pub fn record(&mut self, milliseconds: f64) {
        self.recent_milliseconds[self.samples % REMEMBERED] = milliseconds as f32;
        self.samples += 1;
    }

    /// The second highest of the recent samples. That is cautious, yet ignores one hiccup, or a first use that loaded
    /// shaders. Work that was never measured is taken not to fit, so it runs as the first item of a frame.
    pub fn predict(&self) -> f64 {
        let mut highest = 0.0_f32;
        let mut second = 0.0_f32;
        for sample in self.recent_milliseconds {
            second = second.max(sample.min(highest));
            highest = highest.max(sample);
        }
        match self.samples {
            0 => f64::INFINITY,
            1 => highest.into(),
            _ => second.into(),
        }
    }

    /// The middle one of the recent samples, for people to read.
    pub fn typical(&self) -> Option<f64> {
        let mut recent = self.recent_milliseconds;
        let known = &mut recent[..self.samples.min(REMEMBERED)];
        known.sort_unstable_by(f32::total_cmp);
        known.get(known.len().checked_sub(1)? / 2).copied().map(f64::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(samples: &[f64]) -> f64 {
        let mut cost = Cost::default();
        for &sample in samples {
            cost.record(sample);
        }
        cost.predict()
    }

    #[test]
    fn unmeasured_work_never_fits() {
        assert_eq!(after(&[]), f64::INFINITY);
    }

    #[test]
    fn one_hiccup_is_ignored_and_two_are_believed() {
        assert_eq!(after(&[40.0, 0.25, 0.25]), 0.25);
        assert_eq!(after(&[0.25, 2.0, 0.25, 2.0]), 2.0);
    }

    #[test]
    fn old_costs_are_forgotten() {
        assert_eq!(after(&[2.0, 2.0, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]), 0.5);
    }
}
