//! Convex polygons to walk on. A walk goes from polygon to polygon through their portals, so it leaves no navmesh and
//! cannot drop from a bridge to the path below.

use glam::{IVec2, Vec2, Vec3, Vec4};
use rustc_hash::FxHashSet;

use super::Navmesh;
use super::regions::Stage;
use crate::crowds::body::flat;
use crate::crowds::level::closest_on;

/// A point is kept this far inside the mesh's edge.
const INSET: f32 = 0.002;
/// By rounding, a point may be this far outside its polygon.
const TOLERANCE: f32 = 0.005;
const MOST_CROSSINGS: usize = 64;
/// How often one walk may be bent by an edge and tried again.
const MOST_TRIES: usize = 3;

/// One that is not in use has no sides.
#[derive(Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Polygon {
    /// With the next two it fills the first cache line, which settles most questions.
    pub planes: Planes,
    pub centre: Vec3,
    pub region: u32,
    pub sides: Vec<Side>,
    pub portals: Vec<Portal>,
    /// The rise along X and Z.
    pub slope: Vec2,
    pub bounds: [Vec2; 2],
    pub area: f32,
}

/// The sides of a polygon that has up to four, as seen from its centre. For any other, every point is outside.
#[derive(Clone, Copy, Debug)]
pub(super) struct Planes {
    normals: [Vec4; 2],
    distances: Vec4,
}

impl Default for Planes {
    fn default() -> Self {
        Self { normals: [Vec4::ZERO; 2], distances: Vec4::NEG_ONE }
    }
}

impl Planes {
    pub fn of(sides: &[Side], centre: Vec2) -> Self {
        if !(1..=4).contains(&sides.len()) {
            return Self::default();
        }
        let each =
            |read: &dyn Fn(&Side) -> f32| Vec4::from([0, 1, 2, 3].map(|index| read(&sides[index % sides.len()])));
        Self {
            normals: [each(&|side| side.normal.x), each(&|side| side.normal.y)],
            distances: each(&|side| -side.beyond(centre)),
        }
    }
}

impl Polygon {
    #[inline]
    fn surely_holds(&self, point: Vec2) -> bool {
        let Planes { normals, distances } = self.planes;
        let offset = point - flat(self.centre);
        (normals[0] * offset.x + normals[1] * offset.y).cmplt(distances).all()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    /// Outwards.
    pub normal: Vec2,
    pub ends: [Vec2; 2],
    pub heights: [f32; 2],
    /// The widest gap to a neighbour, which a member may be in.
    pub gap: f32,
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
    pub outwards: Vec2,
    pub to: u32,
    /// That polygon's.
    pub region: u32,
}

pub(super) fn size_of_cells([min, max]: [Vec2; 2]) -> u32 {
    ((max - min).max_element().ceil() as u32).clamp(2, 1 << 31).next_power_of_two().ilog2()
}

/// The cells of side 2 to the power of `size` that the rectangle reaches into.
pub(super) fn cells_over(min: Vec2, max: Vec2, size: u32) -> impl Iterator<Item = IVec2> {
    let [first, last] = [min, max].map(|corner| (corner / (1u32 << size) as f32).floor().as_ivec2());
    (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)))
}

impl Navmesh {
    /// The nearest point that is open on those layers and no further than `reach` to the side, with its polygon.
    pub(in crate::crowds) fn locate(&self, point: Vec3, reach: f32, layers: u32) -> Option<(u32, Vec3)> {
        /// A step aside is worse than one down, though not so bad as to prefer another storey.
        const SIDEWAYS_COST: f32 = 4.0;
        /// A baked navmesh lies this far above its floor. Any higher, it is likely to be overhead.
        const HOVER: f32 = 0.5;
        let at = flat(point);
        let mut best = None;
        let mut least = f32::INFINITY;
        for reach in [0.0, reach.min(1.0), reach] {
            self.visit_near(at - reach, at + reach, |polygon| {
                let [min, max] = self.polygons[polygon as usize].bounds;
                let least_aside = at.clamp(min, max).distance_squared(at);
                let may_be_best = least_aside <= reach * reach && SIDEWAYS_COST * least_aside < least;
                if !may_be_best || self.region_of(polygon).open_layers & layers == 0 {
                    return;
                }
                let spot = self.closest_in(polygon, at);
                let aside = spot.distance_squared(at);
                let y = self.height(polygon, spot);
                let cost = SIDEWAYS_COST * aside + (point.y - y).max(2.0 * (y - point.y - HOVER)).max(0.0).powi(2);
                if aside <= reach * reach && cost < least {
                    best = Some((polygon, Vec3::new(spot.x, y, spot.y)));
                    least = cost;
                }
            });
            if least <= SIDEWAYS_COST * reach * reach + 0.25 {
                break;
            }
        }
        best
    }

    #[inline]
    pub(in crate::crowds) fn holds(&self, polygon: u32, point: Vec2) -> bool {
        let Some(polygon @ Polygon { sides, .. }) = self.polygons.get(polygon as usize) else { return false };
        polygon.surely_holds(point)
            || (!sides.is_empty() && sides.iter().all(|side| side.beyond(point) <= TOLERANCE + side.gap))
    }

