//! The way from every polygon to the target that is nearest by path. One search spreads from all the targets, some
//! polygons in each tick.
//!
//! Each polygon has the next corner to head for, so members cross open ground in straight lines.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{Vec2, Vec3};

use super::Navmesh;
use super::polygons::Portal;
use crate::crowds::body::{NONE, flat};
use crate::crowds::level::closest_on;

pub(super) const POLYGONS_PER_TICK: usize = 256;
/// The search starts again once a target has come this far.
const STALE_DISTANCE: f32 = 0.5;
/// Members head for a point this far from the end of a portal.
const CORNER_CLEARANCE: f32 = 0.3;
/// That point is this far beyond the portal, so that they do cross it.
const THROUGH: f32 = 0.05;
/// Another target has to be this much nearer for a member to leave its polygon's way.
const MARGIN: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default)]
struct Route {
    corner: Vec2,
    /// The polygon whose portal or link that corner is on. `NONE` where the target itself is in sight.
    corner_of: u32,
    /// From the corner to the target.
    rest: f32,
    /// From here to the target. It falls with every portal, so nobody walks in circles.
    cost: f32,
    /// The way out, for a member that has no clear line. `None` where the corner is in this very polygon.
    portal: Option<[Vec2; 2]>,
    /// The polygon behind it.
    next: u32,
    /// The link that starts at the corner, if that is in this polygon.
    crossing: u32,
    target: u32,
    /// The number of the search that found it.
    search: u32,
}

/// Where a member should head.
#[derive(Clone, Copy, Debug)]
pub(in crate::crowds) struct Course {
    pub target: usize,
    /// `None` for the target itself.
    pub aim: Option<Vec2>,
    /// The length of the way, if that leads round a corner, and otherwise 0.
    pub detour: f32,
    /// The link that starts at `aim`, or `NONE`.
    pub crossing: u32,
}

/// Where a target was when a search began, and the nearest polygon and point on the mesh.
type Origin = (Vec3, Option<(u32, Vec2)>);

#[derive(Debug, Default)]
pub(in crate::crowds) struct Flow {
    pub layers: u32,
    /// By polygon.
    routes: Vec<Route>,
    /// The best route so far for each polygon that the search has yet to settle.
    proposals: Vec<Route>,
    /// The bits of a cost, and a polygon.
    open: BinaryHeap<Reverse<(u32, u32)>>,
    origins: Vec<Option<Origin>>,
    search: u32,
    finished_search: u32,
    /// The navmesh's version when the search began, and when the last that has finished did.
    version: Option<u32>,
    finished_version: Option<u32>,
    /// Of the polygons that this search has reached, and that the last one did.
    area: f32,
    pub reached_area: f32,
}

impl Flow {
    /// `targets` has a `None` for each index that is not in use.
    pub fn advance(&mut self, mesh: &Navmesh, targets: &[Option<Vec3>], most_polygons: usize) {
        // A change to the mesh cuts a search short, but not one that a change began, or none might ever finish.
        let has_changed = self.version != Some(mesh.version) && self.version == self.finished_version;
        if has_changed || (self.open.is_empty() && self.have_moved(targets)) {
            self.begin(mesh, targets);
        }
        if self.open.is_empty() && self.finished_search == self.search {
            return;
        }
        self.routes.resize(mesh.polygons.len(), Route::default());
        self.proposals.resize(mesh.polygons.len(), Route::default());
        let mut settled = 0;
        while settled < most_polygons
            && let Some(Reverse((_, polygon))) = self.open.pop()
        {
            if self.routes[polygon as usize].search != self.search && self.is_open(mesh, polygon) {
                self.routes[polygon as usize] = self.proposals[polygon as usize];
                self.area += mesh.polygons[polygon as usize].area;
                self.spread_from(mesh, polygon);
                settled += 1;
            }
        }
        if self.open.is_empty() {
            self.finished_search = self.search;
            self.finished_version = self.version;
            self.reached_area = self.area;
        }
    }

    pub fn advance_by_a_tick(&mut self, mesh: &Navmesh, targets: &[Option<Vec3>]) {
        self.advance(mesh, targets, POLYGONS_PER_TICK);
    }

    /// Whether a search has finished on the mesh as it is now.
    pub fn is_current(&self, mesh: &Navmesh) -> bool {
        self.finished_version == Some(mesh.version)
    }

    pub fn reaches(&self, mesh: &Navmesh, polygon: u32) -> bool {
        self.route_of(mesh, polygon).is_some()
    }

