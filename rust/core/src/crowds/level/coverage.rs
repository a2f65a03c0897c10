//! Which tiles there are: those that members use, and a ring around them, so that nobody waits at a tile's edge.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use glam::{IVec2, Vec3};
use rustc_hash::FxHashSet;

use super::tile::{Tile, area_of, cell_of, tile_of};
use super::{Level, RESTLESS, STILL};
use crate::Bounds;
use crate::crowds::body::flat;

/// A tile reports its first use in each period.
const TICKS_PER_PERIOD: u32 = 128;
const PERIODS_KEPT: u32 = 4;
/// In a tick: the most tiles that members wait for, and the most ahead of them. Counted, and not timed, so that a
/// seeded run is the same on any machine.
const MOST_AWAITED: usize = 256;
const MOST_AHEAD: usize = 6;
/// The same for the forms in them.
const MOST_FORMS_AWAITED: usize = 16_384;
const MOST_FORMS_AHEAD: usize = 512;
/// Solids are looked for this far above and below the members.
const HEADROOM: f32 = 32.0;
/// Godot Physics gives up on a query that meets more than 2,048 shapes, on whatever layer.
const MOST_SHAPES_PER_AREA: usize = 600;

#[derive(Debug)]
struct Uses {
    tiles: FxHashSet<IVec2>,
    lowest: f32,
    highest: f32,
}

impl Default for Uses {
    fn default() -> Self {
        Self { tiles: FxHashSet::default(), lowest: f32::INFINITY, highest: f32::NEG_INFINITY }
    }
}

#[derive(Debug, Default)]
pub(super) struct Coverage {
    ticks: u32,
    uses: Mutex<Uses>,
    /// Of the next `cut_tiles`.
    awaited: Vec<[i32; 2]>,
    ahead: BTreeSet<[i32; 2]>,
}

impl Coverage {
    #[inline]
    pub fn period(&self) -> u32 {
        self.ticks / TICKS_PER_PERIOD
    }

    /// Keeps that tile, or plans it.
    #[cold]
    fn note_use(&self, key: IVec2, y: f32) {
        if let Ok(mut uses) = self.uses.lock() {
            uses.tiles.insert(key);
            uses.lowest = uses.lowest.min(y);
            uses.highest = uses.highest.max(y);
        }
    }

    /// One box around the tiles of each block, which is 2 to the power of `size` tiles wide.
    fn areas(&self, keys: impl Iterator<Item = IVec2>, size: impl Fn(IVec2) -> i32) -> Vec<Bounds> {
        let Ok(uses) = self.uses.lock() else { return Vec::new() };
        let [bottom, top] = [(uses.lowest / HEADROOM).floor() - 1.0, (uses.highest / HEADROOM).ceil() + 1.0];
        let mut blocks = BTreeMap::new();
        for key in keys {
            let block = blocks.entry(((key >> size(key)).to_array(), size(key))).or_insert(Bounds::EMPTY);
            *block = block.with(area_of(key, [bottom * HEADROOM, top * HEADROOM]));
        }
        blocks.into_values().collect()
    }
}

impl Level {
    /// `None` for one that is not there yet, and is now planned.
    #[inline]
    pub(super) fn tile(&self, key: IVec2, y: f32) -> Option<&Tile> {
        let period = self.coverage.period();
        let tile = self.tiles.get(&key);
        if tile.is_none_or(|tile| tile.used_in.load(Relaxed) != period) {
            self.coverage.note_use(key, y);
            if let Some(tile) = tile {
                tile.used_in.store(period, Relaxed);
            }
        }
        tile
    }

    /// For a member that is put there, so that it need not wait.
    pub(in crate::crowds) fn expect_member(&self, position: Vec3) {
        self.coverage.note_use(tile_of(cell_of(flat(position))), position.y);
    }

    /// Chooses the next tiles to cut. Returns the areas whose solids have to be set before `cut_tiles`.
    pub fn plan_tiles(&mut self) -> Vec<Bounds> {
        let Self { coverage, tiles, clearings, .. } = self;
        let period = coverage.period();
        let Ok(uses) = coverage.uses.get_mut() else { return Vec::new() };
        coverage.awaited.clear();
        for key in uses.tiles.drain() {
            match tiles.get(&key) {
                Some(tile) => clearings.note(key, tile),
                None => coverage.awaited.push(key.to_array()),
            }
            for near in (0..9).map(|index| key + IVec2::new(index % 3 - 1, index / 3 - 1)) {
                if let Some(tile) = tiles.get_mut(&near) {
                    tile.kept_in = period;
                } else {
                    coverage.ahead.insert(near.to_array());
                }
            }
        }
        coverage.awaited.sort_unstable();
        coverage.awaited.truncate(MOST_AWAITED);
        for key in &coverage.awaited {
            coverage.ahead.remove(key);
        }
        let planned = coverage.awaited.iter().chain(coverage.ahead.iter().take(MOST_AHEAD));
        coverage.areas(planned.map(|key| IVec2::from(*key)), |_| 1)
    }

    /// Cuts the planned tiles, and those whose solids have changed.
    pub fn cut_tiles(&mut self) {
        self.cut_outdated_tiles();
        let awaited = std::mem::take(&mut self.coverage.awaited);
        self.cut_new_tiles(&awaited, MOST_FORMS_AWAITED);
        let ahead: Vec<_> = self.coverage.ahead.iter().take(MOST_AHEAD).copied().collect();
        self.cut_new_tiles(&ahead, MOST_FORMS_AHEAD);
    }

    fn cut_new_tiles(&mut self, keys: &[[i32; 2]], most_forms: usize) {
        let mut work = 0;
        for key in keys {
            if work > most_forms {
                break;
            }
            let mut tile = Tile::new(self.coverage.period());
            for set in [STILL, RESTLESS] {
                work += tile.cut((*key).into(), set, &self.solids[set]) + self.solids[set].len() / 32;
            }
            self.coverage.ahead.remove(key);
            self.tiles.insert((*key).into(), tile);
        }
    }

    pub(in crate::crowds) fn count_a_tick(&mut self) {
        self.coverage.ticks = self.coverage.ticks.wrapping_add(1);
    }

    /// Drops the tiles that nobody is near. Returns the areas of the others, which have to be watched for new solids.
    pub fn areas_to_watch(&mut self) -> Vec<Bounds> {
        const SIZES: [i32; 2] = [3, 1];
        let period = self.coverage.period();
        self.tiles.retain(|_, tile| period.wrapping_sub(tile.kept_in) <= PERIODS_KEPT);
        let mut shapes = rustc_hash::FxHashMap::<_, usize>::default();
        // The ground is in every tile, and is one shape to the engine.
        for (key, tile) in self.tiles.iter().filter(|(_, tile)| tile.shape_count() > 1) {
            for size in SIZES {
                *shapes.entry((*key >> size, size)).or_default() += tile.shape_count();
            }
        }
        let is_sparse =
            |key: IVec2, size| shapes.get(&(key >> size, size)).is_none_or(|it| *it <= MOST_SHAPES_PER_AREA);
        let size = |key| SIZES.into_iter().find(|size| is_sparse(key, *size)).unwrap_or(0);
        self.coverage.areas(self.tiles.keys().copied(), size)
    }
}
