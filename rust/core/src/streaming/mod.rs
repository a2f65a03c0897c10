//! Finding the records near a point, at a cost that does not grow with those that are far.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::Bounds;

/// The smallest cells are 2⁵ m across.
const SMALLEST_SIZE: u32 = 5;

/// Each item is filed once, by its centre, in cells that are at least as large as it is.
#[derive(Debug)]
pub struct Atlas<Id> {
    cells: FxHashMap<(IVec2, u32), Vec<(Bounds, Id)>>,
    sizes_in_use: u32,
}

impl<Id> Default for Atlas<Id> {
    fn default() -> Self {
        Self { cells: FxHashMap::default(), sizes_in_use: 0 }
    }
}

fn cell_at(point: Vec2, size: u32) -> IVec2 {
    (point / (1_u32 << size) as f32).floor().as_ivec2()
}

fn key_of(bounds: Bounds) -> (IVec2, u32) {
    let size = (bounds.size().xz().max_element() as u32).clamp(1, 1 << 30).ilog2().max(SMALLEST_SIZE - 1) + 1;
    (cell_at(bounds.centre().xz(), size), size)
}

impl<Id: Copy + PartialEq> Atlas<Id> {
    pub fn insert(&mut self, id: Id, bounds: Bounds) {
        self.sizes_in_use |= 1 << key_of(bounds).1;
        self.cells.entry(key_of(bounds)).or_default().push((bounds, id));
    }

    /// With the bounds that it was inserted with.
    pub fn remove(&mut self, id: Id, bounds: Bounds) {
        let Some(cell) = self.cells.get_mut(&key_of(bounds)) else { return };
        cell.iter().rposition(|(_, other)| *other == id).map(|index| cell.swap_remove(index));
        if cell.is_empty() {
            self.cells.remove(&key_of(bounds));
        }
    }

    pub fn for_each_touching(&self, region: Bounds, mut visit: impl FnMut(Id, &Bounds)) {
        let mut look_in = |cell: &Vec<(Bounds, Id)>| {
            cell.iter().filter(|(bounds, _)| bounds.touches(&region)).for_each(|(bounds, id)| visit(*id, bounds));
        };
        let across = region.size().xz() / (1 << SMALLEST_SIZE) as f32;
        if across.x * across.y > self.cells.len() as f32 {
            return self.cells.values().for_each(look_in);
        }
        for size in (SMALLEST_SIZE..u32::BITS).filter(|size| self.sizes_in_use & 1 << size != 0) {
            let half = (1_u32 << size) as f32 / 2.0;
            let (first, last) = (cell_at(region.min.xz() - half, size), cell_at(region.max.xz() + half, size));
            let cells = (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
            cells.filter_map(|cell| self.cells.get(&(cell, size))).for_each(&mut look_in);
        }
    }
}

impl Bounds {
    pub fn distance_to(&self, point: Vec3) -> f32 {
        self.nearest_to(point).distance(point)
    }

    pub fn nearest_to(&self, point: Vec3) -> Vec3 {
        point.max(self.min).min(self.max)
    }

    /// With all that it would pass on that way.
    pub fn swept(self, by: Vec3) -> Self {
        self.with(Self { min: self.min + by, max: self.max + by })
    }
}
