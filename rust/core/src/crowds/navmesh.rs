//! Convex polygons to walk on. A walk goes from polygon to polygon across their sides, so it passes no wall and cannot
//! drop from a bridge to the path below.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::body::{NONE, flat};

/// A point is kept this far inside a wall.
const INSET: f32 = 0.002;
/// By rounding, a point may be this far outside its polygon.
const TOLERANCE: f32 = 0.005;
const MOST_CROSSINGS: usize = 64;
/// How often one walk may be bent by a wall and tried again.
const MOST_TRIES: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct Polygon {
    pub sides: Range<u32>,
    pub centre: Vec3,
    /// The rise along X and Z.
    pub slope: Vec2,
    pub region: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Side {
    /// Outwards.
    pub normal: Vec2,
    pub ends: [Vec2; 2],
    /// The polygon that shares the whole of it.
    pub twin: u32,
    /// Where it has no twin: the parts of it that lead on.
    pub joins: Range<u32>,
}

impl Side {
    /// How far outside it the point is.
    #[inline]
    pub fn beyond(&self, point: Vec2) -> f32 {
        self.normal.dot(point - self.ends[0])
    }
}

/// A stretch of a side that leads to another polygon.
#[derive(Clone, Copy, Debug)]
pub(super) struct Portal {
    pub ends: [Vec2; 2],
    pub to: u32,
}

#[derive(Debug, Default)]
pub struct Navmesh {
    pub(super) polygons: Vec<Polygon>,
    pub(super) sides: Vec<Side>,
    pub(super) joins: Vec<Portal>,
    /// The widest gap that a join crosses.
    pub(super) margin: f32,
    /// Each polygon is filed under the cells of the smallest power of two that is as large as it is.
    cells: FxHashMap<(IVec2, u32), u32>,
    /// A polygon, and the next entry of its cell.
    entries: Vec<(u32, u32)>,
    /// A bit for each such power of two.
    sizes_in_use: u32,
    /// A hash of all its sides.
    pub(super) signature: u64,
}

pub(super) fn closest_on([start, end]: [Vec2; 2], point: Vec2) -> Vec2 {
    start.lerp(end, ((point - start).dot(end - start) / start.distance_squared(end).max(1e-12)).clamp(0.0, 1.0))
}

/// The cells of side 2 to the power of `size` that the rectangle reaches into.
fn cells_over(min: Vec2, max: Vec2, size: u32) -> impl Iterator<Item = IVec2> {
    let [first, last] = [min, max].map(|corner| (corner / (1u32 << size) as f32).floor().as_ivec2());
    (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)))
}

impl Navmesh {
    pub fn is_empty(&self) -> bool {
        self.polygons.is_empty()
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.signature == other.signature
    }

    /// The nearest point that is no further than `reach` to the side, with its polygon.
    pub fn locate(&self, point: Vec3, reach: f32) -> Option<(u32, Vec3)> {
        /// A step aside is worse than one up or down, though not so bad as to prefer another storey.
        const SIDEWAYS_COST: f32 = 4.0;
        let at = flat(point);
        let mut best = None;
        let mut least = f32::INFINITY;
        for reach in [0.0, reach] {
            self.visit_near(at - reach, at + reach, |polygon| {
                let spot = self.closest_in(polygon, at);
                let aside = spot.distance_squared(at);
                let y = self.height(polygon, spot);
                let cost = SIDEWAYS_COST * aside + (y - point.y).powi(2);
                if aside <= reach * reach && cost < least {
                    best = Some((polygon, Vec3::new(spot.x, y, spot.y)));
                    least = cost;
                }
            });
            if least < 1.0 {
                break;
            }
        }
        best
    }

    #[inline]
    pub(super) fn holds(&self, polygon: u32, point: Vec2) -> bool {
        let leeway = |side: &Side| if side.joins.is_empty() { TOLERANCE } else { TOLERANCE + self.margin };
        (polygon as usize) < self.polygons.len()
            && self.sides_of(polygon).iter().all(|it| it.beyond(point) <= leeway(it))
    }

    #[inline]
    pub(super) fn height(&self, polygon: u32, point: Vec2) -> f32 {
        let Polygon { centre, slope, .. } = self.polygons[polygon as usize];
        centre.y + slope.dot(point - flat(centre))
    }

    /// The end of a straight stretch that stays on the mesh: to `to`, along the wall in its way, or nowhere.
    #[inline]
    pub(super) fn walk(&self, polygon: u32, from: Vec2, mut to: Vec2) -> (Vec2, u32) {
        if from == to {
            return (from, polygon);
        }
        for _ in 0..MOST_TRIES {
            match self.trace(polygon, from, to) {
                Ok(end) => return (to, end),
                Err(Some(wall)) => to -= wall.normal * (wall.beyond(to) + INSET),
                Err(None) => break,
            }
        }
        (from, polygon)
    }

