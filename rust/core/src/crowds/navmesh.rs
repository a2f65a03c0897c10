//! Convex polygons to walk on. A walk goes from polygon to polygon across their sides, so it passes no wall and cannot
//! drop from a bridge to the path below.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::body::{NONE, flat};

/// A point is kept this far inside a wall, and may by rounding be the second this far outside.
const INSET: f32 = 0.002;
const TOLERANCE: f32 = 0.005;
const MOST_CROSSINGS: usize = 64;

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
    sizes_in_use: u32,
    pub(super) signature: u64,
}

pub(super) fn closest_on([start, end]: [Vec2; 2], point: Vec2) -> Vec2 {
    start.lerp(end, ((point - start).dot(end - start) / start.distance_squared(end).max(1e-12)).clamp(0.0, 1.0))
}

fn cells_over(min: Vec2, max: Vec2, size: u32) -> [IVec2; 2] {
    [min, max].map(|corner| (corner / (1u32 << size) as f32).floor().as_ivec2())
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
        let (at, mut best, mut least) = (flat(point), None, f32::INFINITY);
        for reach in [0.0, reach] {
            self.for_each_near(at - reach, at + reach, |polygon| {
                let spot = self.closest_in(polygon, at);
                let (aside, y) = (spot.distance_squared(at), self.height(polygon, spot));
                let cost = SIDEWAYS_COST * aside + (y - point.y).powi(2);
                if aside <= reach * reach && cost < least {
                    (best, least) = (Some((polygon, Vec3::new(spot.x, y, spot.y))), cost);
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
        for _ in 0..if from == to { 0 } else { 3 } {
            match self.trace(polygon, from, to) {
                Ok(end) => return (to, end),
                Err(Some(wall)) => to -= wall.normal * (wall.beyond(to) + INSET),
                Err(None) => break,
            }
        }
        (from, polygon)
    }

    /// `None` if it holds `to`. Otherwise the side by which the stretch leaves, and what lies behind that.
    #[inline]
    pub(super) fn leave(&self, polygon: u32, from: Vec2, to: Vec2) -> Option<(&Side, Option<u32>)> {
        let (mut first, mut earliest) = (None, f32::INFINITY);
        for side in self.sides_of(polygon) {
            let (start, end) = (side.beyond(from), side.beyond(to));
            if end > 0.0 && end > start && start / (start - end) < earliest {
                (first, earliest) = (Some(side), start / (start - end));
            }
        }
        let (side, point) = (first?, from.lerp(to, earliest.clamp(0.0, 1.0)));
        let spans =
            |[start, end]: [Vec2; 2]| (point - start).dot(end - start) >= 0.0 && (point - end).dot(start - end) >= 0.0;
        // Several sides may lie on one line.
        let in_line = |other: &&Side| other.normal.dot(side.normal) > 0.9999 && spans(other.ends);
        let side = if spans(side.ends) { side } else { self.sides_of(polygon).iter().find(in_line).unwrap_or(side) };
        let joined = || self.joins_of(side).iter().find(|join| spans(join.ends)).map(|join| join.to);
        Some((side, if side.twin == NONE { joined() } else { Some(side.twin) }))
    }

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

    pub(super) fn file(&mut self, polygon: u32, min: Vec2, max: Vec2) {
        let size = ((max - min).max_element().ceil() as u32).clamp(1, 1 << 31).next_power_of_two().ilog2();
        self.sizes_in_use |= 1 << size;
        let [first, last] = cells_over(min, max, size);
        for cell in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))) {
            let next = self.cells.insert((cell, size), self.entries.len() as u32);
            self.entries.push((polygon, next.unwrap_or(NONE)));
        }
    }

    /// Every polygon that reaches into the rectangle, some more than once, and some others.
    pub(super) fn for_each_near(&self, min: Vec2, max: Vec2, mut visit: impl FnMut(u32)) {
        let across = (max - min) / (1u64 << self.sizes_in_use.trailing_zeros()) as f32;
        if (across.x + 1.0) * (across.y + 1.0) > self.polygons.len() as f32 {
            return (0..self.polygons.len() as u32).for_each(visit);
        }
        for size in (0..u32::BITS - self.sizes_in_use.leading_zeros()).filter(|size| self.sizes_in_use & 1 << size != 0)
        {
            let [first, last] = cells_over(min, max, size);
            for cell in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))) {
                let entry = |index: u32| self.entries.get(index as usize);
                let head = self.cells.get(&(cell, size)).and_then(|index| entry(*index));
                std::iter::successors(head, |(_, next)| entry(*next)).for_each(|(polygon, _)| visit(*polygon));
            }
        }
    }

    fn joins_of(&self, side: &Side) -> &[Portal] {
        &self.joins[side.joins.start as usize..side.joins.end as usize]
    }

    /// The polygon in which it ends, or the wall that it meets.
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