    #[inline]
    pub(in crate::crowds) fn height(&self, polygon: u32, point: Vec2) -> f32 {
        let Polygon { centre, slope, .. } = &self.polygons[polygon as usize];
        centre.y + slope.dot(point - flat(*centre))
    }

    /// The end of a straight stretch that stays on the mesh: to `to`, along the edge in its way, or nowhere.
    #[inline]
    pub(in crate::crowds) fn walk(&self, polygon: u32, from: Vec2, mut to: Vec2, layers: u32) -> (Vec2, u32) {
        if from == to || self.polygons[polygon as usize].surely_holds(to) {
            return (to, polygon);
        }
        for _ in 0..MOST_TRIES {
            match self.trace(polygon, [from, to], layers, |_| true) {
                Ok(end) => return (to, end),
                Err(Some(edge)) => to -= edge.normal * (edge.beyond(to) + INSET),
                Err(None) => break,
            }
        }
        (from, polygon)
    }

    /// The polygon in which it ends, or the edge that it meets. `Err(None)` after too many polygons, or at one that it
    /// may not enter.
    #[inline]
    pub(super) fn trace(
        &self,
        mut polygon: u32,
        line: [Vec2; 2],
        layers: u32,
        may_enter: impl Fn(u32) -> bool,
    ) -> Result<u32, Option<&Side>> {
        for _ in 0..MOST_CROSSINGS {
            match self.leave(polygon, line, layers) {
                None => return Ok(polygon),
                Some((edge, None)) => return Err(Some(edge)),
                Some((_, Some(next))) if may_enter(next) => polygon = next,
                Some(_) => break,
            }
        }
        Err(None)
    }

    /// The side by which the stretch leaves the polygon, and the polygon behind that. `None` if it stays inside.
    #[inline]
    pub(super) fn leave(&self, polygon: u32, [from, to]: [Vec2; 2], layers: u32) -> Option<(&Side, Option<u32>)> {
        let Polygon { sides, portals, region, .. } = &self.polygons[polygon as usize];
        let mut first = None;
        let mut earliest = f32::INFINITY;
        for side in sides {
            let (start, end) = (side.beyond(from), side.beyond(to));
            if end > 0.0 && end > start && start / (start - end) < earliest {
                first = Some(side);
                earliest = start / (start - end);
            }
        }
        let side = first?;
        let along = side.normal.perp();
        let point = from.lerp(to, earliest.clamp(0.0, 1.0));
        let leads_on = |portal: &&Portal| {
            let [start, end] = portal.ends.map(|end| along.dot(end - point));
            // Several sides may lie on one line.
            portal.outwards.dot(side.normal) > 0.9999
                && start.min(end) <= TOLERANCE
                && start.max(end) >= -TOLERANCE
                && (portal.region == *region || self.regions[portal.region as usize].open_layers & layers != 0)
        };
        Some((side, portals.iter().find(leads_on).map(|portal| portal.to)))
    }

    /// Whether the polygons that hang together with this one cover more than that.
    pub(in crate::crowds) fn is_on_an_island_larger_than(&self, polygon: u32, area: f32, layers: u32) -> bool {
        let mut seen = FxHashSet::from_iter([polygon]);
        let mut pending = vec![polygon];
        let mut total = 0.0;
        while let Some(next) = pending.pop()
            && total <= area
        {
            total += self.polygons[next as usize].area;
            for portal in &self.polygons[next as usize].portals {
                if self.region_of(portal.to).open_layers & layers != 0 && seen.insert(portal.to) {
                    pending.push(portal.to);
                }
            }
        }
        total > area
    }

    pub(super) fn is_retired(&self, polygon: u32) -> bool {
        matches!(self.region_of(polygon).stage, Stage::Retired(_))
    }

    /// Every polygon that reaches into the rectangle, some more than once, and some others.
    pub(super) fn visit_near(&self, min: Vec2, max: Vec2, mut visit: impl FnMut(u32)) {
        let across = (max - min) / (1u64 << self.sizes_in_use.trailing_zeros()) as f32;
        if (across.x + 1.0) * (across.y + 1.0) > self.polygons.len() as f32 {
            // There are fewer polygons than cells to look in.
            for (_, index) in self.polygons.iter().zip(0..).filter(|(polygon, _)| !polygon.sides.is_empty()) {
                visit(index);
            }
            return;
        }
        let sizes = 0..u32::BITS - self.sizes_in_use.leading_zeros();
        for size in sizes.filter(|size| self.sizes_in_use & 1 << size != 0) {
            for polygon in cells_over(min, max, size).filter_map(|cell| self.cells.get(&(cell, size))).flatten() {
                visit(*polygon);
            }
        }
    }

    fn closest_in(&self, polygon: u32, point: Vec2) -> Vec2 {
        let Polygon { sides, centre, .. } = &self.polygons[polygon as usize];
        let on_sides = sides.iter().filter(|side| side.beyond(point) > 0.0).map(|side| closest_on(side.ends, point));
        let nearest = on_sides.min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)));
        nearest.map_or(point, |it| it.move_towards(flat(*centre), INSET))
    }
}