    /// `None` where there is no way. `nearest` is the target that is nearest in a straight line.
    #[inline]
    pub fn course(
        &self,
        mesh: &Navmesh,
        polygon: u32,
        at: Vec2,
        targets: &[Option<Vec3>],
        nearest: usize,
    ) -> Option<Course> {
        let route = self.route_of(mesh, polygon)?;
        let target = route.target as usize;
        if target != nearest && self.has_straight_way(mesh, polygon, at, nearest) {
            return Some(Course { target: nearest, aim: None, detour: 0.0, crossing: NONE });
        }
        if targets.len() > 1
            && let Some(course) = self.course_next_door(mesh, polygon, at, targets)
        {
            return Some(course);
        }
        let goal = flat((*targets.get(target)?)?);
        let corner = (route.corner_of != NONE).then_some(route.corner);
        let detour = corner.map_or(0.0, |corner| route.rest + at.distance(corner));
        let is_onward = |next: &Route, index: u32| {
            next.cost < route.cost
                && next.target == route.target
                && (index == route.next || self.have_one_toll(mesh, polygon, index))
        };
        let aim = self.portal_point(mesh, polygon, [at, corner.unwrap_or(goal)], is_onward).or(corner);
        Some(Course { target, aim, detour, crossing: route.crossing })
    }

    #[inline]
    fn route_of(&self, mesh: &Navmesh, polygon: u32) -> Option<&Route> {
        let route = self.routes.get(polygon as usize).filter(|route| route.search > 0)?;
        // No search comes to a replaced region any more, and its last routes serve until its members have left.
        (route.search >= self.finished_search || mesh.is_retired(polygon)).then_some(route)
    }

    fn has_straight_way(&self, mesh: &Navmesh, polygon: u32, at: Vec2, target: usize) -> bool {
        let Some(Some((_, Some((end, point))))) = self.origins.get(target) else { return false };
        mesh.trace(polygon, [at, *point], self.layers, |next| self.have_one_toll(mesh, polygon, next)).ok()
            == Some(*end)
    }

    /// A polygon has one route, but the far end of a large one may be nearer to a neighbour's target.
    fn course_next_door(&self, mesh: &Navmesh, polygon: u32, at: Vec2, targets: &[Option<Vec3>]) -> Option<Course> {
        let own = &self.routes[polygon as usize];
        let cost_from =
            |route: &Route, polygon, point: Vec2| route.rest + point.distance(route.corner) * weight(mesh, polygon);
        let mut least = cost_from(own, polygon, at) - MARGIN;
        let mut best = None;
        for portal in &mesh.polygons[polygon as usize].portals {
            let Some(next) = self.route_of(mesh, portal.to).filter(|next| next.target != own.target) else { continue };
            let is_there = targets.get(next.target as usize).is_some_and(Option::is_some);
            let aim = closest_on(inner_part(portal), at.midpoint(next.corner)) + portal.outwards * THROUGH;
            let cost = at.distance(aim) * weight(mesh, polygon) + cost_from(next, portal.to, aim);
            if cost < least && is_there && next.next != polygon && self.is_open(mesh, portal.to) {
                let detour = if next.corner_of == NONE { 0.0 } else { cost };
                best = Some(Course { target: next.target as usize, aim: Some(aim), detour, crossing: NONE });
                least = cost;
            }
        }
        best
    }

    /// The point of the polygon's portal to go by. `None` where the straight line will do, because it leads into a
    /// polygon that `is_onward`.
    #[inline]
    fn portal_point(
        &self,
        mesh: &Navmesh,
        polygon: u32,
        line @ [at, aim]: [Vec2; 2],
        is_onward: impl Fn(&Route, u32) -> bool,
    ) -> Option<Vec2> {
        let [left, right] = self.routes[polygon as usize].portal?;
        if let Some((_, Some(next))) = mesh.leave(polygon, line, self.layers)
            && self.routes.get(next as usize).is_some_and(|route| is_onward(route, next))
        {
            return None;
        }
        let length_by = |end: Vec2| at.distance(end) + end.distance(aim);
        let shorter = |one: Vec2, other: Vec2| if length_by(one) < length_by(other) { one } else { other };
        Some(shorter(shorter(left, right), closest_on([left, right], aim)))
    }

    #[inline]
    fn is_open(&self, mesh: &Navmesh, polygon: u32) -> bool {
        !mesh.polygons[polygon as usize].sides.is_empty() && mesh.region_of(polygon).open_layers & self.layers != 0
    }

    /// Whether going from one into the other costs no more than the distance.
    #[inline]
    fn have_one_toll(&self, mesh: &Navmesh, from: u32, to: u32) -> bool {
        !mesh.has_tolls
            || mesh.polygons[from as usize].region == mesh.polygons[to as usize].region
            || (weight(mesh, from) == weight(mesh, to) && mesh.region_of(to).toll.enter_cost <= 0.0)
    }

