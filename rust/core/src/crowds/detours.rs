//! The ways round walls that no navmesh knows: those of a level that has none, and doors that have shut.
//!
//! A search spreads from the targets over small cells, by the same strides that members take. It runs only while a wall
//! has stopped somebody, and only those follow it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use glam::{Vec2, Vec3};

use super::body::{NO_POLYGON, NONE, flat};
use super::level::{Level, closest_on};
use super::navigation::{Course, Navmesh};
use super::spots::{STOREY, Spots, can_go_back};
use super::walker::Walker;
use super::walking::{Footing, Walking};

const CELLS_PER_TICK: usize = 96;
/// The most cells of each search in turn. The short ones keep the ways near a moving target fresh.
const QUOTAS: [usize; 4] = [MOST_CELLS, 1024, 2048, 1024];
const MOST_CELLS: usize = 14_000;
/// In cells.
const BRINK_COST: f32 = 4.0;
/// A search starts again once a target has come this far.
const STALE_DISTANCE: f32 = 1.0;
/// It goes on for so many ticks after the last member has asked.
const TICKS_WANTED: u32 = 60;

#[derive(Clone, Copy, Debug)]
struct Way {
    /// The spot before it on the way from the target, and a point between that and the one before.
    next: Vec2,
    aim: Vec2,
    length: f32,
    target: u32,
    /// The link that starts at the spot, or `NONE`.
    crossing: u32,
    search: u32,
    /// Nothing is near the way from here on.
    is_clear: bool,
    is_near_a_wall: bool,
    /// It is at a brink, and has been put back in the queue once.
    has_waited: bool,
}

#[derive(Debug)]
pub(super) struct Detours {
    pub walker: Walker,
    spots: Spots<Way>,
    /// The bits of a length, and an index in `pending`.
    open: BinaryHeap<Reverse<(u32, u32)>>,
    pending: Vec<(Footing, Way)>,
    origins: Vec<Option<Vec3>>,
    /// The level's and the navmesh's when the search began.
    versions: [u32; 2],
    search: u32,
    /// Whether the last search stopped short of `MOST_CELLS`, with cells to go.
    was_cut_short: bool,
    is_asked_for: AtomicBool,
    ticks_since_asked: u32,
    ticks_since_claimed: u32,
}

impl Detours {
    /// Members of nearly one size share a search. It is a little wider than they, so it leads through no gap that they
    /// only might get through.
    pub fn class_of(walker: Walker) -> Walker {
        let height = (walker.height * 10.0 - 0.01).ceil() / 10.0;
        Walker {
            radius: (walker.radius * 1.08 * 40.0).ceil() / 40.0,
            height,
            step: (walker.step * 20.0 + 0.01).floor() / 20.0,
            ..walker
        }
    }

    pub fn new(walker: Walker) -> Self {
        Self {
            walker,
            spots: Spots::new(&walker),
            open: BinaryHeap::new(),
            pending: Vec::new(),
            origins: Vec::new(),
            versions: [0; 2],
            search: 0,
            was_cut_short: false,
            is_asked_for: AtomicBool::new(false),
            ticks_since_asked: TICKS_WANTED,
            ticks_since_claimed: 0,
        }
    }

