//! Adding a polygon, tying it to its neighbours, and taking it out again.

use glam::{Vec2, Vec3};

use super::links::FIRST_CROSSING;
use super::polygons::{Planes, Polygon, Portal, Side, cells_over, size_of_cells};
use super::{Navmesh, RegionId};
use crate::crowds::body::flat;

/// Sides that agree to a centimetre are one.
const SAME_PLACE: f32 = 0.01;
/// Baking leaves slivers on uneven ground, some folded over. Without them, the sides that they lay between are one.
const THINNEST: f32 = 0.9 * SAME_PLACE;
const HIGHEST_STEP: f32 = 0.5;
const FURTHEST_CORNER: f32 = 1e7;

impl Navmesh {
    /// The corners of a convex polygon, in either order. A sliver is left out. Returns how many
    /// others it looked at.
    pub fn add_polygon(&mut self, region: RegionId, corners: &[Vec3]) -> usize {
        let Some(mut polygon) = polygon_of(corners, region) else { return 0 };
        if self.vacant_polygons.is_empty() && self.polygons.len() < FIRST_CROSSING as usize {
            self.vacant_polygons.push(self.polygons.len() as u32);
            self.polygons.push(Polygon::default());
        }
        let Some(index) = self.vacant_polygons.pop() else { return 0 };

        let margin = self.margin.clamp(0.0, 10.0);
        let [min, max] = polygon.bounds;
        let replaced = self.regions[region.0 as usize].replaces.map(|id| id.0);
        let mut near = Vec::new();
        self.visit_near(min - margin - SAME_PLACE, max + margin + SAME_PLACE, |other| near.push(other));
        near.sort_unstable();
        near.dedup();
        for &other_index in &near {
            let other = &mut self.polygons[other_index as usize];
            let gap = if other.region == region.0 { SAME_PLACE } else { margin + SAME_PLACE };
            let is_near = (other.bounds[0] - gap).cmple(max).all() && (other.bounds[1] + gap).cmpge(min).all();
            if is_near && Some(other.region) != replaced {
                join([(&mut polygon, index), (other, other_index)], gap);
            }
        }

        let size = size_of_cells(polygon.bounds);
        self.sizes_in_use |= 1 << size;
        for cell in cells_over(min, max, size) {
            self.cells.entry((cell, size)).or_default().push(index);
        }
        self.regions[region.0 as usize].polygons.push(index);
        self.polygons[index as usize] = polygon;
        near.len()
    }

    pub(super) fn take_out(&mut self, index: u32) {
        let polygon = std::mem::take(&mut self.polygons[index as usize]);
        for portal in &polygon.portals {
            self.polygons[portal.to as usize].portals.retain(|back| back.to != index);
        }
        let size = size_of_cells(polygon.bounds);
        for cell in cells_over(polygon.bounds[0], polygon.bounds[1], size) {
            let Some(filed) = self.cells.get_mut(&(cell, size)) else { continue };
            filed.retain(|other| *other != index);
            if filed.is_empty() {
                self.cells.remove(&(cell, size));
            }
        }
        self.vacant_polygons.push(index);
    }
}

fn polygon_of(corners: &[Vec3], region: RegionId) -> Option<Polygon> {
    let centre = corners.iter().sum::<Vec3>() / corners.len() as f32;
    let edges = || corners.iter().copied().zip(corners.iter().copied().cycle().skip(1));
    let normal: Vec3 = edges().map(|(start, end)| (start - centre).cross(end - centre)).sum();
    let length = edges().map(|(start, end)| flat(start).distance(flat(end))).fold(0.0, f32::max);
    if !(normal.y.abs() > THINNEST * length
        && corners.iter().all(|corner| corner.abs().max_element() < FURTHEST_CORNER))
    {
        return None;
    }
    let side = |(start, end): (Vec3, Vec3)| {
        let normal = (flat(end) - flat(start)).try_normalize()?.perp() * normal.y.signum();
        Some(Side { normal, ends: [flat(start), flat(end)], heights: [start.y, end.y], gap: 0.0 })
    };
    let points = || corners.iter().copied().map(flat);
    let sides: Vec<_> = edges().filter_map(side).collect();
    Some(Polygon {
        planes: Planes::of(&sides, flat(centre)),
        sides,
        portals: Vec::with_capacity(corners.len()),
        centre,
        slope: -flat(normal) / normal.y,
        region: region.0,
        bounds: [points().fold(Vec2::INFINITY, Vec2::min), points().fold(Vec2::NEG_INFINITY, Vec2::max)],
        area: normal.y.abs() / 2.0,
    })
}

/// Gives both a portal wherever a side of one runs along a side of the other.
fn join([(one, one_index), (other, other_index)]: [(&mut Polygon, u32); 2], widest_gap: f32) {
    for side in &mut one.sides {
        for opposite in &mut other.sides {
            if opposite.normal.dot(side.normal) > -0.99 {
                continue;
            }
            let [ends, its_ends] = [side.part_along(opposite), opposite.part_along(side)];
            let gap = ends.iter().map(|end| opposite.beyond(*end).abs()).fold(0.0, f32::max);
            let is_level = |end: &Vec2| (side.height_at(*end) - opposite.height_at(*end)).abs() <= HIGHEST_STEP;
            if ends[0].distance(ends[1]) > SAME_PLACE && gap <= widest_gap && ends.iter().all(is_level) {
                one.portals.push(Portal { ends, outwards: side.normal, to: other_index, region: other.region });
                other.portals.push(Portal {
                    ends: its_ends,
                    outwards: opposite.normal,
                    to: one_index,
                    region: one.region,
                });
                side.gap = side.gap.max(gap);
                opposite.gap = opposite.gap.max(gap);
            }
        }
    }
}

impl Side {
    fn part_along(&self, other: &Self) -> [Vec2; 2] {
        other.ends.map(|end| crate::crowds::level::closest_on(self.ends, end))
    }

    fn height_at(&self, point: Vec2) -> f32 {
        let share = self.ends[0].distance(point) / self.ends[0].distance(self.ends[1]);
        self.heights[0] + (self.heights[1] - self.heights[0]) * share.min(1.0)
    }
}