    fn have_moved(&self, targets: &[Option<Vec3>]) -> bool {
        let has_moved = |(origin, target): (&Option<Origin>, &Option<Vec3>)| match (origin, target) {
            (Some((before, _)), Some(now)) => before.distance(*now) > STALE_DISTANCE,
            _ => origin.is_some() != target.is_some(),
        };
        self.origins.len() != targets.len() || self.origins.iter().zip(targets).any(has_moved)
    }

    fn begin(&mut self, mesh: &Navmesh, targets: &[Option<Vec3>]) {
        self.search += 1;
        self.version = Some(mesh.version);
        self.area = 0.0;
        self.open.clear();
        self.origins.clear();
        self.proposals.resize(mesh.polygons.len(), Route::default());
        for (target, index) in targets.iter().zip(0..) {
            let Some(position) = *target else {
                self.origins.push(None);
                continue;
            };
            let nearest =
                [2.0, 16.0, f32::INFINITY].into_iter().find_map(|reach| mesh.locate(position, reach, self.layers));
            self.origins.push(Some((position, nearest.map(|(polygon, point)| (polygon, flat(point))))));
            if let Some((polygon, point)) = nearest {
                let rest = flat(point).distance(flat(position));
                let start =
                    Route { corner: flat(point), corner_of: NONE, next: NONE, crossing: NONE, ..Route::default() };
                self.propose(polygon, Route { rest, cost: rest, target: index, search: self.search, ..start });
            }
        }
    }

    fn spread_from(&mut self, mesh: &Navmesh, polygon: u32) {
        let own = self.routes[polygon as usize];
        let weight_here = weight(mesh, polygon);
        let enter_cost = mesh.region_of(polygon).toll.enter_cost.max(0.0);
        let least_cost = own.cost * 1.00001 + 1e-3;
        for portal in &mesh.polygons[polygon as usize].portals {
            if self.routes[portal.to as usize].search == self.search || !self.is_open(mesh, portal.to) {
                continue;
            }
            let inner = inner_part(portal);
            let entry = closest_on(inner, own.corner);
            let shares_the_corner = |next: &Route, index| {
                next.search == own.search
                    && next.target == own.target
                    && (next.corner_of == own.corner_of || index == own.corner_of)
            };
            let via = |route: Route, corner: Vec2| Route {
                corner,
                corner_of: polygon,
                rest: route.rest + corner.distance(route.corner) * weight_here,
                ..route
            };
            let bend = self.portal_point(mesh, polygon, [entry, own.corner], shares_the_corner);
            let mut route = bend.map_or(own, |corner| via(own, corner));
            if !self.have_one_toll(mesh, portal.to, polygon) {
                route = via(route, entry - portal.outwards * THROUGH);
                route.rest += enter_cost;
            }
            route.cost = (route.rest + entry.distance(route.corner) * weight_here).max(least_cost);
            let way_in = Some(inner.map(|point| point - portal.outwards * THROUGH));
            self.propose(portal.to, Route { portal: way_in, next: polygon, crossing: NONE, ..route });
        }
        for &index in mesh.arrivals_in(polygon) {
            let Some(crossing) = mesh.crossing(index, self.layers) else { continue };
            let ([start, end], from) = (crossing.ends, crossing.polygons[0]);
            let across = start.distance(end) * crossing.toll.travel_cost.max(0.0) + crossing.toll.enter_cost.max(0.0);
            let rest = (own.rest + flat(end).distance(own.corner) * weight_here + across).max(least_cost);
            let route = Route { corner: flat(start), corner_of: from, rest, cost: rest, portal: None, ..own };
            self.propose(from, Route { next: polygon, crossing: index, ..route });
        }
    }

    fn propose(&mut self, polygon: u32, route: Route) {
        let proposal = &mut self.proposals[polygon as usize];
        if proposal.search != self.search || route.cost < proposal.cost {
            *proposal = route;
            self.open.push(Reverse((route.cost.to_bits(), polygon)));
        }
    }
}

#[inline]
fn weight(mesh: &Navmesh, polygon: u32) -> f32 {
    mesh.region_of(polygon).toll.travel_cost.max(0.0)
}

fn inner_part(portal: &Portal) -> [Vec2; 2] {
    let [start, end] = portal.ends;
    let clearance = CORNER_CLEARANCE.min(start.distance(end) / 4.0);
    [start.move_towards(end, clearance), end.move_towards(start, clearance)]
}
