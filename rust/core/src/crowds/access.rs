//! Whether a chaser at a point could get to a target, or is shut in.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;

use super::body::{ATTACKING, HALTED, NO_POLYGON, PROMOTED, flat};
use super::detours::Spots;
use super::kind::{Kind, MemberId};
use super::members::Crowd;
use super::navigation::Crossing;
use super::pursuit::Pursuit;
use super::rules::Behavior;
use super::walking::{Footing, Walker, Walking};

/// One that can get this far, or into this many cells, is at large. Walls that are further off may be the level's own.
const AT_LARGE: f32 = 32.0;
const MOST_CELLS: usize = 3000;
/// A target on an island of no more square metres than this has climbed onto something, and will come down.
const LARGEST_PERCH: f32 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Open,
    ShutIn,
    /// Ask again once the planned tiles are cut.
    LacksTiles,
    LacksNavmesh,
}

impl Crowd<'_> {
    /// False for one that walks, attacks or is promoted: such a member need not be asked about.
    pub fn is_held_up(&self, id: MemberId) -> bool {
        let is_slow = |speed: f32| speed < 0.5 * self.own().rules.speed;
        self.body(id)
            .is_some_and(|body| !body.is(ATTACKING | PROMOTED) && (body.is(HALTED) || is_slow(body.velocity.length())))
    }

    /// Always open for a crowd that chases nothing.
    pub fn access_from(&mut self, point: Vec3) -> Access {
        let Kind { rules, targets, .. } = self.own();
        if rules.behavior != Behavior::Chase || targets.is_empty() {
            return Access::Open;
        }
        if rules.navigation_layers != 0 && self.all.navmesh.is_incomplete {
            return Access::LacksNavmesh;
        }
        self.all.navmesh.attach_links();
        self.all.prepare_kinds();
        self.all.assign_pursuits();
        let kind = &self.all.kinds[self.kind];
        let Some(pursuit) = kind.pursuit.map(|index| &mut self.all.pursuits[index]) else { return Access::Open };
        let navmesh = &self.all.navmesh;
        // The steps keep it up to date only while there are members.
        if kind.walker.navigation_layers != 0 && pursuit.chaser.is_none() {
            pursuit.flow.advance(navmesh, &pursuit.positions, usize::MAX);
        }
        let walls = kind.walker.walls & !u64::from(kind.rules.breakable_mask);
        let walking = Walking { level: &self.all.level, navmesh, walker: Walker { walls, ..kind.walker } };
        let Some(start) = walking.footing_near(point) else { return Access::LacksTiles };
        if start.polygon != NO_POLYGON && !pursuit.flow.reaches(navmesh, start.polygon) {
            if !pursuit.flow.is_current(navmesh) {
                return Access::LacksNavmesh;
            }
            let area = pursuit.flow.reached_area;
            let may_get_through = area <= LARGEST_PERCH || kind.rules.breakable_mask != 0;
            let is_outside = navmesh.is_on_an_island_larger_than(start.polygon, area, kind.walker.navigation_layers);
            if !(may_get_through && is_outside) {
                return Access::ShutIn;
            }
        }
        match can_get_out(&walking, start, pursuit, kind.rules.reach) {
            Some(true) => Access::Open,
            Some(false) => Access::ShutIn,
            None => Access::LacksTiles,
        }
    }
}

/// Floods the ground from the start, towards the targets first.
fn can_get_out(walking: &Walking, start: Footing, pursuit: &Pursuit, reach: f32) -> Option<bool> {
    let Some((nearest, _)) = pursuit.nearest(start.position()) else { return Some(true) };
    let offset = flat(pursuit.position_of(nearest)?) - start.at;
    let straight = walking.stride(start, start.at + offset.clamp_length_max(AT_LARGE))?;
    let has_arrived = |footing: Footing| {
        let (target, _) = pursuit.nearest(footing.position())?;
        let position = pursuit.position_of(target)?;
        let is_near = flat(position).distance(footing.at) <= reach + 2.0 * walking.walker.radius;
        // One that is shut in with its target's own wall has got there.
        let way = (flat(position) - footing.at).normalize_or_zero();
        let key = pursuit.key_of(target);
        let is_its_own = |solid, _| walking.level.is_part_of(solid, key).then_some(());
        let is_at_a_link = |(link, _): (&Crossing, u32)| link.ends[0].distance(footing.position()) < 1.5;
        Some(
            footing.at.distance(start.at) >= 0.99 * AT_LARGE
                || (is_near && walking.can_strike(footing.position(), position, key)?)
                || walking.first_ahead(footing, way, 0.5 * walking.walker.radius, is_its_own)?.is_some()
                || walking.navmesh.crossings(walking.walker.navigation_layers).any(is_at_a_link),
        )
    };
    if has_arrived(straight.end)? {
        return Some(true);
    }
    let mut spots = Spots::new(&walking.walker);
    let mut pending = vec![start];
    let mut open = BinaryHeap::from([Reverse((0, 0))]);
    spots.insert(start, ());
    while let Some(Reverse((_, index))) = open.pop() {
        let footing = pending[index];
        if spots.len() > MOST_CELLS || has_arrived(footing)? {
            return Some(true);
        }
        for neighbour in 0..8 {
            if let Some(stride) = spots.stride_on(walking, footing, neighbour, |()| true)? {
                let (_, distance) = pursuit.nearest(stride.end.position())?;
                spots.insert(stride.end, ());
                open.push(Reverse((distance.to_bits(), pending.len())));
                pending.push(stride.end);
            }
        }
    }
    Some(false)
}