    /// The side by which the stretch leaves the polygon, and the polygon behind that. `None` if it stays inside.
    #[inline]
    pub(super) fn leave(&self, polygon: u32, from: Vec2, to: Vec2) -> Option<(&Side, Option<u32>)> {
        let mut first = None;
        let mut earliest = f32::INFINITY;
        for side in self.sides_of(polygon) {
            let (start, end) = (side.beyond(from), side.beyond(to));
            if end > 0.0 && end > start && start / (start - end) < earliest {
                first = Some(side);
                earliest = start / (start - end);
            }
        }
        let side = first?;
        let point = from.lerp(to, earliest.clamp(0.0, 1.0));
        let spans =
            |[start, end]: [Vec2; 2]| (point - start).dot(end - start) >= 0.0 && (point - end).dot(start - end) >= 0.0;
        // Several sides may lie on one line.
        let in_line = |other: &&Side| other.normal.dot(side.normal) > 0.9999 && spans(other.ends);
        let side = if spans(side.ends) { side } else { self.sides_of(polygon).iter().find(in_line).unwrap_or(side) };
        let joined = || self.joins_of(side).iter().find(|join| spans(join.ends)).map(|join| join.to);
        Some((side, if side.twin == NONE { joined() } else { Some(side.twin) }))
    }

    /// Each with its outward normal.
    pub(super) fn portals(&self, polygon: u32) -> impl Iterator<Item = (Portal, Vec2)> {
        self.sides_of(polygon).iter().flat_map(|side| {
            let whole = (side.twin != NONE).then_some(Portal { ends: side.ends, to: side.twin });
            whole.into_iter().chain(self.joins_of(side).iter().copied()).map(|portal| (portal, side.normal))
        })
    }

    #[inline]
    pub(super) fn sides_of(&self, polygon: u32) -> &[Side] {
        let Range { start, end } = self.polygons[polygon as usize].sides;
        &self.sides[start as usize..end as usize]
    }

    /// Enters the polygon in the cells that its bounds reach into.
    pub(super) fn add_to_cells(&mut self, polygon: u32, min: Vec2, max: Vec2) {
        let size = ((max - min).max_element().ceil() as u32).clamp(1, 1 << 31).next_power_of_two().ilog2();
        self.sizes_in_use |= 1 << size;
        for cell in cells_over(min, max, size) {
            let next = self.cells.insert((cell, size), self.entries.len() as u32);
            self.entries.push((polygon, next.unwrap_or(NONE)));
        }
    }

    /// Every polygon that reaches into the rectangle, some more than once, and some others.
    pub(super) fn visit_near(&self, min: Vec2, max: Vec2, mut visit: impl FnMut(u32)) {
        let across = (max - min) / (1u64 << self.sizes_in_use.trailing_zeros()) as f32;
        if (across.x + 1.0) * (across.y + 1.0) > self.polygons.len() as f32 {
            // There are fewer polygons than cells to look in.
            for polygon in 0..self.polygons.len() as u32 {
                visit(polygon);
            }
            return;
        }
        let sizes = 0..u32::BITS - self.sizes_in_use.leading_zeros();
        for size in sizes.filter(|size| self.sizes_in_use & 1 << size != 0) {
            for cell in cells_over(min, max, size) {
                let mut index = self.cells.get(&(cell, size)).copied().unwrap_or(NONE);
                while let Some(&(polygon, next)) = self.entries.get(index as usize) {
                    visit(polygon);
                    index = next;
                }
            }
        }
    }

    fn joins_of(&self, side: &Side) -> &[Portal] {
        &self.joins[side.joins.start as usize..side.joins.end as usize]
    }

    /// The polygon in which it ends, or the wall that it meets. `Err(None)` after too many polygons.
    #[inline]
    fn trace(&self, mut polygon: u32, from: Vec2, to: Vec2) -> Result<u32, Option<&Side>> {
        for _ in 0..MOST_CROSSINGS {
            match self.leave(polygon, from, to) {
                None => return Ok(polygon),
                Some((wall, None)) => return Err(Some(wall)),
                Some((_, Some(next))) => polygon = next,
            }
        }
        Err(None)
    }

    fn closest_in(&self, polygon: u32, point: Vec2) -> Vec2 {
        let facing = self.sides_of(polygon).iter().filter(|side| side.beyond(point) > 0.0);
        let on_sides = facing.map(|side| closest_on(side.ends, point));
        let nearest = on_sides.min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)));
        nearest.map_or(point, |it| it.move_towards(flat(self.polygons[polygon as usize].centre), INSET))
    }
}
