//! A copy of the level's colliders, which members can ask on any thread.
//!
//! The extension hands in each `Solid`, made of `shapes.rs` (and `hull.rs`). Where members are, the solids are cut into
//! the `forms.rs` of a `tile.rs`. `coverage.rs` decides which tiles there are, and `probing.rs` asks them, unless
//! `clearings.rs` has the answer.

mod clearings;
mod coverage;
mod forms;
mod hull;
mod probing;
mod shapes;
mod tile;

use std::sync::Arc;

use glam::{Affine3A, IVec2};
use rustc_hash::FxHashMap;

use crate::Bounds;
use clearings::Clearings;
use coverage::Coverage;
use tile::{Tile, tiles_under};

pub use forms::Sides;
pub(super) use forms::{Column, closest_on, shares_between_heights};
pub(super) use probing::{Storey, Touch};
pub(super) use shapes::Volume;
pub use shapes::{Geometry, Shape};

/// The avoidance layers of obstacles are in the upper half of a solid's layers.
pub const OBSTACLE_SHIFT: u32 = 32;

/// One shape of a solid.
#[derive(Clone, Debug)]
pub struct Part {
    pub geometry: Arc<Geometry>,
    /// Within the solid.
    pub frame: Affine3A,
    /// It stops only what comes along its Z.
    pub is_one_way: bool,
}

/// A body that does not move by physics, or a navigation obstacle.
#[derive(Clone, Debug, Default)]
pub struct Solid {
    pub frame: Affine3A,
    pub parts: Vec<Part>,
    pub layers: u64,
    /// The keys of its node and that node's ancestors. It is part of a target that has one of them.
    pub owners: Vec<u64>,
}

#[derive(Debug)]
struct Placed {
    id: u64,
    solid: Solid,
    bounds: Bounds,
}

/// The indices of the two sets of solids. Those that have changed are kept apart, so that a door which swings does not
/// have the ground under it cut up again in every tick.
const STILL: usize = 0;
const RESTLESS: usize = 1;

#[derive(Debug, Default)]
pub struct Level {
    solids: [Vec<Placed>; 2],
    /// By id: the set, and the index in it.
    places: FxHashMap<u64, (usize, usize)>,
    tiles: FxHashMap<IVec2, Tile>,
    /// The tiles in which a set has to be cut again.
    outdated: Vec<([i32; 2], usize)>,
    /// Where solids have come, gone or moved since the last step.
    pub(super) changes: Vec<Bounds>,
    /// Counts those changes.
    pub(super) version: u32,
    coverage: Coverage,
    clearings: Clearings,
}

impl Level {
    /// Adds it, or replaces the one with that id.
    pub fn set_solid(&mut self, id: u64, solid: Solid) {
        let set = if self.remove_solid(id).is_some() { RESTLESS } else { STILL };
        self.insert(set, id, solid);
    }

    pub fn move_solid(&mut self, id: u64, frame: Affine3A) {
        if let Some(solid) = self.remove_solid(id) {
            self.insert(RESTLESS, id, Solid { frame, ..solid });
        }
    }

    pub fn remove_solid(&mut self, id: u64) -> Option<Solid> {
        let (set, index) = self.places.remove(&id)?;
        let removed = self.solids[set].swap_remove(index);
        if let Some(moved) = self.solids[set].get(index) {
            self.places.insert(moved.id, (set, index));
        }
        self.note_change(set, removed.bounds);
        Some(removed.solid)
    }

    pub(super) fn remove_obstacles(&mut self) {
        let obstacles = self.solids.iter().flatten().filter(|placed| placed.solid.layers >> OBSTACLE_SHIFT != 0);
        for id in obstacles.map(|placed| placed.id).collect::<Vec<_>>() {
            self.remove_solid(id);
        }
    }

    pub fn bounds_of(&self, id: u64) -> Option<Bounds> {
        self.placed(id).map(|placed| placed.bounds)
    }

    pub(super) fn is_part_of(&self, solid: u64, target: u64) -> bool {
        self.placed(solid).is_some_and(|placed| placed.solid.owners.contains(&target))
    }

    pub(super) fn has_a_part_of(&self, target: u64) -> bool {
        self.solids.iter().flatten().any(|placed| placed.solid.owners.contains(&target))
    }

    fn placed(&self, id: u64) -> Option<&Placed> {
        let (set, index) = *self.places.get(&id)?;
        Some(&self.solids[set][index])
    }

    fn insert(&mut self, set: usize, id: u64, solid: Solid) {
        let of_parts = solid.parts.iter().map(|part| part.geometry.bounds.transformed(solid.frame * part.frame));
        let bounds = of_parts.filter(|bounds| bounds.size().is_finite()).fold(Bounds::EMPTY, Bounds::with);
        self.places.insert(id, (set, self.solids[set].len()));
        self.solids[set].push(Placed { id, solid, bounds });
        self.note_change(set, bounds);
    }

    fn note_change(&mut self, set: usize, bounds: Bounds) {
        if !bounds.size().is_finite() {
            return;
        }
        let before = self.outdated.len();
        let [first, last] = tiles_under(bounds.grown(tile::OVERLAP));
        let across = (last - first + 1).as_i64vec2();
        if across.x * across.y > self.tiles.len() as i64 {
            let inside = self.tiles.keys().filter(|key| key.cmpge(first).all() && key.cmple(last).all());
            self.outdated.extend(inside.map(|key| (key.to_array(), set)));
        } else {
            let keys = (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
            self.outdated.extend(keys.filter(|key| self.tiles.contains_key(key)).map(|key| (key.to_array(), set)));
        }
        if self.outdated.len() == before {
            return;
        }
        self.version = self.version.wrapping_add(1);
        // A solid that moves reports where it was, and then where it is.
        match self.changes.last_mut() {
            Some(last) if last.touches(&bounds) && set == RESTLESS => *last = last.with(bounds),
            _ => self.changes.push(bounds),
        }
    }

    fn cut_outdated_tiles(&mut self) {
        self.outdated.sort_unstable();
        self.outdated.dedup();
        for (key, set) in self.outdated.drain(..) {
            if let Some(tile) = self.tiles.get_mut(&key.into()) {
                tile.cut(key.into(), set, &self.solids[set]);
                self.clearings.note(key.into(), tile);
            }
        }
    }
}
