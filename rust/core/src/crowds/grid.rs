//! The bodies are kept sorted by cell. The cells wrap round, so a crowd may be spread over any distance.

use std::ops::Range;

use glam::{IVec2, Vec2};

#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    column_bits: u32,
    /// The last column and the last row.
    last: IVec2,
    cells_per_metre: f32,
}

impl Shape {
    /// With about one cell for each body.
    pub fn new(count: usize, cell_size: f32) -> Self {
        let bits = count.max(64).next_power_of_two().trailing_zeros();
        let (column_bits, row_bits) = (bits.div_ceil(2), bits / 2);
        Self { column_bits, last: IVec2::new(1 << column_bits, 1 << row_bits) - 1, cells_per_metre: 1.0 / cell_size }
    }

    pub fn cells(&self) -> u32 {
        (self.last.y as u32 + 1) << self.column_bits
    }

    pub fn cell_size(&self) -> f32 {
        1.0 / self.cells_per_metre
    }

    #[inline]
    pub fn key(&self, at: Vec2) -> u32 {
        let cell = self.cell(at) & self.last;
        (cell.y << self.column_bits | cell.x) as u32
    }

    #[inline]
    fn cell(&self, at: Vec2) -> IVec2 {
        nearest_whole(at * self.cells_per_metre)
    }
}

/// Adding 1.5 × 2²³ to a float leaves the nearest whole number in its low bits, at a fraction of the cost of rounding
/// and a cast.
#[inline]
pub(super) fn nearest_whole(point: Vec2) -> IVec2 {
    const ROUNDER: f32 = 12_582_912.0;
    const MOST: Vec2 = Vec2::splat(4_000_000.0);
    let rounded = point.max(-MOST).min(MOST) + ROUNDER;
    IVec2::new(rounded.x.to_bits() as i32, rounded.y.to_bits() as i32) - ROUNDER.to_bits() as i32
}

#[derive(Debug)]
pub(super) struct Grid {
    pub shape: Shape,
    /// Where each cell's bodies start, and then where the sorted ones end.
    starts: Vec<u32>,
}

impl Default for Grid {
    fn default() -> Self {
        let shape = Shape::new(0, 1.0);
        Self { shape, starts: vec![0; shape.cells() as usize + 3] }
    }
}

impl Grid {
    pub fn sorted_count(&self) -> usize {
        self.starts[self.shape.cells() as usize] as usize
    }

    /// A counting sort. Gives `place` the old and the new index of each key, in order. The key `shape.cells()` is
    /// left out.
    #[inline]
    pub fn sort(&mut self, shape: Shape, keys: &[u32], mut place: impl FnMut(usize, usize)) {
        let length = shape.cells() as usize + 3;
        self.shape = shape;
        self.starts.clear();
        self.starts.reserve_exact(length);
        self.starts.resize(length, 0);
        // Counted two places on, so that after the sums and the placing each cell has its own start.
        for key in keys {
            self.starts[*key as usize + 2] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        for (old, key) in keys.iter().enumerate().filter(|(_, key)| **key != shape.cells()) {
            let next = &mut self.starts[*key as usize + 1];
            place(old, *next as usize);
            *next += 1;
        }
    }

    /// Runs of indices that hold every sorted body in the rectangle, none twice, and some others.
    #[inline]
    pub fn visit_runs(&self, min: Vec2, max: Vec2, mut visit: impl FnMut(Range<usize>)) {
        let Shape { column_bits, last, .. } = self.shape;
        let first = self.shape.cell(min);
        let span = (self.shape.cell(max) - first).max(IVec2::ZERO).min(last);
        let left = first.x & last.x;
        let right = (left + span.x).min(last.x) + 1;
        // How many columns lie past the last one, and so at the start of the row.
        let wrapped = left + span.x - last.x;
        for row in first.y..first.y + span.y + 1 {
            let start = |column: i32| self.starts[(((row & last.y) << column_bits) + column) as usize] as usize;
            let mut run = start(left)..start(right);
            // A loop, so that `visit` is called from one place and is inlined once.
            for is_last in [wrapped <= 0, true] {
                visit(run);
                if is_last {
                    break;
                }
                run = start(0)..start(wrapped);
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.starts.capacity() * size_of::<u32>()
    }
}
