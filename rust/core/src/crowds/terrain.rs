//! The ground's height where there is no navmesh. It is measured cell by cell, where members come.

use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::body::{Body, HALTED, LACKS_GROUND, flat};
use super::grid::nearest_whole;

/// The side of a cell, for members that are near and for those that are far.
const CELL_SIZES: [f32; 2] = [1.0, 4.0];
/// The index of the larger size.
const COARSE: usize = 1;
const CELLS_PER_TICK: usize = 12;
/// After this a cell is measured again, because levels change.
const TICKS_TRUSTED: [u32; 2] = [1800, 7200];
/// Past this many it starts again, so that a long journey cannot fill the memory.
const MOST_CELLS: usize = 1 << 17;

const CORNERS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

/// A cell, and the index of its size.
type Key = (IVec2, u8);

#[derive(Clone, Copy, Debug)]
struct Cell {
    /// At its corners. NaN where there is no ground at all.
    heights: [f32; 4],
    measured_at: u32,
}

impl Cell {
    #[inline]
    fn age(&self, ticks: u32) -> u32 {
        ticks.wrapping_sub(self.measured_at)
    }
}

#[derive(Debug, Default)]
pub(super) struct Terrain {
    cells: FxHashMap<Key, Cell>,
    /// For each size, where members lacked a height in the last tick.
    requests: [Vec<Vec3>; 2],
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
    /// The height of the ground at a point of the body's way. Where that is not known it is the body's own, and the
    /// body is marked with `LACKS_GROUND`.
    #[inline]
    pub fn height_for(&self, body: &mut Body, at: Vec2, ticks: u32) -> f32 {
        let stands = body.velocity == Vec2::ZERO;
        if stands && size_for(body) == COARSE && !body.is(LACKS_GROUND) {
            return body.y;
        }
        let look_up = |size| self.cells.get(&key_of(at, size)).map(|cell| (cell, size));
        let mut found = look_up(size_for(body));
        body.set(LACKS_GROUND, found.is_none_or(|(cell, size)| cell.age(ticks) > TICKS_TRUSTED[size]));
        if found.is_none() && !stands {
            found = look_up(COARSE);
        }
        let Some((Cell { heights: [a, b, c, d], .. }, size)) = found else { return body.y };
        let share = at * CELL_SIZES[size].recip() - key_of(at, size).0.as_vec2();
        let front = a + (b - a) * share.x;
        let back = c + (d - c) * share.x;
        let height = front + (back - front) * share.y;
        if height.is_nan() { body.y } else { height }
    }

    /// Asks `measure` for the cell under a body that lacks it.
    #[inline]
    pub fn request_height(&mut self, body: &Body) {
        if !body.is(LACKS_GROUND) {
            return;
        }
        let size = size_for(body);
        let requests = &mut self.requests[size];
        let is_in_same_cell = |other: &Vec3| key_of(flat(*other), size) == key_of(body.at, size);
        if requests.len() < 16 * CELLS_PER_TICK && !requests.last().is_some_and(is_in_same_cell) {
            requests.push(body.position());
        }
    }

    /// Measures a few of the requested cells of each size, and forgets the other requests.
    pub fn measure(&mut self, ticks: u32, mut height_at: impl FnMut(Vec3) -> Option<f32>) {
        if self.cells.len() > MOST_CELLS {
            self.cells.clear();
        }
        for (size, requests) in self.requests.iter_mut().enumerate() {
            let is_fresh = |cell: &Cell| cell.age(ticks) <= TICKS_TRUSTED[size];
            let mut left = CELLS_PER_TICK;
            for point in requests.drain(..) {
                let key = key_of(flat(point), size);
                if left == 0 || self.cells.get(&key).is_some_and(is_fresh) {
                    continue;
                }
                left -= 1;
                let found = CORNERS.map(|corner| {
                    let at = (key.0.as_vec2() + corner.as_vec2()) * CELL_SIZES[size];
                    height_in_neighbours(&self.cells, key.0.wrapping_add(corner), size, ticks)
                        .or_else(|| height_at(Vec3::new(at.x, point.y, at.y)))
                });
                let mean = found.iter().flatten().sum::<f32>() / found.iter().flatten().count() as f32;
                self.cells.insert(key, Cell { heights: found.map(|it| it.unwrap_or(mean)), measured_at: ticks });
            }
        }
    }
}

/// The height at a corner, from one of the four cells that share it. Only a recent cell counts, or an old height could
/// be handed on for ever.
fn height_in_neighbours(cells: &FxHashMap<Key, Cell>, corner: IVec2, size: usize, ticks: u32) -> Option<f32> {
    (0..CORNERS.len()).find_map(|index| {
        let cell = cells.get(&(corner.wrapping_sub(CORNERS[index]), size as u8))?;
        let height = cell.heights[index];
        (cell.age(ticks) <= TICKS_TRUSTED[size] / 8 && !height.is_nan()).then_some(height)
    })
}
