//! The way to one target from every polygon. The search spreads from the target, some polygons in each tick.
//!
//! Each polygon has the next corner to head for, so members cross open ground in straight lines.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{Vec2, Vec3};

use super::body::{NONE, flat};
use super::navmesh::{Navmesh, closest_on};

/// The search starts again once the target has come this far.
const STALE_DISTANCE: f32 = 0.5;
/// Members head for a point this far from the end of a portal.
const CORNER_CLEARANCE: f32 = 0.3;
/// That point is this far beyond the portal, so that they do cross it.
const THROUGH: f32 = 0.05;

#[derive(Clone, Copy, Debug, Default)]
struct Route {
    corner: Vec2,
    /// The polygon whose portal that corner is on. `NONE` where the target itself is in sight.
    corner_of: u32,
    /// From the corner to the target.
    rest: f32,
    /// From here to the target. It falls with every portal, so nobody walks in circles.
    cost: f32,
    /// The way out, for a member that has no clear line.
    portal: [Vec2; 2],
    /// The number of the search that found it.
    search: u32,
}

#[derive(Debug, Default)]
pub(super) struct Flow {
    /// By polygon.
    routes: Vec<Route>,
    /// The best route so far for each polygon that the search has yet to settle.
    proposals: Vec<Route>,
    /// The bits of a cost, and a polygon.
    open: BinaryHeap<Reverse<(u32, u32)>>,
    /// Where the target was when the search began.
    origin: Option<Vec3>,
    search: u32,
    finished_search: u32,
}

impl Flow {
    pub fn is_ready(&self) -> bool {
        self.finished_search > 0
    }

    pub fn advance(&mut self, mesh: &Navmesh, target: Vec3, most_polygons: usize) {
        if self.open.is_empty() && self.origin.is_none_or(|origin| origin.distance(target) > STALE_DISTANCE) {
            self.begin(mesh, target);
        }
        for _ in 0..most_polygons {
            let Some(Reverse((_, polygon))) = self.open.pop() else { break };
            if self.routes[polygon as usize].search != self.search {
                self.routes[polygon as usize] = self.proposals[polygon as usize];
                self.spread_from(mesh, polygon);
            }
        }
        if self.open.is_empty() {
            self.finished_search = self.search;
        }
    }

    /// The point to head for, and how far the way is if it leads round a corner. `None` where there is no way.
    #[inline]
    pub fn route(&self, mesh: &Navmesh, polygon: u32, at: Vec2, target: Vec2) -> Option<(Vec2, f32)> {
        let route = self.routes.get(polygon as usize).filter(|it| it.search >= self.finished_search.max(1))?;
        let (aim, detour) = match route.corner_of {
            NONE => (target, 0.0),
            _ => (route.corner, route.rest + at.distance(route.corner)),
        };
        let is_onward = |next: &Route, _| next.cost < route.cost;
        Some((self.portal_point(mesh, polygon, at, aim, is_onward).unwrap_or(aim), detour))
    }

    /// The point of the polygon's portal to go by. `None` where the straight line to `aim` will do, because it leads
    /// into a polygon that `is_onward`.
    #[inline]
    fn portal_point(
        &self,
        mesh: &Navmesh,
        polygon: u32,
        at: Vec2,
        aim: Vec2,
        is_onward: impl Fn(&Route, u32) -> bool,
    ) -> Option<Vec2> {
        let Route { portal: [left, right], cost, .. } = self.routes[polygon as usize];
        let next = || mesh.leave(polygon, at, aim)?.1;
        let length_by = |end: Vec2| at.distance(end) + end.distance(aim);
        let is_clear = cost == 0.0 || next().is_some_and(|next| is_onward(&self.routes[next as usize], next));
        let shorter = |one: Vec2, other: Vec2| if length_by(one) < length_by(other) { one } else { other };
        (!is_clear).then(|| shorter(shorter(left, right), closest_on([left, right], aim)))
    }

    fn begin(&mut self, mesh: &Navmesh, target: Vec3) {
        self.origin = Some(target);
        self.search += 1;
        self.routes.resize(mesh.polygons.len(), Route::default());
        self.proposals.resize(mesh.polygons.len(), Route::default());
        let nearest = [2.0, 16.0, f32::INFINITY].into_iter().find_map(|reach| mesh.locate(target, reach));
        if let Some((polygon, point)) = nearest {
            let route = Route { corner: flat(point), corner_of: NONE, search: self.search, ..Route::default() };
            self.proposals[polygon as usize] = route;
            self.open.push(Reverse((0, polygon)));
        }
    }

    fn spread_from(&mut self, mesh: &Navmesh, polygon: u32) {
        let own = self.routes[polygon as usize];
        for (portal, outwards) in mesh.portals(polygon) {
            if self.routes[portal.to as usize].search == self.search {
                continue;
            }
            let [start, end] = portal.ends;
            let clearance = CORNER_CLEARANCE.min(start.distance(end) / 4.0);
            let inner = [start.move_towards(end, clearance), end.move_towards(start, clearance)];
            let entry = closest_on(inner, own.corner);
            let shares_the_corner = |next: &Route, index| {
                next.search == own.search && (next.corner_of == own.corner_of || index == own.corner_of)
            };
            let mut route = match self.portal_point(mesh, polygon, entry, own.corner, shares_the_corner) {
                Some(corner) => {
                    Route { corner, corner_of: polygon, rest: own.rest + corner.distance(own.corner), ..own }
                }
                None => own,
            };
            route.cost = (route.rest + entry.distance(route.corner)).max(own.cost * 1.00001 + 1e-3);
            route.portal = inner.map(|point| point - outwards * THROUGH);
            let proposal = &mut self.proposals[portal.to as usize];
            if proposal.search != self.search || route.cost < proposal.cost {
                *proposal = route;
                self.open.push(Reverse((route.cost.to_bits(), portal.to)));
            }
        }
    }
}
