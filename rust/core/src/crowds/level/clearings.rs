//! Where the tiles are plain, level ground. Most strides are there, and one look at this small table settles them.

use glam::{IVec2, Vec2};

use super::Level;
use super::tile::{Tile, cell_of, cells_between, tile_of};

/// The table is this many tiles wide, and wraps round.
const ACROSS: i32 = 64;

#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Clearing {
    key: IVec2,
    /// It holds in that period only, so that the tile still hears of its use in each.
    period: u32,
    /// The top and the layers of the slab that is its ground. Infinitely low where it has none.
    floor: f32,
    layers: u32,
    /// The cells that have anything else.
    cluttered: u64,
}

const UNKNOWN: Clearing = Clearing { key: IVec2::MIN, period: 0, floor: 0.0, layers: 0, cluttered: u64::MAX };

#[derive(Debug, Default)]
pub(super) struct Clearings(Vec<Clearing>);

#[inline]
fn index_of(key: IVec2) -> usize {
    ((key.y & (ACROSS - 1)) * ACROSS + (key.x & (ACROSS - 1))) as usize
}

impl Clearings {
    /// For a tile that has been used or cut.
    pub fn note(&mut self, key: IVec2, tile: &Tile) {
        let period = tile.used_in.load(std::sync::atomic::Ordering::Relaxed);
        let mut slabs = tile.contents.iter().flat_map(|contents| &contents.slabs);
        let (floor, layers) =
            slabs.next().map_or((f32::NEG_INFINITY, 0), |slab| (slab.bounds.max.y, slab.layers as u32));
        let cluttered = if slabs.next().is_some() { u64::MAX } else { tile.cluttered_cells() };
        self.0.resize((ACROSS * ACROSS) as usize, UNKNOWN);
        self.0[index_of(key)] = Clearing { key, period, floor, layers, cluttered };
    }
}

impl Level {
    /// The height and the layers of the ground, if a small rectangle is known to have nothing else in it.
    #[inline]
    pub(in crate::crowds) fn clearing_at(&self, min: Vec2, max: Vec2) -> Option<(f32, u32)> {
        let cells = [cell_of(min), cell_of(max)];
        let [first, last] = cells.map(tile_of);
        let ground_in = |key: IVec2| {
            let clearing = self.clearings.0.get(index_of(key))?;
            let is_known = (clearing.key == key) & (clearing.period == self.coverage.period());
            let is_clear = clearing.cluttered == 0 || clearing.cluttered & cells_between(key, cells) == 0;
            (is_known & is_clear).then_some((clearing.floor, clearing.layers))
        };
        let ground = ground_in(first)?;
        if first == last {
            return Some(ground);
        }
        let others = [last, first.with_x(last.x), first.with_y(last.y)];
        ((last - first).max_element() == 1 && others.into_iter().all(|key| ground_in(key) == Some(ground)))
            .then_some(ground)
    }
}
