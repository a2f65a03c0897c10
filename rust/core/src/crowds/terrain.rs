//! The ground's height where there is no navmesh. It is learnt cell by cell, where members come.

use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::body::{Body, HALTED, LACKS_GROUND};
use super::grid::nearest_whole;

/// The side of a cell, for members that are near and for those that are far.
const CELL_SIZES: [f32; 2] = [1.0, 4.0];
const CELLS_PER_TICK: usize = 12;
/// After this a cell is measured again, because levels change.
const TICKS_TRUSTED: [u32; 2] = [1800, 7200];
/// Past this many it starts again, so that a long journey cannot fill the memory.
const MOST_CELLS: usize = 1 << 17;

const CORNERS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

type Key = (IVec2, u8);

#[derive(Clone, Copy, Debug)]
struct Cell {
    /// At its corners. NaN where there is no ground at all.
    heights: [f32; 4],
    measured_at: u32,
}

#[derive(Debug, Default)]
pub(super) struct Terrain {
    cells: FxHashMap<Key, Cell>,
    /// For each size, where members asked.
    questions: [Vec<Vec3>; 2],
}

#[inline]
fn key_of(at: Vec2, size: usize) -> Key {
    let scaled = at * CELL_SIZES[size].recip();
    (nearest_whole(scaled - 0.5), size as u8)
}

#[inline]
fn size_for(body: &Body) -> usize {
    // One that stands decides less often than its distance asks for.
    usize::from(body.level() > 2 + u32::from(body.is(HALTED)))
}

impl Terrain {
    /// The body's own where the ground is not known, which it then asks about.
    #[inline]
    pub fn height_for(&self, body: &mut Body, at: Vec2, ticks: u32) -> f32 {
        let look_up = |size| self.cells.get(&key_of(at, size)).map(|cell| (cell, size));
        if body.velocity == Vec2::ZERO && size_for(body) == 1 && !body.is(LACKS_GROUND) {
            return body.y;
        }
        let found = look_up(size_for(body));
        body.set(
            LACKS_GROUND,
            found.is_none_or(|(cell, size)| ticks.wrapping_sub(cell.measured_at) > TICKS_TRUSTED[size]),
        );
        let Some((Cell { heights: [a, b, c, d], .. }, size)) =
            found.or_else(|| look_up(1).filter(|_| body.velocity != Vec2::ZERO))
        else {
            return body.y;
        };
        let share = at * CELL_SIZES[size].recip() - key_of(at, size).0.as_vec2();
        let (front, back) = (a + (b - a) * share.x, c + (d - c) * share.x);
        Some(front + (back - front) * share.y).filter(|height| !height.is_nan()).unwrap_or(body.y)
    }

    #[inline]
    pub fn note(&mut self, body: &Body) {
        if body.is(LACKS_GROUND) {
            let (size, questions) = (size_for(body), &mut self.questions[size_for(body)]);
            let is_asked = |other: &Vec3| key_of(Vec2::new(other.x, other.z), size) == key_of(body.at, size);
            if questions.len() < 16 * CELLS_PER_TICK && !questions.last().is_some_and(is_asked) {
                questions.push(body.position());
            }
        }
    }

    pub fn learn(&mut self, ticks: u32, mut height_at: impl FnMut(Vec3) -> Option<f32>) {
        if self.cells.len() > MOST_CELLS {
            self.cells.clear();
        }
        for (size, questions) in self.questions.iter_mut().enumerate() {
            let (mut left, is_fresh) =
                (CELLS_PER_TICK, |cell: &&Cell| ticks.wrapping_sub(cell.measured_at) <= TICKS_TRUSTED[size]);
            // Only from a recent one, or an old height could be handed on for ever.
            let is_recent = |cell: &&Cell| ticks.wrapping_sub(cell.measured_at) <= TICKS_TRUSTED[size] / 8;
            for point in questions.drain(..) {
                let key = key_of(Vec2::new(point.x, point.z), size);
                if left == 0 || self.cells.get(&key).filter(is_fresh).is_some() {
                    continue;
                }
                left -= 1;
                let found = CORNERS.map(|corner| {
                    let (at, corner) =
                        ((key.0.as_vec2() + corner.as_vec2()) * CELL_SIZES[size], key.0.wrapping_add(corner));
                    let of_a_neighbour = |index: usize| {
                        self.cells
                            .get(&(corner.wrapping_sub(CORNERS[index]), key.1))
                            .filter(is_recent)
                            .map(|it| it.heights[index])
                    };
                    let known = (0..4).filter_map(of_a_neighbour).find(|height| !height.is_nan());
                    known.or_else(|| height_at(Vec3::new(at.x, point.y, at.y)))
                });
                let mean = found.iter().flatten().sum::<f32>() / found.iter().flatten().count() as f32;
                self.cells.insert(key, Cell { heights: found.map(|it| it.unwrap_or(mean)), measured_at: ticks });
            }
        }
    }
}
