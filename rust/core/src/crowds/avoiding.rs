//! Keeping apart. Nobody presses on those ahead: each gives up the part of its velocity that would close the gap too
//! fast. So no pressure builds, and a packed crowd comes to rest.

use std::f32::consts::TAU;

use glam::Vec2;

use super::body::{Body, GONE, HALTED, PROMOTED};
use super::rules::{Purpose, Rules};
use super::simulation::{Simulation, Sizes};

/// Bounds the cost where thousands were put on one spot.
const MOST_LOOKS_PER_RUN: usize = 24;
const MOST_NEIGHBOURS: usize = 16;
/// How far beyond touching a member looks, in radii.
const FORESIGHT: f32 = 0.5;
/// Two that are nearer than this share of the distance at which they touch move apart, to `FAR_ENOUGH`.
const TOO_CLOSE: f32 = 0.85;
const FAR_ENOUGH: f32 = 0.95;
/// Below this share of its speed it stands.
const LEAST_PACE: f32 = 0.1;
/// Of the speed that a member loses to a standing one, this share goes into walking round it, so that no queue forms.
const SIDESTEP: f32 = 0.5;

/// How a member would walk if nobody were in its way.
#[derive(Clone, Copy)]
pub(super) struct Intent {
    pub way: Vec2,
    pub speed: f32,
}

impl Intent {
    pub fn standing(way: Vec2) -> Self {
        Self { way, speed: 0.0 }
    }

    /// A way of no length is the one that the body faces.
    #[inline]
    pub fn along(way: Vec2, speed: f32, body: &Body) -> Self {
        Self { way: way.normalize_or(body.facing()), speed }
    }
}

/// What those near a member do to its velocity.
#[derive(Default)]
struct Neighbours {
    /// The direction of each one to yield to, and the most speed that way.
    limits: [(Vec2, f32); MOST_NEIGHBOURS],
    count: usize,
    /// The move that would take it out of those that are too close.
    apart: Vec2,
    is_behind_a_halted_one: bool,
}

/// Sets the body's velocity for the next `seconds`.
#[inline]
pub(super) fn avoid(body: &mut Body, intent: Intent, seconds: f32, all: &Simulation) {
    let own = &all.kinds[body.kind()].rules;
    let column = all.kinds[body.kind()].column_of(body);
    let Sizes { radii, mean, widest, giants, .. } = &all.sizes;
    // A gap closes by at most half before the next decision.
    let rate = 0.5 / seconds;
    let own_range = column.radius * (1.0 + FORESIGHT);
    let range = own_range + widest;
    let most_looks =
        (MOST_LOOKS_PER_RUN as f32 * range / ((2.0 + FORESIGHT) * mean)).max(MOST_LOOKS_PER_RUN as f32) as usize;
    let mut near = [0; MOST_NEIGHBOURS];
    let mut count = 0;
    all.grid.visit_runs(body.at - range, body.at + range, |mut run| {
        if run.len() > most_looks {
            run.start +=
                (own.random(Purpose::Phase, body.number() ^ all.ticks) * (run.len() - most_looks) as f32) as usize;
            run.end = run.end.min(run.start + most_looks);
        }
        // Each index is written, and kept by counting it, which spares a branch that cannot be predicted.
        for (other, index) in all.bodies[run.clone()].iter().zip(run) {
            let range = own_range + radii[other.kind()];
            let is_near = other.at.distance_squared(body.at) < range * range.abs();
            near[count % MOST_NEIGHBOURS] = index as u32;
            count = (count + usize::from(is_near & (other.identity() != body.identity()))).min(MOST_NEIGHBOURS - 1);
        }
    });
    let near = &near[..count];
    let mut neighbours = None;
    for other in
        near.iter().chain(giants.iter().filter(|it| !near.contains(it))).map(|index| &all.bodies[*index as usize])
    {
        let its = all.kinds[other.kind()].column_of(other);
        let is_near = other.at.distance_squared(body.at) < (own_range + its.radius).powi(2);
        let is_level = its.top >= column.bottom && its.bottom < column.top;
        if is_near && is_level && !other.is(GONE) && other.identity() != body.identity() {
            let neighbours = neighbours.get_or_insert_with(Neighbours::default);
            let touching = column.radius + its.radius;
            if all.squeezes_past(body, other) {
                neighbours.move_apart(body, other, touching);
            } else {
                neighbours.add(body, other, intent, touching, rate);
            }
        }
    }
    body.velocity = intent.way * intent.speed;
    body.set(HALTED, intent.speed == 0.0);
    if let Some(neighbours) = &neighbours {
        // Among those who stand, it goes no further than it has looked, or it would walk into one and be put back.
        let most_speed =
            if neighbours.is_behind_a_halted_one { own.radius * FORESIGHT / seconds } else { f32::INFINITY };
        let allowed = neighbours.allow(intent).clamp_length_max(most_speed);
        body.set(HALTED, allowed == Vec2::ZERO && (intent.speed == 0.0 || neighbours.is_behind_a_halted_one));
        let separation = (neighbours.apart * rate).clamp_length_max(own.speed.max(4.0 * own.radius));
        body.velocity = allowed + separation;
    }
}

