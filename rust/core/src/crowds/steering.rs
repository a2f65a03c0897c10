//! One member's decision: where it wants to go, and the straight stretch that it will walk until it decides again.

use std::f32::consts::TAU;
use std::sync::Mutex;

use glam::{Vec2, Vec3};

use super::avoiding::{Intent, avoid};
use super::body::{ATTACKING, Body, DETOURING, HALTED, LANDED, NO_POLYGON, SHOVED, SLOWEST_LEVEL, flat};
use super::kind::{Kind, Victim};
use super::navigation::FIRST_CROSSING;
use super::pursuit::Pursuit;
use super::rules::{Behavior, Purpose};
use super::simulation::Simulation;
use super::stepping::{level_for, ticks_to_decision};
use super::walking::{Footing, Stride, Walking};

/// From each of these distances on, a member decides half as often.
const LEVEL_DISTANCES: [f32; 5] = [15.0, 30.0, 50.0, 80.0, 110.0];
/// One that stands in a crowd has little to decide.
const LEVELS_FOR_STANDING: u32 = 2;
/// So few targets are taken for players, and count as viewers do.
const MOST_WATCHFUL_TARGETS: usize = 4;
/// So does any target for those this near to having it in reach, so that a fight goes the same wherever the camera is.
/// Those who stand at a target that stands too are woken when it moves.
pub(super) const CLOSE_QUARTERS: f32 = 1.0;
/// A shove loses this share of its speed in a second, as a rate.
pub(super) const SHOVE_DECAY: f32 = 4.0;
pub(super) const SLOWEST_SHOVE: f32 = 0.5;
/// In radii. A stretch is straight, and a longer one could cut a corner by over a quarter of the radius.
const LONGEST_STRETCH_AT_A_WALL: f32 = 0.95;
const TURN_RATE: f32 = 12.0;
const WANDERERS_REST_SECONDS: f32 = 2.0;
const FALLING_SPEED: f32 = 10.0;
/// One that makes less than this share of its way has been stopped.
const LEAST_PROGRESS: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Struck {
    Thing(Victim),
    /// By its kind and its number.
    Member(usize, u32),
}

#[derive(Debug)]
pub(super) struct Blow {
    pub kind: usize,
    pub number: u32,
    pub victim: Struck,
    /// On its crowd's clock.
    pub time: f64,
}

/// All that the decisions of one tick read.
pub(super) struct Steering<'a> {
    pub all: &'a Simulation,
    pub viewers: &'a [Vec3],
    pub blows: Mutex<Vec<Blow>>,
}

/// One member's decision in the making.
pub(super) struct Decision<'a> {
    pub all: &'a Simulation,
    pub kind: &'a Kind,
    pub pursuit: &'a Pursuit,
    /// The index of its detours in that.
    pub detours: usize,
    pub walking: Walking<'a>,
    /// The index of the target that is nearest in a straight line.
    pub nearest: Option<usize>,
    /// Until its next decision.
    pub seconds: f32,
    /// What it strikes, if its blow is due.
    pub victim: Option<Struck>,
    /// The index of the target that it chases.
    pub quarry: Option<usize>,
    /// Whether it walks straight at an enemy.
    pub seeks_a_foe: bool,
}

