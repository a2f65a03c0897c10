//! Asking the tiles. Each answer is `None` where a tile is not there yet.

use glam::{IVec2, Vec2, Vec3};

use super::Level;
use super::forms::{Column, Contact, Form};
use super::tile::{Contents, Wall, cell_of, cells_between, tile_of};
use crate::Bounds;
use crate::crowds::body::flat;

/// The nearest floors at a point, which are infinitely far where there is none.
#[derive(Clone, Copy, Debug)]
pub(in crate::crowds) struct Storey {
    pub below: f32,
    pub above: f32,
}

/// A wall that a column overlaps.
#[derive(Clone, Copy, Debug)]
pub(in crate::crowds) struct Touch {
    pub contact: Contact,
    pub solid: u64,
    pub layers: u64,
    pub top: f32,
}

impl Level {
    #[inline]
    pub(in crate::crowds) fn storey_at(&self, point: Vec3, layers: u64) -> Option<Storey> {
        let at = flat(point);
        let cell = cell_of(at);
        let tile = self.tile(tile_of(cell), point.y)?;
        let mut storey = Storey { below: f32::NEG_INFINITY, above: f32::INFINITY };
        let mut add = |height: f32| {
            if height <= point.y {
                storey.below = storey.below.max(height);
            } else {
                storey.above = storey.above.min(height);
            }
        };
        let cells = cells_between(tile_of(cell), [cell; 2]);
        for Contents { slabs, walls, floors, .. } in tile.contents.iter() {
            for slab in slabs.iter().filter(|slab| slab.layers & layers != 0) {
                add(slab.bounds.max.y);
            }
            walls.visit(cells, |wall| {
                let is_over =
                    at.cmpge(flat(wall.bounds.min) - 0.01).all() & at.cmple(flat(wall.bounds.max) + 0.01).all();
                if is_over
                    && wall.layers & layers != 0
                    && let Form::Prism(prism) = &wall.form
                    && prism.covers(at)
                {
                    add(prism.top);
                }
            });
            floors.visit(cells, |floor| {
                if floor.layers & layers != 0
                    && let Some(height) = floor.face.height_at(at)
                {
                    add(height);
                }
            });
        }
        Some(storey)
    }

    /// False if no wall reaches into the bounds.
    #[inline]
    pub(in crate::crowds) fn may_have_walls(&self, bounds: Bounds, layers: u64) -> Option<bool> {
        let mut has_walls = false;
        self.visit_walls(bounds, layers, |_| has_walls = true)?;
        Some(has_walls)
    }

    /// Each wall that a column overlaps which is moving along `motion`. Some come more than once.
    #[inline]
    pub(in crate::crowds) fn visit_touches(
        &self,
        column: &Column,
        motion: Vec2,
        layers: u64,
        mut visit: impl FnMut(Touch),
    ) -> Option<()> {
        self.visit_walls(column.bounds(), layers, |wall| {
            let Some(contact) = wall.form.contact(column) else { return };
            let is_stopped = |stops: Vec2| {
                motion.dot(stops) > 0.0 && contact.normal.dot(stops) < -0.5 && contact.depth <= motion.length() + 0.01
            };
            if wall.stops.is_none_or(is_stopped) {
                visit(Touch { contact, solid: wall.solid, layers: wall.layers, top: wall.bounds.max.y });
            }
        })
    }

    /// Whether a short line meets no wall and no floor, but for those of the solids that it `passes`.
    pub(in crate::crowds) fn is_clear(
        &self,
        from: Vec3,
        to: Vec3,
        layers: u64,
        passes: impl Fn(u64) -> bool,
    ) -> Option<bool> {
        if layers == 0 {
            return Some(true);
        }
        let bounds = Bounds::between(from, to);
        let mut is_cut = false;
        self.visit_walls(bounds, layers, |wall| {
            let is_stopped = wall.stops.is_none_or(|stops| flat(to - from).dot(stops) > 0.0);
            is_cut = is_cut || (is_stopped && wall.form.cuts(from, to) && !passes(wall.solid));
        })?;
        self.visit_contents(bounds, f32::NEG_INFINITY, |contents, cells| {
            contents.floors.visit(cells, |floor| {
                is_cut = is_cut || (floor.layers & layers != 0 && floor.face.cuts(from, to) && !passes(floor.solid));
            });
        })?;
        Some(!is_cut)
    }

    #[inline]
    fn visit_walls(&self, bounds: Bounds, layers: u64, mut visit: impl FnMut(&Wall)) -> Option<()> {
        if layers == 0 {
            return Some(());
        }
        let mut visit_if_near = |wall: &Wall| {
            if (wall.layers & layers != 0) & wall.bounds.touches(&bounds) {
                visit(wall);
            }
        };
        self.visit_contents(bounds, bounds.min.y, |contents, cells| {
            for slab in &contents.slabs {
                visit_if_near(slab);
            }
            contents.walls.visit(cells, &mut visit_if_near);
        })
    }

    /// Each with the cells that the bounds reach into. Tiles whose walls are all below `least_top` are left out.
    #[inline]
    fn visit_contents(&self, bounds: Bounds, least_top: f32, mut visit: impl FnMut(&Contents, u64)) -> Option<()> {
        let cells = [bounds.min, bounds.max].map(|corner| cell_of(flat(corner)));
        let [first, last] = cells.map(tile_of);
        for y in first.y..last.y + 1 {
            for x in first.x..last.x + 1 {
                let key = IVec2::new(x, y);
                let tile = self.tile(key, bounds.min.y)?;
                if tile.top >= least_top {
                    for contents in tile.contents.iter() {
                        visit(contents, cells_between(key, cells));
                    }
                }
            }
        }
        Some(())
    }
}
