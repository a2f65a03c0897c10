//! Finding a streamer's records near a point, at a cost that does not grow with those that are far.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::Bounds;

/// The cells of level n are 2ⁿ m across.
const LOWEST_LEVEL: u32 = 5;

/// Grids over X and Z, one for each level of size.
///
/// Each item is in one cell only: the one that has its centre, on a level whose cells are at least as large as it is.
#[derive(Debug)]
pub struct BoundsGrid<Id> {
    cells: FxHashMap<CellKey, Vec<(Bounds, Id)>>,
    /// One bit for each level that has ever had an item.
    levels_in_use: u32,
}

/// A cell's coordinates, and its level.
type CellKey = (IVec2, u32);

impl<Id> Default for BoundsGrid<Id> {
    fn default() -> Self {
        Self { cells: FxHashMap::default(), levels_in_use: 0 }
    }
}

fn cell_width(level: u32) -> f32 {
    (1_u32 << level) as f32
}

fn cell_at(point: Vec2, level: u32) -> IVec2 {
    (point / cell_width(level)).floor().as_ivec2()
}

fn key_of(bounds: Bounds) -> CellKey {
    let width = (bounds.size().xz().max_element() as u32).clamp(1, 1 << 30);
    let level = (width.ilog2() + 1).max(LOWEST_LEVEL);
    (cell_at(bounds.centre().xz(), level), level)
}

impl<Id: Copy + PartialEq> BoundsGrid<Id> {
    pub fn insert(&mut self, id: Id, bounds: Bounds) {
        let (cell, level) = key_of(bounds);
        self.levels_in_use |= 1 << level;
        self.cells.entry((cell, level)).or_default().push((bounds, id));
    }

    /// With the bounds that it was inserted with.
    pub fn remove(&mut self, id: Id, bounds: Bounds) {
        let key = key_of(bounds);
        let Some(items) = self.cells.get_mut(&key) else { return };
        if let Some(index) = items.iter().rposition(|(_, other)| *other == id) {
            items.swap_remove(index);
        }
        if items.is_empty() {
            self.cells.remove(&key);
        }
    }

    pub fn for_each_touching(&self, region: Bounds, mut visit: impl FnMut(Id, &Bounds)) {
        let mut visit_cell = |items: &[(Bounds, Id)]| {
            for (bounds, id) in items {
                if bounds.touches(&region) {
                    visit(*id, bounds);
                }
            }
        };
        // A region that covers more cells than there are is quicker to search by going through those that there are.
        let cells_across = region.size().xz() / cell_width(LOWEST_LEVEL);
        if cells_across.x * cells_across.y > self.cells.len() as f32 {
            for items in self.cells.values() {
                visit_cell(items);
            }
            return;
        }
        for level in (LOWEST_LEVEL..u32::BITS).filter(|level| self.levels_in_use & (1 << level) != 0) {
            // An item reaches at most this far out of its cell.
            let overhang = cell_width(level) / 2.0;
            let first = cell_at(region.min.xz() - overhang, level);
            let last = cell_at(region.max.xz() + overhang, level);
            for y in first.y..=last.y {
                for x in first.x..=last.x {
                    if let Some(items) = self.cells.get(&(IVec2::new(x, y), level)) {
                        visit_cell(items);
                    }
                }
            }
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

    /// Grown to hold all that it would pass through if it were moved by this.
    pub fn swept(self, by: Vec3) -> Self {
        self.with(Self { min: self.min + by, max: self.max + by })
    }
}
