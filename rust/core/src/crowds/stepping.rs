//! One physics tick of a whole crowd.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, Body, GONE, NONE, PROMOTED, SLOWEST_LEVEL, flat};
use super::members::Crowd;
use super::navmesh::Navmesh;
use super::rules::{Behavior, Purpose};
use super::steering::{Steering, nearest};
use super::threads::{CHUNK, Threads};

/// No member goes further than this between two decisions, in radii.
const LONGEST_STRETCH: f32 = 2.1;
/// The bodies are sorted again once one may have come this many radii.
const MOST_DRIFT: f32 = 0.6;
/// While some are unsorted or gone, they are sorted this often.
const TICKS_PER_SORT: u32 = 4;

/// What a step needs to know of the world.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    pub targets: &'a [Vec3],
    /// Members near one, or near a target, decide in every tick.
    pub viewers: &'a [Vec3],
    /// The crowds to keep apart from.
    pub others: &'a [&'a Crowd],
    pub navmesh: Option<&'a Arc<Navmesh>>,
}

impl Crowd {
    pub fn step(&mut self, seconds: f32, around: Surroundings, threads: &Threads) {
        let chased = if self.rules.behavior == Behavior::Chase { around.targets } else { &[] };
        let has_first_navmesh = self.navigation.update(around.navmesh, chased);
        // Each member's stretch was checked against the walls only for ticks no longer than the last.
        let all_decide = has_first_navmesh || seconds > self.seconds * 1.0001;
        self.now += f64::from(seconds);
        self.ticks = self.ticks.wrapping_add(1);
        self.seconds = seconds;
        while self.dying.front().is_some_and(|it| self.now - it.since > self.rules.death_seconds.into()) {
            self.dying.pop_front();
        }

        // The scratch lists of `sort` are free meanwhile, and hold the decisions.
        let mut decided = std::mem::take(&mut self.unsorted);
        let mut indices = std::mem::take(&mut self.keys);
        decided.resize(self.bodies.len(), Body::default());
        indices.resize(self.bodies.len(), 0);
        let steering = Steering { crowd: self, around, slowest_level: self.slowest_level() };
        threads.run_in_chunks(&mut decided, &mut indices, 1, |offset, decided, indices| {
            let bodies = &self.bodies[offset..][..decided.len()];
            let count = self.list_due(bodies, all_decide, indices);
            for (body, index) in decided.iter_mut().zip(&indices[..count]) {
                *body = bodies[*index as usize];
                steering.decide(body);
            }
        });
        let has_jumped = self.take_decisions(&decided, &indices);
        self.unsorted = decided;
        self.keys = indices;

        self.drift += self.move_all(seconds) + std::mem::take(&mut self.drift_of_promoted);
        if has_jumped || self.needs_sorting() {
            self.sort();
        }
    }

    /// The highest level at which a member still decides within `LONGEST_STRETCH`.
    fn slowest_level(&self) -> u32 {
        let ticks_per_stretch = LONGEST_STRETCH * self.rules.radius / (self.rules.speed * self.seconds);
        (ticks_per_stretch as u32).max(1).ilog2().min(SLOWEST_LEVEL)
    }

    /// Writes the indices of a chunk's bodies that decide in this tick, then `NONE` if there is room, and returns their
    /// number. Listing them first keeps a branch that cannot be predicted out of the loop that decides.
    #[inline]
    fn list_due(&self, bodies: &[Body], all_decide: bool, indices: &mut [u32]) -> usize {
        let mut count = 0;
        for (body, index) in bodies.iter().zip(0..) {
            let is_due = self.ticks.wrapping_add(body.slot()) & ((1 << body.level()) - 1) == 0;
            indices[count] = index;
            count += usize::from((is_due | all_decide) & !body.is(GONE | PROMOTED));
        }
        if let Some(end) = indices.get_mut(count) {
            *end = NONE;
        }
        count
    }

    /// Copies each chunk's decisions into its bodies. True if one has jumped, by being put onto the navmesh.
    fn take_decisions(&mut self, decided: &[Body], indices: &[u32]) -> bool {
        let mut has_jumped = false;
        let chunks = self.bodies.chunks_mut(CHUNK).zip(decided.chunks(CHUNK)).zip(indices.chunks(CHUNK));
        for ((bodies, decided), indices) in chunks {
            for (new, index) in decided.iter().zip(indices).take_while(|(_, index)| **index != NONE) {
                let body = &mut bodies[*index as usize];
                has_jumped |= body.at != new.at;
                *body = *new;
                self.terrain.request_height(new);
            }
        }
        has_jumped
    }

    fn needs_sorting(&self) -> bool {
        let has_unsorted_or_gone = self.bodies.len() > self.count().min(self.grid.sorted_count());
        self.drift > MOST_DRIFT * self.rules.radius
            || (has_unsorted_or_gone && self.ticks.is_multiple_of(TICKS_PER_SORT))
            || self.has_many_unsorted()
    }

    /// Returns the furthest that one came along either axis.
    fn move_all(&mut self, seconds: f32) -> f32 {
        let mut most = 0;
        for body in self.bodies.iter_mut().filter(|body| !body.is(GONE | PROMOTED)) {
            let shift = body.motion() * seconds;
            body.at += flat(shift);
            body.y += shift.y;
            // Floats that are not negative sort as their bits do.
            most = most.max(shift.x.abs().to_bits().max(shift.z.abs().to_bits()));
        }
        f32::from_bits(most)
    }

    /// How many struck at that target in the last tick.
    pub fn attacks_on(&self, target: usize, targets: &[Vec3]) -> usize {
        let cycle = self.now / f64::from(self.attack_interval());
        let share = f64::from(self.seconds / self.attack_interval());
        let strikes = |body: &Body| (cycle + f64::from(self.rules.random(Purpose::Phase, body.slot()))).fract() < share;
        let mut count = 0;
        self.visit_near(flat(targets[target]), Vec2::splat(self.rules.reach + self.rules.radius), |body| {
            if body.is(ATTACKING) && !body.is(PROMOTED) && nearest(targets, body).0 == target && strikes(body) {
                count += 1;
            }
        });
        count
    }

    /// Measures the ground at some of the places where members lacked it in the last tick. `height_at` gives the
    /// floor nearest a point.
    pub fn measure_ground(&mut self, height_at: impl FnMut(Vec3) -> Option<f32>) {
        self.terrain.measure(self.ticks, height_at);
    }

    pub(super) fn attack_interval(&self) -> f32 {
        self.rules.attack_interval.max(self.seconds).max(1e-4)
    }
}
