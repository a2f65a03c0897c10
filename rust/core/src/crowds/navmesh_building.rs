//! Putting a navmesh together, a few polygons at a time.

use std::hash::{Hash, Hasher};

use glam::{IVec3, Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHasher};

use super::body::{NONE, flat};
use super::navmesh::{Navmesh, Polygon, Portal, Side};

/// Corners that agree to a centimetre are one.
const STEPS_PER_METRE: f32 = 100.0;
const HIGHEST_STEP: f32 = 0.5;
const FURTHEST_CORNER: f32 = 1e7;

#[derive(Default)]
pub struct NavmeshBuilder {
    mesh: Navmesh,
    /// The sides that have no twin yet, by their ends: the index of each, and its polygon.
    lone_sides: FxHashMap<[IVec3; 2], (u32, u32)>,
    joined_polygons: usize,
    hasher: FxHasher,
}

impl NavmeshBuilder {
    /// Regions are joined across gaps up to `margin`.
    pub fn new(margin: f32) -> Self {
        let mut builder = Self::default();
        builder.mesh.margin = margin.clamp(0.0, 10.0);
        builder
    }

    /// The corners of a convex polygon, in either order. One that has no area from above is left out.
    pub fn add(&mut self, corners: &[Vec3], region: u32) {
        let centre = corners.iter().sum::<Vec3>() / corners.len() as f32;
        let edges = || corners.iter().copied().zip(corners.iter().copied().cycle().skip(1));
        let normal: Vec3 = edges().map(|(start, end)| (start - centre).cross(end - centre)).sum();
        if !(normal.y.abs() > 1e-6 && corners.iter().all(|corner| corner.abs().max_element() < FURTHEST_CORNER)) {
            return;
        }
        let polygon = self.mesh.polygons.len() as u32;
        let first_side = self.mesh.sides.len() as u32;
        let (mut min, mut max) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        for (start, end) in edges() {
            let Some(along) = (flat(end) - flat(start)).try_normalize() else { continue };
            self.add_side(polygon, [start, end], along.perp() * normal.y.signum());
            min = min.min(flat(start));
            max = max.max(flat(start));
        }
        let sides = first_side..self.mesh.sides.len() as u32;
        self.mesh.polygons.push(Polygon { sides, centre, slope: -flat(normal) / normal.y, region });
        self.mesh.add_to_cells(polygon, min, max);
    }

    /// Makes it the twin of a side that has the same ends and faces the other way, if there is one.
    fn add_side(&mut self, polygon: u32, ends: [Vec3; 2], normal: Vec2) {
        let mut key = ends.map(|corner| (corner * STEPS_PER_METRE).round().as_ivec3());
        key.sort_unstable_by_key(IVec3::to_array);
        key.hash(&mut self.hasher);
        let sides = &mut self.mesh.sides;
        let mut twin = NONE;
        if let Some((other, its_polygon)) = self.lone_sides.remove(&key)
            && sides[other as usize].normal.dot(normal) < 0.0
        {
            sides[other as usize].twin = polygon;
            twin = its_polygon;
        } else {
            self.lone_sides.insert(key, (sides.len() as u32, polygon));
        }
        sides.push(Side { normal, ends: ends.map(flat), twin, joins: 0..0 });
    }

    /// Once all are added, joins up to this many polygons to their neighbours. Returns the mesh when that is done.
    pub fn join(&mut self, most_polygons: usize) -> Option<Navmesh> {
        let end = self.mesh.polygons.len().min(self.joined_polygons.saturating_add(most_polygons));
        for polygon in self.joined_polygons..end {
            for index in self.mesh.polygons[polygon].sides.clone() {
                let first = self.mesh.joins.len() as u32;
                let joins = self.joins_of(polygon as u32, index as usize);
                self.mesh.joins.extend(joins);
                self.mesh.sides[index as usize].joins = first..self.mesh.joins.len() as u32;
            }
        }
        self.joined_polygons = end;
        self.mesh.signature = self.hasher.finish();
        if end < self.mesh.polygons.len() {
            return None;
        }
        Some(std::mem::take(&mut self.mesh))
    }

    /// Where a side that has no twin runs along another such.
    fn joins_of(&self, polygon: u32, side: usize) -> Vec<Portal> {
        let mesh = &self.mesh;
        let mut joins = Vec::<Portal>::new();
        let Side { ends: [start, end], normal, twin, .. } = mesh.sides[side];
        if twin != NONE {
            return joins;
        }
        let along = (end - start).normalize();
        let length = start.distance(end);
        let reach = mesh.margin + 0.01;
        mesh.visit_near(start.min(end) - reach, start.max(end) + reach, |other| {
            let is_one_region = mesh.polygons[other as usize].region == mesh.polygons[polygon as usize].region;
            let gap = if is_one_region { 0.002 } else { mesh.margin + 0.002 };
            for opposite in mesh.sides_of(other).iter().filter(|it| it.twin == NONE && it.normal.dot(normal) < -0.99) {
                let [a, b] = opposite.ends.map(|point| (point - start).dot(along).clamp(0.0, length));
                let ends = [a, b].map(|distance| start + along * distance);
                let meets = |point: &Vec2| {
                    opposite.beyond(*point).abs() <= gap
                        && (mesh.height(other, *point) - mesh.height(polygon, *point)).abs() <= HIGHEST_STEP
                };
                let is_new = joins.iter().all(|join| join.ends != ends);
                if other != polygon && (a - b).abs() > 0.01 && is_new && ends.iter().all(meets) {
                    joins.push(Portal { ends, to: other });
                }
            }
        });
        joins
    }
}
