//! Rooms: ground that walls close all round, found by flooding it with a member's strides.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;

use super::body::{NO_POLYGON, flat};
use super::pursuit::Pursuit;
use super::spots::{Spots, can_go_back};
use super::walker::Walker;
use super::walking::{Footing, Walking};

/// One that can get this far, or into so many cells, is at large. Walls that are further off may be the level's own.
pub(super) const AT_LARGE: f32 = 32.0;
const MOST_CELLS: usize = 3000;
/// A target that has no more square metres than this has climbed onto something or hidden, and will come out.
pub(super) const LARGEST_PERCH: f32 = 30.0;
/// A door counts within so many ticks.
const TICKS_OF_TRUST: u32 = 15;
const LINK_REACH: f32 = 1.5;

/// The ground from which a crowd's targets can be walked to.
#[derive(Debug)]
pub(super) struct Room {
    /// `None` where a target is at large.
    spots: Option<Spots<()>>,
    /// Whether all the targets are.
    pub is_on_the_navmesh: bool,
    walker: Walker,
    targets: Vec<Option<Vec3>>,
    /// The level's and the navmesh's.
    versions: [u32; 2],
    tick: u32,
}

impl Room {
    /// `None` where the level has yet to be read.
    pub fn around_targets(walking: &Walking, pursuit: &Pursuit, tick: u32) -> Option<Self> {
        let places = pursuit.positions.iter().flatten();
        let starts: Vec<_> = places.map(|place| walking.footing_near(*place)).collect::<Option<_>>()?;
        // A target that has walls of its own is struck from outside those.
        let has_own_walls = pursuit.keys().any(|key| walking.level.has_a_part_of(key));
        let nearness = |footing: Footing| pursuit.nearest(footing.position()).map_or(0.0, |(_, it)| 1.0 / (1.0 + it));
        Some(Self {
            spots: if has_own_walls { None } else { flood(walking, &starts, nearness, |_| Some(false))? },
            is_on_the_navmesh: starts.iter().all(|start| start.polygon != NO_POLYGON),
            walker: walking.walker,
            targets: pursuit.positions.clone(),
            versions: [walking.level.version, walking.navmesh.version],
            tick,
        })
    }

    pub fn still_holds(&self, walking: &Walking, pursuit: &Pursuit, tick: u32) -> bool {
        let is_unchanged =
            self.versions == [walking.level.version, walking.navmesh.version] && self.targets == pursuit.positions;
        // Ticks are counted only while somebody chases.
        let is_recent = pursuit.chaser.is_some() && tick.wrapping_sub(self.tick) < TICKS_OF_TRUST;
        self.walker == walking.walker && (is_unchanged || is_recent)
    }

    pub fn is_a_perch(&self) -> bool {
        self.spots.as_ref().is_some_and(|spots| spots.area() <= LARGEST_PERCH)
    }

    /// Whether one who stands there is in it. `None` if the room is no reason to say no.
    pub fn lets_in(&self, walking: &Walking, footing: Footing) -> Option<bool> {
        let spots = self.spots.as_ref()?;
        let is_inside = spots.around(footing.position()).any(|(spot, ())| walking.gets_to(footing, spot.at));
        (is_inside || !self.is_a_perch()).then_some(is_inside)
    }
}

/// All the ground that can be walked to from the starts and back, the lowest in `rank` first. The inner `None` is for a
/// flood that has come to a goal or a link, or is at large. The outer is for a level that has yet to be read.
pub(super) fn flood(
    walking: &Walking,
    starts: &[Footing],
    rank: impl Fn(Footing) -> f32,
    is_a_goal: impl Fn(Footing) -> Option<bool>,
) -> Option<Option<Spots<()>>> {
    let mut spots = Spots::new(&walking.walker);
    // Each with where its flood began.
    let mut pending: Vec<_> = starts.iter().map(|start| (*start, start.at)).collect();
    let mut open: BinaryHeap<_> =
        (0..starts.len()).map(|index| Reverse((rank(starts[index]).to_bits(), index))).collect();
    for start in starts {
        spots.insert(*start, ());
    }
    while let Some(Reverse((_, index))) = open.pop() {
        let (footing, origin) = pending[index];
        let is_at_large = spots.len() > MOST_CELLS || footing.at.distance(origin) >= AT_LARGE;
        if is_at_large || is_at_a_link(walking, footing) || is_a_goal(footing)? {
            return Some(None);
        }
        for neighbour in 0..8 {
            if let Some(stride) = spots.stride_on(walking, footing, neighbour, |()| true)?
                && can_go_back(walking, footing, &stride)?
            {
                spots.insert(stride.end, ());
                open.push(Reverse((rank(stride.end).to_bits(), pending.len())));
                pending.push((stride.end, origin));
            }
        }
    }
    Some(Some(spots))
}

fn is_at_a_link(walking: &Walking, footing: Footing) -> bool {
    let mut ends = walking.navmesh.crossings(walking.walker.navigation_layers).flat_map(|(crossing, _)| crossing.ends);
    ends.any(|end| flat(end).distance(footing.at) < LINK_REACH && (end.y - footing.y).abs() < LINK_REACH)
}