    #[inline]
    pub fn want(&self) {
        // Read first, so that the threads do not fight over the cache line.
        if !self.is_asked_for.load(Relaxed) {
            self.is_asked_for.store(true, Relaxed);
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.ticks_since_asked < TICKS_WANTED
    }

    pub fn claim(&mut self) {
        self.ticks_since_claimed = 0;
    }

    pub fn is_abandoned(&self) -> bool {
        self.ticks_since_claimed > 1
    }

    pub fn count_a_tick(&mut self) {
        let was_wanted = self.is_wanted();
        let is_asked_for = std::mem::take(self.is_asked_for.get_mut());
        self.ticks_since_asked = if is_asked_for { 0 } else { self.ticks_since_asked.saturating_add(1) };
        self.ticks_since_claimed = self.ticks_since_claimed.saturating_add(1);
        if was_wanted && !self.is_wanted() {
            // By the time that anybody asks again, the ways would lead to where the targets were.
            self.spots.map.clear();
            self.open.clear();
            self.origins.clear();
            self.search = 0;
        }
    }

    /// `None` where no way is known. One with no `aim` says that the way is clear.
    #[inline]
    pub fn course(&self, walking: &Walking, from: Footing) -> Option<Course> {
        let course =
            |way: &Way, aim| Course { target: way.target as usize, aim, detour: way.length, crossing: way.crossing };
        // Near a wall, the way from a cell's spot may be no way from elsewhere in that cell.
        let gets_to = |point: Vec2| walking.gets_to(from, point);
        if let Some((spot, way)) = self.spots.get(from.position()) {
            // A cell at the side of a ramp has one spot for the ramp and the ground.
            let is_level = (spot.y - from.y).abs() <= 0.5 * walking.walker.step;
            if way.is_clear && (is_level || gets_to(spot.at)) {
                return Some(course(way, None));
            }
            if (is_level && !way.is_near_a_wall) || gets_to(way.aim) {
                return Some(course(way, Some(way.aim)));
            }
            let on_the_way = closest_on([spot.at, way.next], from.at);
            if gets_to(way.next) || (is_level && on_the_way.distance(from.at) < 0.1 * self.spots.cell_size) {
                return Some(course(way, Some(way.next)));
            }
            if gets_to(spot.at) {
                let is_past_it = spot.at.distance(way.next) > from.at.distance(way.next);
                return Some(course(way, Some(if is_past_it { way.next } else { spot.at })));
            }
        }
        let spots = self.spots.around(from.position()).filter(|(spot, _)| gets_to(spot.at));
        let (spot, way) = spots.min_by(|one, other| one.1.length.total_cmp(&other.1.length))?;
        Some(course(way, Some(spot.at)))
    }

    pub fn advance(&mut self, level: &Level, navmesh: &Navmesh, targets: &[Option<Vec3>]) {
        let walking = Walking { level, navmesh, walker: self.walker };
        let versions = [level.version, navmesh.version];
        let has_moved = |(origin, target): (&Option<Vec3>, &Option<Vec3>)| match (origin, target) {
            (Some(before), Some(now)) => before.distance(*now) > STALE_DISTANCE,
            _ => origin.is_some() != target.is_some(),
        };
        let have_moved = self.origins.len() != targets.len() || self.origins.iter().zip(targets).any(has_moved);
        // The spots of a search under way name polygons, which may be taken out.
        let is_spoilt = self.versions[1] != versions[1];
        if is_spoilt || (self.open.is_empty() && (have_moved || self.was_cut_short || self.versions != versions)) {
            self.versions = versions;
            self.begin(&walking, targets);
        }
        if self.open.is_empty() {
            return;
        }
        for _ in 0..CELLS_PER_TICK {
            let Some(Reverse(entry @ (_, index))) = self.open.pop() else { break };
            if self.spread_from(&walking, self.pending[index as usize]).is_none() {
                self.open.push(Reverse(entry));
                return;
            }
        }
        let quota = QUOTAS[(self.search as usize - 1) % QUOTAS.len()];
        if self.open.is_empty() || self.pending.len() >= quota {
            self.was_cut_short = !self.open.is_empty() && quota < MOST_CELLS;
            self.open.clear();
            if !self.was_cut_short {
                self.spots.map.retain(|_, (_, way)| way.search == self.search);
            }
        }
    }

    fn begin(&mut self, walking: &Walking, targets: &[Option<Vec3>]) {
        self.search += 1;
        self.open.clear();
        self.pending.clear();
        self.origins.clear();
        self.origins.extend(targets);
        self.spots.map.reserve((2 * MOST_CELLS).saturating_sub(self.spots.len()));
        self.was_cut_short = false;
        for (target, index) in targets.iter().zip(0..) {
            let Some(position) = *target else { continue };
            let Some(footing) = walking.footing_near(position) else {
                self.was_cut_short = true;
                continue;
            };
            let at = footing.at;
            self.add(
                footing,
                Way {
                    next: at,
                    aim: at,
                    length: 0.0,
                    target: index,
                    crossing: NONE,
                    search: self.search,
                    is_clear: true,
                    is_near_a_wall: false,
                    has_waited: false,
                },
            );
        }
    }

    fn spread_from(&mut self, walking: &Walking, (mut footing, way): (Footing, Way)) -> Option<()> {
        if footing.polygon != NO_POLYGON && !walking.navmesh.holds(footing.polygon, footing.at) {
            footing.polygon = NO_POLYGON;
        }
        self.spread_over_links(walking, footing, way);
        let mut strides = [None; 8];
        let mut is_at_a_brink = false;
        for (neighbour, usable) in strides.iter_mut().enumerate() {
            let is_known = |known: &Way| known.search == way.search;
            let Some(stride) = self.spots.stride_on(walking, footing, neighbour, is_known)? else { continue };
            if can_go_back(walking, footing, &stride)? {
                *usable = Some(stride);
            } else {
                is_at_a_brink |= stride.end.y < footing.y - self.walker.step;
            }
        }
        if is_at_a_brink && !way.has_waited {
            // Members cut corners and would fall off, so the spots further in get to lead the way.
            self.queue(footing, Way { has_waited: true, ..way }, way.length + BRINK_COST * self.spots.cell_size);
            return Some(());
        }
        for stride in strides.into_iter().flatten() {
            let distance = stride.end.at.distance(footing.at);
            let is_near_a_wall = stride.is_hindered || walking.is_near_a_wall(stride.end, self.spots.cell_size)?;
            let length = way.length + distance;
            let straight = self.origins[way.target as usize].map_or(0.0, |origin| flat(origin).distance(stride.end.at));
            let is_in_the_open = !is_near_a_wall && length <= 1.1 * straight + self.spots.cell_size;
            let is_clear =
                way.is_clear && (is_in_the_open || (!stride.is_hindered && length < 2.0 * self.spots.cell_size));
            let aim = if stride.is_hindered { footing.at } else { footing.at.lerp(way.next, 0.4) };
            self.add(
                stride.end,
                Way { next: footing.at, aim, length, is_clear, is_near_a_wall, crossing: NONE, ..way },
            );
        }
        Some(())
    }

    fn spread_over_links(&mut self, walking: &Walking, footing: Footing, way: Way) {
        let navmesh = walking.navmesh;
        for (crossing, index) in navmesh.crossings(self.walker.navigation_layers) {
            let [start, end] = crossing.ends;
            if flat(end).distance(footing.at) > self.spots.cell_size || (end.y - footing.y).abs() > STOREY {
                continue;
            }
            let spot = Footing { at: flat(start), y: walking.floor_near(start), polygon: crossing.polygons[0] };
            if self.spots.get(spot.position()).is_none_or(|(_, known)| known.search != way.search) {
                let length = way.length + start.distance(end);
                self.add(spot, Way { next: spot.at, aim: spot.at, length, crossing: index, is_clear: false, ..way });
            }
        }
    }

    fn add(&mut self, footing: Footing, way: Way) {
        self.spots.insert(footing, way);
        self.queue(footing, Way { has_waited: false, ..way }, way.length);
    }

    fn queue(&mut self, footing: Footing, way: Way, order: f32) {
        self.open.push(Reverse((order.to_bits(), self.pending.len() as u32)));
        self.pending.push((footing, way));
    }
}