impl Neighbours {
    /// Returns the direction and the distance of the other.
    #[inline]
    fn move_apart(&mut self, body: &Body, other: &Body, touching: f32) -> (Vec2, f32) {
        let distance = other.at.distance(body.at);
        let towards =
            if distance > 1e-4 { (other.at - body.at) * distance.recip() } else { parting_direction(body, other) };
        if distance < touching * TOO_CLOSE {
            self.apart -= towards * (touching * FAR_ENOUGH - distance);
        }
        (towards, distance)
    }

    #[inline]
    fn add(&mut self, body: &Body, other: &Body, intent: Intent, touching: f32, rate: f32) {
        let (towards, distance) = self.move_apart(body, other, touching);
        // Of two that head for one gap, exactly one is ahead and need not yield, so they cannot jam it.
        let is_ahead = towards.dot(intent.way + other.facing()) > 0.0;
        let stands_firm = other.is(HALTED | PROMOTED);
        self.is_behind_a_halted_one |= is_ahead & stands_firm;
        // One that it overlaps may only be moving because it is pushed, and is not followed.
        let its_lead = if other.is(HALTED) | (distance < touching * TOO_CLOSE) {
            0.0
        } else {
            other.velocity.dot(towards).max(0.0)
        };
        let most_speed = (distance - touching).max(0.0) * rate + its_lead;
        self.limits[self.count % MOST_NEIGHBOURS] = (towards, most_speed);
        self.count = (self.count + usize::from(is_ahead | stands_firm)).min(MOST_NEIGHBOURS - 1);
    }

    /// It slides along each neighbour in turn, and then slows down for any that it still closes on.
    #[inline]
    fn allow(&self, intent: Intent) -> Vec2 {
        let limits = &self.limits[..self.count];
        let sidestep: f32 = if self.is_behind_a_halted_one { SIDESTEP } else { 0.0 };
        let slide = |velocity: Vec2, (towards, most): &(Vec2, f32)| {
            let aside = towards.perp() * sidestep.copysign(towards.perp_dot(velocity));
            velocity + (aside - *towards) * (velocity.dot(*towards) - most).max(0.0)
        };
        let velocity = limits.iter().fold(intent.way * intent.speed, slide).clamp_length_max(intent.speed);
        let share = |(towards, most): &(Vec2, f32)| (most + 1e-3) / velocity.dot(*towards).max(1e-6);
        let least_share = limits.iter().map(share).fold(1.0, |least: f32, it| if it < least { it } else { least });
        let velocity = velocity * least_share;
        let least = LEAST_PACE * intent.speed;
        if velocity.length_squared() > least * least && velocity.dot(intent.way) > 0.1 * least {
            velocity
        } else {
            Vec2::ZERO
        }
    }
}

/// Stands in for the direction of the other, for two on the very same spot. They get opposite ones.
#[cold]
fn parting_direction(body: &Body, other: &Body) -> Vec2 {
    let way = Vec2::from_angle(Rules::default().random(Purpose::Heading, body.number() ^ other.number()) * TAU);
    if body.identity() < other.identity() { way } else { -way }
}
