//! One physics tick of a whole crowd.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, Body, GONE, NONE, PROMOTED, SLOWEST_LEVEL, flat};
use super::members::Crowd;
use super::navmesh::Navmesh;
use super::rules::{Behavior, Lot};
use super::steering::{Senses, nearest};
use super::threads::{CHUNK, Threads};

/// No member goes further than this between two decisions, in radii.
const LONGEST_STRETCH: f32 = 2.1;
/// The bodies are sorted again once one may have come this many radii, and after this many ticks if some are unsorted.
const MOST_DRIFT: f32 = 0.6;
const TICKS_PER_SORT: u32 = 4;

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

        let ticks_per_stretch = LONGEST_STRETCH * self.rules.radius / (self.rules.speed * seconds);
        let slowest_level = (ticks_per_stretch as u32).max(1).ilog2().min(SLOWEST_LEVEL);
        // The lists for sorting are free meanwhile, and hold each chunk's decisions and their indices.
        let (mut decided, mut indices) = (std::mem::take(&mut self.unsorted), std::mem::take(&mut self.keys));
        decided.resize(self.bodies.len(), Body::default());
        indices.resize(self.bodies.len(), 0);
        let senses = Senses { crowd: self, around, slowest_level };
        threads.share((&mut decided, &mut indices, 1), |offset, decided, indices| {
            let (bodies, mut count) = (&self.bodies[offset..][..decided.len()], 0);
            // Listing those that decide first keeps a branch that cannot be predicted out of this loop.
            for (body, index) in bodies.iter().zip(0..) {
                let is_due = self.ticks.wrapping_add(body.slot()) & ((1 << body.level()) - 1) == 0;
                indices[count] = index;
                count += usize::from((is_due | all_decide) & !body.is(GONE | PROMOTED));
            }
            for (body, index) in decided.iter_mut().zip(&indices[..count]) {
                *body = bodies[*index as usize];
                senses.decide(body);
            }
            indices.get_mut(count).into_iter().for_each(|end| *end = NONE);
        });
        let has_jumped = self.take_decisions(&decided, &indices);
        (self.unsorted, self.keys) = (decided, indices);
        self.drift += self.move_all(seconds) + std::mem::take(&mut self.drift_of_promoted);
        let is_untidy = self.bodies.len() > self.count().min(self.grid.sorted_count());
        if has_jumped
            || self.drift > MOST_DRIFT * self.rules.radius
            || (is_untidy && self.ticks.is_multiple_of(TICKS_PER_SORT))
            || self.has_many_unsorted()
        {
            self.sort();
        }
    }

    /// True if one has been put onto the navmesh.
    fn take_decisions(&mut self, decided: &[Body], indices: &[u32]) -> bool {
        let mut has_jumped = false;
        for ((bodies, decided), indices) in
            self.bodies.chunks_mut(CHUNK).zip(decided.chunks(CHUNK)).zip(indices.chunks(CHUNK))
        {
            for (body, index) in decided.iter().zip(indices).take_while(|(_, index)| **index != NONE) {
                has_jumped |= std::mem::replace(&mut bodies[*index as usize], *body).at != body.at;
                self.terrain.note(body);
            }
        }
        has_jumped
    }

    /// Returns the furthest that one came along either axis.
    fn move_all(&mut self, seconds: f32) -> f32 {
        let mut most = 0;
        for body in self.bodies.iter_mut().filter(|body| !body.is(GONE | PROMOTED)) {
            let shift = body.motion() * seconds;
            (body.at, body.y) = (body.at + flat(shift), body.y + shift.y);
            most = most.max(shift.x.abs().to_bits().max(shift.z.abs().to_bits()));
        }
        f32::from_bits(most)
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
