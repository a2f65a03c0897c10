//! Ringing a target. Each knows how deep the members stand around it, so those at the back of a deep pile walk round
//! to where it is shallow.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::body::{HALTED, PROMOTED, flat};
use super::rules::Rules;
use super::simulation::Simulation;
use super::walking::Walking;

const SECTORS: usize = 16;
const SECTOR_ANGLE: f32 = TAU / SECTORS as f32;
/// In members' widths. A pile that is deeper than this has closed around its target long since.
const DEEPEST: f32 = 25.0;
const TICKS_PER_MEASUREMENT: usize = 12;
const MOST_MEASURED_PER_TICK: usize = 3;

#[derive(Debug, Default)]
pub(super) struct Ring {
    /// For each sector: how far out the last one stands, or 0, and how far the way is free of walls.
    depths: [f32; SECTORS],
    open: [f32; SECTORS],
    /// Nobody further out than this walks round. 0 while the ring is even.
    extent: f32,
    deepest: f32,
}

fn sector_of(offset: Vec2) -> f32 {
    offset.to_angle() / SECTOR_ANGLE
}

fn wrapped(sector: i32) -> usize {
    sector.rem_euclid(SECTORS as i32) as usize
}

/// How much nearer a place has to be for a member that is this far out to walk round to it.
fn least_gain(distance: f32, width: f32) -> f32 {
    0.6 * width + 0.08 * distance
}

impl Ring {
    /// The way for a member that is at this offset from the target. `None` where it should go straight on.
    #[inline]
    pub fn way_round(&self, offset: Vec2, rules: &Rules, number: u32) -> Option<Vec2> {
        if offset.length_squared() < self.extent * self.extent { self.find_way(offset, rules, number) } else { None }
    }

    fn find_way(&self, offset: Vec2, rules: &Rules, number: u32) -> Option<Vec2> {
        let width = 2.0 * rules.radius;
        let distance = offset.length();
        let own = sector_of(offset).round() as i32;
        let depth = self.depths[wrapped(own)];
        let is_at_the_surface = (depth - 1.5 * width..depth + 2.0 * width).contains(&distance);
        if !is_at_the_surface || self.open[wrapped(own)] < distance - width {
            return None;
        }
        let place_in = |sector: usize| (self.depths[sector] + width).max(0.9 * rules.reach);
        let nearer_than = distance.min(place_in(wrapped(own))) - least_gain(distance, width);
        let turns_to_a_place = |side: i32| {
            let sectors = (1..=SECTORS as i32 / 2).map(|turn| wrapped(own + side * turn));
            sectors.take_while(|it| self.open[*it] >= place_in(*it)).position(|it| place_in(it) < nearer_than)
        };
        let preferred = if number.is_multiple_of(2) { 1 } else { -1 };
        let options = [preferred, -preferred].into_iter().filter_map(|side| Some((side, turns_to_a_place(side)?)));
        let (side, _) = options.min_by_key(|(_, turns)| *turns)?;
        let surface = depth.max(self.depths[wrapped(own + side)]) + width;
        let outwards = offset / distance;
        Some(outwards.perp() * side as f32 + outwards * ((surface - distance) / width).clamp(-0.5, 0.7))
    }
}

impl Simulation {
    /// Some of the pursuit's rings, in turn.
    pub(super) fn measure_rings(&mut self, index: usize) {
        let pursuit = &self.pursuits[index];
        let Some(chaser) = pursuit.chaser else { return };
        let round = pursuit.rings.len().max(TICKS_PER_MEASUREMENT);
        for _ in 0..(round / TICKS_PER_MEASUREMENT).min(MOST_MEASURED_PER_TICK) {
            let pursuit = &self.pursuits[index];
            let target = pursuit.next_ring % round;
            if let Some(position) = pursuit.position_of(target) {
                let ring = self.measure_ring(chaser, position, pursuit.rings[target].deepest);
                self.pursuits[index].rings[target] = ring;
            }
            self.pursuits[index].next_ring = target + 1;
        }
    }

    fn measure_ring(&self, chaser: usize, target: Vec3, deepest_before: f32) -> Ring {
        let kind = &self.kinds[chaser];
        let width = 2.0 * kind.rules.radius;
        let reach = kind.rules.reach;
        let limit = (deepest_before.max(reach) + 4.0 * width).min(reach + DEEPEST * width);
        let mut ring = Ring::default();
        let mut nearest = f32::INFINITY;
        self.visit_near(flat(target), Vec2::splat(limit), |body| {
            let offset = body.at - flat(target);
            let distance = offset.length();
            if body.is(HALTED | PROMOTED) && distance <= limit && (body.y - target.y).abs() <= limit {
                nearest = nearest.min(distance);
                // In all the sectors where it leaves no room for another.
                let spread = (0.8 * width / distance.max(width) / SECTOR_ANGLE).max(0.5);
                let middle = sector_of(offset);
                for sector in (middle - spread).ceil() as i32..=(middle + spread).floor() as i32 {
                    ring.depths[wrapped(sector)] = ring.depths[wrapped(sector)].max(distance);
                }
            }
        });
        ring.deepest = ring.depths.into_iter().fold(0.0, f32::max);
        let shallowest = ring.depths.into_iter().fold(f32::INFINITY, f32::min);
        // Where none has got to it, something else than the others holds them up.
        if ring.deepest - shallowest < 0.5 * width || nearest > reach + 2.0 * width {
            return ring;
        }
        ring.extent = ring.deepest + 2.0 * width;
        let walking = Walking { level: &self.level, navmesh: &self.navmesh, walker: kind.walker };
        let Some(centre) = walking.footing_near(target) else { return ring };
        for (open, sector) in ring.open.iter_mut().zip(0..) {
            *open = walking.free_length(centre, Vec2::from_angle(sector as f32 * SECTOR_ANGLE), ring.extent);
        }
        ring
    }
}
