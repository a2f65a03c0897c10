//! One member's decision: where it wants to go, and the straight stretch that it will walk until it decides again.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::avoiding::{Intent, avoid};
use super::body::{ATTACKING, Body, HALTED, LACKS_GROUND, SHOVED, flat};
use super::members::Crowd;
use super::navigation::Map;
use super::navmesh::Navmesh;
use super::rules::{Behavior, Purpose};
use super::stepping::Surroundings;

/// From each of these distances on, a member decides half as often.
const LEVEL_DISTANCES: [f32; 4] = [15.0, 30.0, 50.0, 80.0];
/// One that stands in a crowd has little to decide.
const LEVELS_FOR_STANDING: u32 = 2;
/// A shove loses this share of its speed in a second, as a rate.
const SHOVE_DECAY: f32 = 4.0;
const SLOWEST_SHOVE: f32 = 0.5;
const TURN_RATE: f32 = 12.0;
const WANDERERS_REST_SECONDS: f32 = 2.0;

/// All that the decisions of one tick read.
pub(super) struct Steering<'a> {
    pub crowd: &'a Crowd,
    pub around: Surroundings<'a>,
    pub slowest_level: u32,
}

/// The index of the nearest point, and the square of its distance.
#[inline]
pub(super) fn nearest(points: &[Vec3], body: &Body) -> (usize, f32) {
    let distances = points.iter().map(|point| point.distance_squared(body.position())).enumerate();
    distances.fold((0, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best })
}

impl Steering<'_> {
    #[inline]
    pub fn decide(&self, body: &mut Body) {
        let Self { crowd, around, .. } = self;
        let (target, to_target) = nearest(around.targets, body);
        let (_, to_viewer) = nearest(around.viewers, body);
        body.set_level(self.level_of(body, to_target.min(to_viewer)));
        let period = 1 << body.level();
        let ticks_to_next_decision = period - (crowd.ticks.wrapping_add(body.slot()) & (period - 1));
        let seconds = ticks_to_next_decision as f32 * crowd.seconds;
        let map = crowd.navigation.map_under(body);

        body.set(ATTACKING | HALTED, false);
        body.set(SHOVED, body.is(SHOVED) && body.velocity.length_squared() > SLOWEST_SHOVE.powi(2));
        let intent = if body.is(SHOVED) {
            body.velocity /= 1.0 + SHOVE_DECAY * seconds;
            Intent::standing(body.facing())
        } else {
            let intent = self.intent(body, target, map, seconds);
            avoid(body, intent, seconds, crowd, around.others);
            intent
        };

        let destination = body.at + body.velocity * seconds;
        let height = if let Some(map) = map {
            keep_on_navmesh(body, &map.mesh, destination, seconds)
        } else if crowd.rules.follows_ground {
            crowd.terrain.height_for(body, destination, crowd.ticks)
        } else {
            body.y
        };
        body.set_rise((height - body.y) / seconds);
        turn(body, intent, seconds);
    }

    #[inline]
    fn level_of(&self, body: &Body, distance_squared: f32) -> u32 {
        if body.is(SHOVED) || distance_squared == f32::INFINITY {
            return 0;
        }
        let by_distance: u32 = LEVEL_DISTANCES.iter().map(|it| u32::from(distance_squared > it * it)).sum();
        let stands = body.is(HALTED) && !body.is(ATTACKING);
        (by_distance + u32::from(stands) * LEVELS_FOR_STANDING).min(self.slowest_level)
    }

    #[inline]
    fn intent(&self, body: &mut Body, target: usize, map: Option<&Map>, seconds: f32) -> Intent {
        let rules = &self.crowd.rules;
        let slot = body.slot();
        let speed = rules.speed * (1.0 + rules.speed_variation * (2.0 * rules.random(Purpose::Speed, slot) - 1.0));
        let at = body.at;
        let facing = body.facing();
        let along = |way: Vec2, speed: f32| Intent { way: way.normalize_or(facing), speed };
        match (rules.behavior, self.around.targets.get(target)) {
            (Behavior::Chase, Some(goal)) => {
                let offset = flat(*goal) - at;
                let route = map.and_then(|map| map.route(target, body, flat(*goal)));
                let (aim, detour) = route.unwrap_or((flat(*goal), 0.0));
                let distance = offset.length();
                if detour > rules.reach + rules.radius {
                    along(aim - at, speed)
                } else if distance > rules.reach {
                    along(aim - at, speed.min((distance - 0.9 * rules.reach) / seconds))
                } else {
                    body.set(ATTACKING, (goal.y - body.y).abs() <= rules.reach + rules.height);
                    along(offset, 0.0)
                }
            }
            (Behavior::Flee, Some(threat)) => along(at - flat(*threat), speed),
            (Behavior::Wander, _) => {
                let offset = self.stroll_goal(slot) - at;
                if offset.length() > rules.radius { along(offset, speed) } else { Intent::standing(facing) }
            }
            (Behavior::Manual, _) => {
                let velocity = self.crowd.records[slot as usize].manual_velocity;
                along(velocity, velocity.length())
            }
            _ => Intent::standing(facing),
        }
    }

    /// A point near its home, which changes after about the time that it takes to get there and rest.
    fn stroll_goal(&self, slot: u32) -> Vec2 {
        let Crowd { rules, now, records, .. } = self.crowd;
        let period = rules.wander_radius / rules.speed.max(0.01) + WANDERERS_REST_SECONDS;
        let stroll = (now / f64::from(period) + f64::from(rules.random(Purpose::Phase, slot))) as u32;
        let key = slot ^ stroll.wrapping_mul(0x2545_f491);
        let distance = rules.random(Purpose::Stroll, key).sqrt() * (rules.wander_radius - rules.radius).max(0.0);
        records[slot as usize].home + Vec2::from_angle(rules.random(Purpose::Heading, key) * TAU) * distance
    }
}

/// Bends or stops its velocity at the walls. Returns the height at the end of its stretch.
#[inline]
fn keep_on_navmesh(body: &mut Body, mesh: &Navmesh, destination: Vec2, seconds: f32) -> f32 {
    let (end, polygon) = mesh.walk(body.polygon, body.at, destination);
    if end != destination {
        let unhindered = body.velocity;
        body.velocity = (end - body.at) / seconds;
        if body.velocity.length_squared() < 0.01 * unhindered.length_squared() && !body.is(SHOVED) {
            body.velocity = Vec2::ZERO;
            body.set(HALTED, true);
        }
    }
    if body.velocity != Vec2::ZERO {
        body.polygon = polygon;
    }
    body.set(LACKS_GROUND, false);
    mesh.height(body.polygon, body.at + body.velocity * seconds)
}

/// Towards a blend of where it wants to go and where it goes, so that it does not twitch in a dense crowd.
#[inline]
fn turn(body: &mut Body, intent: Intent, seconds: f32) {
    let facing = body.facing();
    let goes = if intent.speed > 0.0 { body.velocity / intent.speed } else { Vec2::ZERO };
    let wanted = intent.way * 0.5 + goes;
    if wanted.dot(facing) <= 0.0 || wanted.perp_dot(facing).powi(2) > 0.001 * wanted.length_squared() {
        let wanted = wanted.normalize_or(facing);
        let wanted = if wanted.dot(facing) < 0.0 { facing.perp() * facing.perp_dot(wanted).signum() } else { wanted };
        body.face(facing.lerp(wanted, (TURN_RATE * seconds).min(1.0)).normalize_or(Vec2::X));
    }
}
