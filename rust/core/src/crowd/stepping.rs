//! One physics tick of a whole crowd.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, Body, GONE, PROMOTED, SLOWEST_LEVEL, flat};
use super::members::{Crowd, key_of};
use super::navmesh::Navmesh;
use super::rules::{Behavior, Lot};
use super::steering::{Senses, nearest};
use super::threads::{CHUNK, Threads};

/// No member goes further than this between two decisions, in radii.
const LONGEST_STRETCH: f32 = 1.5;

#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    pub targets: &'a [Vec3],
    /// Members near one, or near a target, decide in every tick.
    pub viewers: &'a [Vec3],
    pub others: &'a [&'a Crowd],
    pub navmesh: Option<&'a Arc<Navmesh>>,
}

impl Crowd {
    pub fn step(&mut self, seconds: f32, around: Surroundings, threads: &Threads) {
        let chased = if self.rules.behavior == Behavior::Chase { around.targets } else { &[] };
        // A stretch was checked against the walls for ticks no longer than the last.
        let all_decide = self.navigation.update(around.navmesh, chased) | (seconds > self.seconds * 1.0001);
        (self.now, self.ticks, self.seconds) = (self.now + f64::from(seconds), self.ticks.wrapping_add(1), seconds);
        while self.fallen.pop_front_if(|it| self.now - it.since > self.rules.death_seconds.into()).is_some() {}

        let (shape, mut next, mut keys) =
            (self.next_shape(), std::mem::take(&mut self.unsorted), std::mem::take(&mut self.keys));
        next.resize(self.bodies.len(), Body::default());
        keys.resize(self.bodies.len(), 0);
        let ticks_per_stretch = LONGEST_STRETCH * self.rules.radius / (self.rules.speed * seconds);
        let slowest_level = (ticks_per_stretch as u32).max(1).ilog2().min(SLOWEST_LEVEL);
        let senses = Senses { crowd: self, around, slowest_level };
        threads.share((&mut next, &mut keys, 1), |offset, next, keys| {
            let (bodies, mut due, mut due_count) = (&self.bodies[offset..][..next.len()], [0; CHUNK], 0);
            // Listing those that decide first keeps a branch that cannot be predicted out of this loop.
            for (index, body) in bodies.iter().enumerate() {
                let is_due = self.ticks.wrapping_add(body.slot()) & ((1 << body.level()) - 1) == 0;
                due[due_count % CHUNK] = index as u16;
                due_count += usize::from((is_due | all_decide) & !body.is(GONE | PROMOTED));
            }
            next.copy_from_slice(bodies);
            due[..due_count].iter().for_each(|index| senses.decide(&mut next[usize::from(*index)]));
            for (body, key) in next.iter_mut().zip(keys) {
                let shift = body.motion() * if body.is(PROMOTED) { 0.0 } else { seconds };
                (body.at, body.y) = (body.at + flat(shift), body.y + shift.y);
                *key = key_of(body, &shape);
            }
        });
        (self.unsorted, self.keys) = (next, keys);
        self.sort(shape);
    }

    /// How many struck at that target in the last tick.
    pub fn attacks_on(&self, target: usize, targets: &[Vec3]) -> usize {
        let (mut count, cycle) = (0, self.now / f64::from(self.attack_interval()));
        let share = f64::from(self.seconds / self.attack_interval());
        self.for_each_near(flat(targets[target]), Vec2::splat(self.rules.reach + self.rules.radius), |body| {
            let strikes = || (cycle + f64::from(self.rules.draw(Lot::Phase, body.slot()))).fract() < share;
            count += usize::from(
                body.is(ATTACKING) && !body.is(PROMOTED) && nearest(targets, body).0 == target && strikes(),
            );
        });
        count
    }

    /// Answers the last tick's most pressing questions about the ground. `height_at` gives the floor nearest a point.
    pub fn learn_ground(&mut self, height_at: impl FnMut(Vec3) -> Option<f32>) {
        self.terrain.learn(self.ticks, height_at);
    }

    pub(super) fn attack_interval(&self) -> f32 {
        self.rules.attack_interval.max(self.seconds).max(1e-4)
    }
}
