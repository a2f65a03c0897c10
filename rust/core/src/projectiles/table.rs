//! A drawn curve, sampled once so that no projectile has to ask the engine.

const SEGMENTS: usize = 256;
/// Over a shorter span, rounding would swamp the difference of two sums.
const SHORTEST_SPAN: f32 = 2e-4;

/// A function from 0 to 1, and level beyond those.
#[derive(Debug, PartialEq)]
pub struct Table {
    values: Vec<f32>,
    /// The area under it, up to each value.
    areas: Vec<f32>,
}

impl Table {
    pub fn new(mut sample: impl FnMut(f32) -> f32) -> Self {
        let mut values = Vec::with_capacity(SEGMENTS + 1);
        let mut areas = Vec::with_capacity(SEGMENTS + 1);
        let mut area = 0.0;
        for index in 0..=SEGMENTS {
            let value = sample(index as f32 / SEGMENTS as f32);
            let value = if value.is_nan() { 0.0 } else { value.clamp(-1e6, 1e6) };
            if let Some(last) = values.last() {
                area += value.midpoint(*last) / SEGMENTS as f32;
            }
            values.push(value);
            areas.push(area);
        }
        Self { values, areas }
    }

    /// Through values at even steps.
    pub fn through(values: &[f32]) -> Self {
        let at = |index: usize| values.get(index).or(values.last()).copied().unwrap_or(1.0);
        Self::new(|share| {
            let place = share * values.len().saturating_sub(1) as f32;
            at(place as usize) + (at(place as usize + 1) - at(place as usize)) * place.fract()
        })
    }

    #[inline]
    pub fn at(&self, share: f32) -> f32 {
        let (index, rest) = segment_at(share);
        self.values[index] + (self.values[index + 1] - self.values[index]) * rest
    }

    /// With this in place of `at`, a sharp bend has the same effect however the ticks fall on it.
    #[inline]
    pub fn mean(&self, from: f32, to: f32) -> f32 {
        if to - from < SHORTEST_SPAN {
            return self.at(from.midpoint(to));
        }
        (self.area_to(to) - self.area_to(from)) / (to - from)
    }

    #[inline]
    fn area_to(&self, share: f32) -> f32 {
        let (index, rest) = segment_at(share);
        let value = self.at(share);
        let beyond = share - share.clamp(0.0, 1.0);
        self.areas[index] + value.midpoint(self.values[index]) * rest / SEGMENTS as f32 + value * beyond
    }
}

#[inline]
fn segment_at(share: f32) -> (usize, f32) {
    let place = share.clamp(0.0, 1.0) * SEGMENTS as f32;
    let index = (place as usize).min(SEGMENTS - 1);
    (index, place - index as f32)
}