impl Steering<'_> {
    #[inline]
    pub fn decide(&self, body: &mut Body) {
        let before = *body;
        if self.try_to_decide(body).is_none() {
            // It waits for the level around it to be read, and keeps a shove for then.
            *body = before;
            body.stop();
            if before.is(SHOVED) {
                body.velocity = before.velocity;
                body.set(LANDED, false);
            }
        }
    }

    #[inline]
    fn try_to_decide(&self, body: &mut Body) -> Option<()> {
        let all = self.all;
        let kind = &all.kinds[body.kind()];
        if kind.rules.behavior == Behavior::Collect {
            return Some(());
        }
        if kind.front.is_some() && kind.keeps_recovering(body, all.seconds) {
            return Some(());
        }
        let pursuit = &all.pursuits[kind.pursuit?];
        let nearest = pursuit.nearest(body.position());
        body.set_level(self.level_of(body, kind, pursuit, nearest));
        let walker = kind.walker.scaled(kind.scales.of(body.number()));
        let mut decision = Decision {
            all,
            kind,
            pursuit,
            detours: kind.detours,
            walking: Walking { level: &all.level, navmesh: &all.navmesh, walker },
            nearest: nearest.map(|(index, _)| index),
            seconds: ticks_to_decision(all.ticks, body) as f32 * all.seconds,
            victim: None,
            quarry: None,
            seeks_a_foe: false,
        };
        decision.make(body)?;
        if let Some(victim) = decision.victim {
            self.strike(body, kind, victim);
            if matches!(victim, Struck::Member(..)) && body.motion() == Vec3::ZERO {
                // Level 0 is for one that has been woken, and does not go on recovering.
                body.set_level(body.level().max(kind.slowest_level_in_attack.min(1)));
            }
        }
        Some(())
    }

    /// `nearest` is a target's index, and the square of its distance.
    #[inline]
    fn level_of(&self, body: &Body, kind: &Kind, pursuit: &Pursuit, nearest: Option<(usize, f32)>) -> u32 {
        let to_target = nearest.map_or(f32::INFINITY, |(_, distance)| distance);
        let is_at_close_quarters = to_target < (kind.rules.reach + CLOSE_QUARTERS).powi(2)
            && (!body.is(HALTED) || nearest.is_some_and(|(index, _)| pursuit.is_on_the_move(index)));
        let is_watchful = is_at_close_quarters || self.viewers.is_empty() || pursuit.count() <= MOST_WATCHFUL_TARGETS;
        let mut distance_squared = if is_watchful { to_target } else { f32::INFINITY };
        for viewer in self.viewers {
            distance_squared = distance_squared.min(viewer.distance_squared(body.position()));
        }
        if body.is(SHOVED) || distance_squared == f32::INFINITY {
            return 0;
        }
        let by_distance: u32 = LEVEL_DISTANCES.iter().map(|it| u32::from(distance_squared > it * it)).sum();
        if body.is(ATTACKING) {
            return by_distance.min(kind.slowest_level_in_attack).min(kind.slowest_level);
        }
        // So far off, one that walks freely may take stretches that are twice as long.
        let is_coasting = by_distance == SLOWEST_LEVEL
            && !body.is(DETOURING)
            && body.velocity.length_squared() > (0.99 * kind.speed_of(body.number())).powi(2);
        (by_distance + u32::from(body.is(HALTED)) * LEVELS_FOR_STANDING)
            .min(kind.slowest_level + u32::from(is_coasting))
    }

    /// The first blow comes as it gets within reach, and each next one an interval later.
    fn strike(&self, body: &Body, kind: &Kind, victim: Struck) {
        let tick = f64::from(self.all.seconds);
        let interval = kind.rules.attack_interval / kind.effects.pace_of(body.number());
        let due = kind.records[body.number() as usize].struck_at + f64::from(interval);
        let lateness = kind.now - due;
        if lateness < -tick / 2.0 {
            return;
        }
        // Having to wait for its decision costs it no blows.
        let has_kept_the_beat = lateness < tick * f64::from(1 << kind.slowest_level_in_attack);
        let time = if has_kept_the_beat { due } else { kind.now };
        if let Ok(mut blows) = self.blows.lock() {
            blows.push(Blow { kind: body.kind(), number: body.number(), victim, time });
        }
    }
}

