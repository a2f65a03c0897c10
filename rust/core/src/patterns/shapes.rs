//! Where each projectile of a volley starts, and which way it flies.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use rand::{RngExt, SeedableRng};

use super::rules::{Rules, Shape};
use super::run::{Volley, mixed};
use crate::{Random, Unit};

/// Turning by it from one point to the next spreads points evenly, as a sunflower does.
const GOLDEN_ANGLE: f32 = 2.399_963_2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    pub origin: Vec3,
    pub velocity: Vec3,
    /// Of length 1, even where it has no speed.
    pub heading: Vec3,
    /// How long it stands before it flies.
    pub hold: f32,
    pub seed: u64,
}

/// One place in a shape, in the pattern's unit. X is ahead, Y to the side that positive angles turn to, and Z up.
struct Spot {
    offset: Vec3,
    direction: Vec3,
    speed_share: f32,
}

impl<Gun> Volley<Gun> {
    /// Layer by layer, and no more than `most`.
    #[inline]
    pub fn shoot(&self, mut most: usize, mut fire: impl FnMut(Shot)) {
        let (rules, muzzle) = (&*self.pattern.rules, &self.muzzle);
        let shape = match (rules.shape, muzzle.dimension) {
            (Shape::Cone, Unit::Pixels) => Shape::Fan,
            (Shape::Sphere, Unit::Pixels) => Shape::Ring,
            (shape, _) => shape,
        };
        let metres = rules.metres_per_unit(muzzle.dimension);
        let (side, up) = (muzzle.side(), muzzle.up());
        let in_world = |local: Vec3| muzzle.forward * local.x + side * local.y + up * local.z;
        let mut random = Random::seed_from_u64(self.seed);
        let mut vary = |most: f32| if most == 0.0 { 0.0 } else { most * (2.0 * random.random::<f32>() - 1.0) };
        let gap_start = first_of_gap(rules, shape, rules.gap_position + vary(rules.gap_variation));
        let path_reach = rules.path.iter().map(|point| point.length()).fold(1e-6, f32::max);
        let flight_turn = Vec2::from_angle(rules.flight_angle.to_radians());
        for layer in 0..rules.layers {
            let spin = (self.spin + rules.layer_angle_step * layer as f32).to_radians();
            // A cone spins about its own axis.
            let (roll, spin) = if shape == Shape::Cone { (spin, 0.0) } else { (0.0, spin) };
            let turn = Vec2::from_angle(spin + (rules.angle + self.sway).to_radians());
            let speed = rules.speed + rules.speed_step * self.number as f32 + rules.layer_speed_step * layer as f32;
            for index in 0..rules.count {
                if most == 0 {
                    return;
                }
                if (index + rules.count - gap_start) % rules.count < rules.gap_count {
                    continue;
                }
                let mut spot = match shape {
                    Shape::Path => self.spot_on_path(index, path_reach),
                    Shape::Random => {
                        Spot::outwards(Vec2::from_angle(vary(rules.spread / 2.0).to_radians()).extend(0.0), rules)
                    }
                    _ => spot_in(shape, rules, index, roll),
                };
                if rules.angle_variation != 0.0 {
                    let is_round = matches!(shape, Shape::Cone | Shape::Sphere);
                    let rise = if is_round { vary(rules.angle_variation) } else { 0.0 };
                    spot.direction = deflected(spot.direction, vary(rules.angle_variation), rise);
                }
                let heading = in_world(turned(turned(spot.direction, flight_turn), turn));
                let speed = (speed + vary(rules.speed_variation)) * spot.speed_share * metres;
                let shots_before = self.number as f32 * rules.count as f32 + index as f32;
                let shot = Shot {
                    origin: muzzle.position + in_world(turned(spot.offset, turn)) * metres,
                    velocity: heading * speed + muzzle.velocity * rules.inherit_velocity,
                    heading,
                    hold: (rules.hold + rules.hold_step * shots_before).max(0.0),
                    seed: mixed(self.seed, u64::from(layer * rules.count + index)),
                };
                fire(shot);
                most -= 1;
            }
        }
    }

    /// How many `shoot` has to give.
    pub fn count(&self) -> usize {
        let rules = &self.pattern.rules;
        rules.count.saturating_sub(rules.gap_count) as usize * rules.layers as usize
    }

    /// A path that grows keeps its form, because each point is as much faster as it is further out.
    fn spot_on_path(&self, index: u32, reach: f32) -> Spot {
        let rules = &self.pattern.rules;
        let drawn = rules.path.get(index as usize).copied().unwrap_or_default();
        let point = Vec3::new(drawn.x, drawn.y * -self.muzzle.dimension.turn_about_y(1.0), 0.0);
        let offset = point + Vec3::X * rules.start_radius;
        if rules.path_grows {
            Spot { offset, direction: point.normalize_or(Vec3::X), speed_share: point.length() / reach }
        } else {
            Spot { offset, direction: Vec3::X, speed_share: 1.0 }
        }
    }
}

impl Spot {
    fn outwards(direction: Vec3, rules: &Rules) -> Self {
        Self { offset: direction * rules.start_radius, direction, speed_share: 1.0 }
    }
}

#[inline]
fn spot_in(shape: Shape, rules: &Rules, index: u32, roll: f32) -> Spot {
    let (index, count) = (index as f32, rules.count as f32);
    let across = if count > 1.0 { rules.spread * (index / (count - 1.0) - 0.5) } else { 0.0 };
    // The point at that height on a ball around the first axis.
    let on_ball =
        |height: f32| (Vec2::from_angle(index * GOLDEN_ANGLE + roll) * (1.0 - height * height).max(0.0).sqrt(), height);
    let direction = match shape {
        Shape::Line => {
            return Spot { offset: Vec3::new(rules.start_radius, across, 0.0), direction: Vec3::X, speed_share: 1.0 };
        }
        Shape::Fan => Vec2::from_angle(across.to_radians()).extend(0.0),
        Shape::Cone => {
            let depth = 1.0 - (rules.spread.to_radians() / 2.0).abs().min(PI).cos();
            let (around, ahead) = on_ball(1.0 - depth * index / (count - 1.0).max(1.0));
            Vec3::new(ahead, around.x, around.y)
        }
        Shape::Sphere => {
            let (around, height) = on_ball(1.0 - (2.0 * index + 1.0) / count);
            around.extend(height)
        }
        _ => Vec2::from_angle(TAU * index / count).extend(0.0),
    };
    Spot::outwards(direction, rules)
}

/// On a ring or a path the gap may wrap round. Elsewhere it stays whole.
fn first_of_gap(rules: &Rules, shape: Shape, position: f32) -> u32 {
    let (count, gap) = (rules.count.max(1) as f32, rules.gap_count as f32);
    let first = if matches!(shape, Shape::Ring | Shape::Path) {
        (position * count - (gap - 1.0) / 2.0).round().rem_euclid(count)
    } else {
        (position * count - gap / 2.0).round().min(count - gap)
    };
    (first as u32).min(rules.count)
}

#[inline]
fn turned(local: Vec3, turn: Vec2) -> Vec3 {
    turn.rotate(local.truncate()).extend(local.z)
}

/// By so many degrees to the side, and up.
fn deflected(direction: Vec3, sideways: f32, rise: f32) -> Vec3 {
    let side = Vec3::Z.cross(direction).normalize_or(Vec3::Y);
    let [sideways, rise] = [sideways, rise].map(|degrees| Vec2::from_angle(degrees.to_radians()));
    (direction * sideways.x + side * sideways.y) * rise.x + direction.cross(side) * rise.y
}
