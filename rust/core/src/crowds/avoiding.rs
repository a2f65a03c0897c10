//! Keeping apart. Nobody presses on those ahead: each gives up the part of its velocity that would close the gap too fast.
//! So no pressure builds, and a packed crowd comes to rest.

use std::f32::consts::TAU;

use glam::Vec2;

use super::body::{Body, GONE, HALTED, PROMOTED};
use super::members::Crowd;
use super::rules::Lot;

/// Bounds the cost where thousands were put on one spot.
const MOST_LOOKS_PER_RUN: usize = 24;
const MOST_NEIGHBOURS: usize = 16;
/// How far beyond touching a member looks, in radii.
const FORESIGHT: f32 = 0.5;
/// Two that are nearer than the first share of touching move apart to the second.
const TOO_CLOSE: [f32; 2] = [0.85, 0.95];
/// Below this share of its speed it stands.
const LEAST_PACE: f32 = 0.1;
/// This share of the speed that one who stands takes away goes into walking round him, so that no queue forms.
const SIDESTEP: f32 = 0.5;

#[derive(Clone, Copy)]
pub(super) struct Wish {
    pub way: Vec2,
    pub speed: f32,
}

impl Wish {
    pub fn standing(way: Vec2) -> Self {
        Self { way, speed: 0.0 }
    }
}

#[derive(Default)]
struct Pressures {
    /// Towards each one to yield to, and the most speed that way.
    limits: [(Vec2, f32); MOST_NEIGHBOURS],
    count: usize,
    apart: Vec2,
    is_behind_a_halted_one: bool,
}

/// Sets the body's velocity for the next `seconds`.
#[inline]
pub(super) fn avoid(body: &mut Body, wish: Wish, seconds: f32, own: &Crowd, others: &[&Crowd]) {
    let (mut pressures, rate) = (None, 0.5 / seconds);
    for crowd in std::iter::once(own).chain(others.iter().copied()) {
        let touching = own.rules.radius + crowd.rules.radius;
        let range = touching + own.rules.radius * FORESIGHT;
        let own_slot = if std::ptr::eq(crowd, own) { body.slot() } else { u32::MAX };
        let (mut near, mut count) = ([0; MOST_NEIGHBOURS], 0);
        crowd.grid.for_each_run(body.at - range, body.at + range, |mut run| {
            if run.len() > MOST_LOOKS_PER_RUN {
                let skipped =
                    own.rules.draw(Lot::Phase, body.slot() ^ own.ticks) * (run.len() - MOST_LOOKS_PER_RUN) as f32;
                run.start += skipped as usize;
                run.end = run.end.min(run.start + MOST_LOOKS_PER_RUN);
            }
            for (other, index) in crowd.bodies[run.clone()].iter().zip(run) {
                near[count % MOST_NEIGHBOURS] = index as u32;
                count += usize::from((other.at.distance_squared(body.at) < range * range) & (other.slot() != own_slot));
                count = count.min(MOST_NEIGHBOURS - 1);
            }
        });
        for other in near[..count].iter().map(|index| &crowd.bodies[*index as usize]) {
            if !other.is(GONE) && (-crowd.rules.height..own.rules.height).contains(&(other.y - body.y)) {
                pressures.get_or_insert_with(Pressures::default).add(body, other, wish, (touching, rate), own);
            }
        }
    }
    body.velocity = wish.way * wish.speed;
    body.set(HALTED, wish.speed == 0.0);
    if let Some(pressures) = &pressures {
        // Among those who stand, it goes no further than it has looked, or it would walk into one and be put back.
        let most_speed =
            if pressures.is_behind_a_halted_one { own.rules.radius * FORESIGHT / seconds } else { f32::INFINITY };
        let allowed = pressures.allow(wish).clamp_length_max(most_speed);
        body.set(HALTED, allowed == Vec2::ZERO && (wish.speed == 0.0 || pressures.is_behind_a_halted_one));
        body.velocity =
            allowed + (pressures.apart * rate).clamp_length_max(own.rules.speed.max(4.0 * own.rules.radius));
    }
}

impl Pressures {
    #[inline]
    fn add(&mut self, body: &Body, other: &Body, wish: Wish, (touching, rate): (f32, f32), own: &Crowd) {
        let distance = other.at.distance(body.at);
        let towards = if distance > 1e-4 { (other.at - body.at) * distance.recip() } else { parting(body, other, own) };
        if distance < touching * TOO_CLOSE[0] {
            self.apart -= towards * (touching * TOO_CLOSE[1] - distance);
        }
        // Of two that head for one gap, exactly one is ahead and need not yield, so they cannot jam it.
        let is_ahead = towards.dot(wish.way + other.facing()) > 0.0;
        let stands_firm = other.is(HALTED | PROMOTED);
        self.is_behind_a_halted_one |= is_ahead & stands_firm;
        // One that it overlaps may only be moving because it is pushed, and is not followed.
        let its_lead = if other.is(HALTED) | (distance < touching * TOO_CLOSE[0]) {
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
    fn allow(&self, wish: Wish) -> Vec2 {
        let limits = &self.limits[..self.count];
        let sidestep: f32 = if self.is_behind_a_halted_one { SIDESTEP } else { 0.0 };
        let slide = |velocity: Vec2, (towards, most): &(Vec2, f32)| {
            let aside = towards.perp() * sidestep.copysign(towards.perp_dot(velocity));
            velocity + (aside - *towards) * (velocity.dot(*towards) - most).max(0.0)
        };
        let velocity = limits.iter().fold(wish.way * wish.speed, slide).clamp_length_max(wish.speed);
        let share = |(towards, most): &(Vec2, f32)| (most + 1e-3) / velocity.dot(*towards).max(1e-6);
        let velocity =
            velocity * limits.iter().map(share).fold(1.0, |least: f32, it| if it < least { it } else { least });
        let least = LEAST_PACE * wish.speed;
        if velocity.length_squared() > least * least && velocity.dot(wish.way) > 0.1 * least {
            velocity
        } else {
            Vec2::ZERO
        }
    }
}

/// For two on the very same spot.
#[cold]
fn parting(body: &Body, other: &Body, own: &Crowd) -> Vec2 {
    let way = Vec2::from_angle(own.rules.draw(Lot::Heading, body.slot() ^ other.slot()) * TAU);
    if body.slot() < other.slot() { way } else { -way }
}
