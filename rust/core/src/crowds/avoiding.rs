//! Keeping apart. Nobody presses on those ahead: each gives up the part of its velocity that would close the gap too
//! fast. So no pressure builds, and a packed crowd comes to rest.

use std::f32::consts::TAU;

use glam::Vec2;

use super::body::{Body, GONE, HALTED, PROMOTED};
use super::members::Crowd;
use super::rules::Purpose;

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
pub(super) fn avoid(body: &mut Body, intent: Intent, seconds: f32, own: &Crowd, others: &[&Crowd]) {
    // A gap closes by at most half before the next decision.
    let rate = 0.5 / seconds;
    let mut neighbours = None;
    for crowd in std::iter::once(own).chain(others.iter().copied()) {
        let touching = own.rules.radius + crowd.rules.radius;
        let range = touching + own.rules.radius * FORESIGHT;
        let own_slot = if std::ptr::eq(crowd, own) { body.slot() } else { u32::MAX };
        let mut near = [0; MOST_NEIGHBOURS];
        let mut count = 0;
        crowd.grid.visit_runs(body.at - range, body.at + range, |mut run| {
            if run.len() > MOST_LOOKS_PER_RUN {
                let skipped =
                    own.rules.random(Purpose::Phase, body.slot() ^ own.ticks) * (run.len() - MOST_LOOKS_PER_RUN) as f32;
                run.start += skipped as usize;
                run.end = run.end.min(run.start + MOST_LOOKS_PER_RUN);
            }
            // Each index is written, and kept by counting it, which spares a branch that cannot be predicted.
            for (other, index) in crowd.bodies[run.clone()].iter().zip(run) {
                near[count % MOST_NEIGHBOURS] = index as u32;
                count += usize::from((other.at.distance_squared(body.at) < range * range) & (other.slot() != own_slot));
                count = count.min(MOST_NEIGHBOURS - 1);
            }
        });
        for other in near[..count].iter().map(|index| &crowd.bodies[*index as usize]) {
            if !other.is(GONE) && (-crowd.rules.height..own.rules.height).contains(&(other.y - body.y)) {
                neighbours.get_or_insert_with(Neighbours::default).add(body, other, intent, touching, rate, own);
            }
        }
    }
    body.velocity = intent.way * intent.speed;
    body.set(HALTED, intent.speed == 0.0);
    if let Some(neighbours) = &neighbours {
        // Among those who stand, it goes no further than it has looked, or it would walk into one and be put back.
        let most_speed =
            if neighbours.is_behind_a_halted_one { own.rules.radius * FORESIGHT / seconds } else { f32::INFINITY };
        let allowed = neighbours.allow(intent).clamp_length_max(most_speed);
        body.set(HALTED, allowed == Vec2::ZERO && (intent.speed == 0.0 || neighbours.is_behind_a_halted_one));
        let separation = (neighbours.apart * rate).clamp_length_max(own.rules.speed.max(4.0 * own.rules.radius));
        body.velocity = allowed + separation;
    }
}

impl Neighbours {
    #[inline]
    fn add(&mut self, body: &Body, other: &Body, intent: Intent, touching: f32, rate: f32, own: &Crowd) {
        let distance = other.at.distance(body.at);
        let towards =
            if distance > 1e-4 { (other.at - body.at) * distance.recip() } else { parting_direction(body, other, own) };
        if distance < touching * TOO_CLOSE {
            self.apart -= towards * (touching * FAR_ENOUGH - distance);
        }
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
fn parting_direction(body: &Body, other: &Body, own: &Crowd) -> Vec2 {
    let way = Vec2::from_angle(own.rules.random(Purpose::Heading, body.slot() ^ other.slot()) * TAU);
    if body.slot() < other.slot() { way } else { -way }
}
