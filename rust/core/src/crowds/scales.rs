//! The sizes of a crowd's members, as multiples of the crowd's own.

use rustc_hash::FxHashSet;

/// One that is larger than this is listed, so that a few such need not make everybody search further.
const LARGE: f32 = 1.5;
const SMALLEST: f32 = 0.01;
const LARGEST: f32 = 100.0;

#[derive(Debug, Default)]
pub(super) struct Scales {
    /// Empty until one is not 1.
    by_number: Vec<f32>,
    /// The numbers of those that are larger than `LARGE`.
    pub large: FxHashSet<u32>,
    /// The most that the others have had, and that those have had since the list was last empty.
    most_of_others: f32,
    most_of_large: f32,
}

impl Scales {
    #[inline]
    pub fn of(&self, number: u32) -> f32 {
        self.by_number.get(number as usize).copied().unwrap_or(1.0)
    }

    /// No member that is not listed as large has more.
    pub fn ordinary(&self) -> f32 {
        self.most_of_others.max(1.0)
    }

    /// No member has more.
    #[inline]
    pub fn largest(&self) -> f32 {
        self.ordinary().max(self.most_of_large)
    }

    pub fn set(&mut self, number: u32, scale: f32, capacity: usize) {
        let scale = scale.clamp(SMALLEST, LARGEST);
        if scale == self.of(number) || scale.is_nan() {
            return;
        }
        self.by_number.resize(self.by_number.len().max(capacity), 1.0);
        self.by_number[number as usize] = scale;
        if scale > LARGE {
            self.large.insert(number);
            self.most_of_large = self.most_of_large.max(scale);
            return;
        }
        self.most_of_others = self.most_of_others.max(scale);
        if self.large.remove(&number) && self.large.is_empty() {
            self.most_of_large = 0.0;
        }
    }

    pub fn bytes(&self) -> usize {
        self.by_number.capacity() * size_of::<f32>()
    }
}