impl Decision<'_> {
    #[inline]
    fn make(&mut self, body: &mut Body) -> Option<()> {
        let before = *body;
        body.set(ATTACKING | HALTED, false);
        body.set(SHOVED, body.is(SHOVED) && body.velocity.length_squared() > SLOWEST_SHOVE.powi(2));
        if let Some(crossing) = self.crossing_under(body) {
            return self.cross(body, crossing);
        }
        let way_onto_the_mesh = self.find_footing(body)?;

        let mut intent = Intent::standing(body.facing());
        if body.is(SHOVED) {
            body.velocity /= 1.0 + SHOVE_DECAY * self.seconds;
        } else if self.kind.effects.pace_of(body.number()) == 0.0 {
            body.velocity = Vec2::ZERO;
            body.set(HALTED, true);
        } else {
            intent = self.intent(body, way_onto_the_mesh, &before)?;
            if self.kind.is_barred {
                intent.speed = 0.0;
            }
            if before.is(ATTACKING) && self.attacks_a_wall(body, intent)? {
                intent.speed = 0.0;
            }
            avoid(body, intent, self.seconds, self.all);
        }
        let stride = self.walk(body, self.walking)?;
        if stride.is_hindered && intent.speed > 0.0 {
            self.meet_hindrance(body, intent, &stride)?;
        }
        turn(body, intent, self.seconds);
        Some(())
    }

    /// Puts it on the floor and in its polygon. For one that is beside the navmesh, gives the nearest point on that.
    #[inline]
    fn find_footing(&self, body: &mut Body) -> Option<Option<Vec2>> {
        let Walking { navmesh, walker, .. } = self.walking;
        let polygon = body.polygon();
        if walker.navigation_layers == 0 {
            if navmesh.is_incomplete && self.kind.rules.navigation_layers != 0 {
                return None;
            }
            body.set_polygon(NO_POLYGON);
            if body.is(LANDED) {
                return Some(None);
            }
        } else if navmesh.holds(polygon, body.at) && navmesh.may_stay(polygon, walker.navigation_layers, body.number())
        {
            return Some(None);
        }
        let (footing, way_onto_the_mesh) = self.walking.footing_at(body.position(), !body.is(LANDED))?;
        let is_off_the_mesh = footing.polygon == NO_POLYGON;
        let has_to_wait = if is_off_the_mesh {
            navmesh.is_incomplete
        } else {
            polygon == NO_POLYGON && navmesh.is_outdated(footing.polygon)
        };
        if has_to_wait && walker.navigation_layers != 0 {
            return None;
        }
        body.set_polygon(footing.polygon);
        body.y = footing.y;
        body.set(LANDED, true);
        Some(way_onto_the_mesh)
    }

    /// An order comes first, then an enemy in sight, and then its crowd's behaviour.
    #[inline]
    fn intent(&mut self, body: &mut Body, way_onto_the_mesh: Option<Vec2>, before: &Body) -> Option<Intent> {
        let speed = self.kind.speed_of(body.number());
        let intent = if let Some(intent) = self.obey(body, speed, before.is(HALTED))? {
            intent
        } else if let Some(intent) = self.fight(body, speed, before.is(ATTACKING))? {
            intent
        } else if self.kind.rules.behavior == Behavior::Manual {
            let velocity = self.kind.records[body.number() as usize].manual_velocity;
            return Some(Intent::along(velocity, velocity.length() * self.kind.effects.pace_of(body.number()), body));
        } else {
            self.behave(body, speed)?
        };
        Some(match way_onto_the_mesh {
            Some(point) if intent.speed > 0.0 => {
                Intent::along(point - body.at, speed.min((point.distance(body.at) + 0.05) / self.seconds), body)
            }
            _ => intent,
        })
    }

    #[inline]
    fn behave(&mut self, body: &mut Body, speed: f32) -> Option<Intent> {
        let rules = &self.kind.rules;
        let nearest = self.nearest.and_then(|index| Some((index, self.pursuit.position_of(index)?)));
        Some(match (rules.behavior, nearest) {
            (Behavior::Chase, Some((nearest, _))) => self.chase(body, nearest, speed)?,
            (Behavior::Flee, Some((_, threat))) => Intent::along(body.at - flat(threat), speed, body),
            (Behavior::Wander, _) => {
                let offset = self.stroll_goal(body.number()) - body.at;
                if offset.length() > rules.radius {
                    Intent::along(offset, speed, body)
                } else {
                    Intent::standing(body.facing())
                }
            }
            _ => Intent::standing(body.facing()),
        })
    }

    /// A point near its home, which changes after about the time that it takes to get there and rest.
    fn stroll_goal(&self, number: u32) -> Vec2 {
        let Kind { rules, now, records, .. } = self.kind;
        let period = rules.wander_radius / rules.speed.max(0.01) + WANDERERS_REST_SECONDS;
        let stroll = (now / f64::from(period) + f64::from(rules.random(Purpose::Phase, number))) as u32;
        let key = number ^ stroll.wrapping_mul(0x2545_f491);
        let distance = rules.random(Purpose::Stroll, key).sqrt() * (rules.wander_radius - rules.radius).max(0.0);
        records[number as usize].home + Vec2::from_angle(rules.random(Purpose::Heading, key) * TAU) * distance
    }

    /// Bends or stops its velocity at walls and at the navmesh's edge, and sets its rise to follow the floor.
    #[inline]
    pub fn walk(&mut self, body: &mut Body, walking: Walking) -> Option<Stride> {
        let from = Footing::of(body);
        let mut stride = walking.stride(from, body.at + body.velocity * self.seconds)?;
        let ticks_at_a_wall =
            || LONGEST_STRETCH_AT_A_WALL * walking.walker.radius / (body.velocity.length() * self.all.seconds);
        if stride.has_touched
            && let level = if stride.has_escaped { 0 } else { level_for(ticks_at_a_wall()) }
            && body.level() > level
        {
            body.set_level(level);
            self.seconds = ticks_to_decision(self.all.ticks, body) as f32 * self.all.seconds;
            stride = walking.stride(from, body.at + body.velocity * self.seconds)?;
        }
        let shift = stride.end.at - body.at;
        if stride.is_hindered {
            let unhindered = std::mem::replace(&mut body.velocity, shift / self.seconds);
            let is_stuck = body.velocity.length_squared() < 0.01 * unhindered.length_squared();
            if is_stuck && !body.is(SHOVED) && !stride.has_escaped {
                body.velocity = Vec2::ZERO;
                body.set(HALTED, true);
                // It goes nowhere, but may still fall.
                stride.end = Footing { y: walking.stride(from, from.at)?.end.y.min(from.y), ..from };
            }
            stride.is_stopped = body.velocity.dot(unhindered) < LEAST_PROGRESS * unhindered.length_squared();
        }
        if body.polygon() < FIRST_CROSSING || body.polygon() == NO_POLYGON {
            body.set_polygon(stride.end.polygon);
        }
        let mut rise = stride.end.y - body.y;
        if walking.walker.flies() {
            let most = self.kind.rules.speed.max(1.0) * self.seconds;
            body.set(HALTED, body.is(HALTED) && rise.abs() <= most);
            rise = rise.clamp(-most, most);
        } else if rise < -walking.walker.step {
            rise = rise.max(-(FALLING_SPEED * self.seconds).max(1.1 * shift.length()));
            // The stretch after a fall that is cut short has to begin on time.
            body.set(HALTED, false);
        }
        body.set_rise(rise / self.seconds);
        Some(stride)
    }

    /// It attacks a wall that it may break. Any other that stops it, it looks for a way round.
    fn meet_hindrance(&mut self, body: &mut Body, intent: Intent, stride: &Stride) -> Option<()> {
        if self.quarry.is_none() {
            if self.seeks_a_foe && stride.is_stopped && stride.has_touched {
                body.set(DETOURING, true);
            }
            return Some(());
        }
        if self.attacks_a_wall(body, intent)? {
            body.velocity = Vec2::ZERO;
            body.set(HALTED, true);
            self.walk(body, self.walking)?;
        } else if stride.is_stopped && stride.has_touched {
            body.set(DETOURING, true);
            self.pursuit.detours[self.detours].want();
        }
        Some(())
    }
}

/// Towards a blend of where it wants to go and where it goes, so that it does not twitch in a dense crowd.
#[inline]
pub(super) fn turn(body: &mut Body, intent: Intent, seconds: f32) {
    let facing = body.facing();
    let goes = if intent.speed > 0.0 { body.velocity / intent.speed } else { Vec2::ZERO };
    let wanted = intent.way * 0.5 + goes;
    if wanted.dot(facing) <= 0.0 || wanted.perp_dot(facing).powi(2) > 0.001 * wanted.length_squared() {
        let wanted = wanted.normalize_or(facing);
        let wanted = if wanted.dot(facing) < 0.0 { facing.perp() * facing.perp_dot(wanted).signum() } else { wanted };
        body.face(facing.lerp(wanted, (TURN_RATE * seconds).min(1.0)).normalize_or(Vec2::X));
    }
}
