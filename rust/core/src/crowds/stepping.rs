//! One physics tick of all the crowds of a world.

use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;

use super::body::{Body, INERT, LANDED, NONE, SLOWEST_LEVEL, flat};
use super::drawing::FADING_SECONDS;
use super::kind::{Dying, Harm, Kind};
use super::rules::{Behavior, Rules};
use super::simulation::{KindId, Simulation};
use super::steering::{Blow, CLOSE_QUARTERS, Steering, Struck};
use super::threads::Threads;
use super::walker::Walker;
use crate::Bounds;

/// No member goes further than this between two decisions, in radii, but for one that is far off and walks freely.
const LONGEST_STRETCH: f32 = 2.1;
/// An attacker decides at least so often between two blows.
const DECISIONS_PER_BLOW: f32 = 8.0;
/// The bodies are sorted again once one may have come this many radii.
const MOST_DRIFT: f32 = 0.6;
/// While some are unsorted or gone, they are sorted this often.
const TICKS_PER_SORT: u32 = 4;
/// A change over more square metres than this is new ground, and waking all who are on it would make a spike.
const LARGEST_WAKING_CHANGE: f32 = 2500.0;

impl Simulation {
    /// Members that are near one of the `viewers` decide in every tick.
    pub fn step(&mut self, seconds: f32, viewers: &[Vec3], threads: &Threads) {
        // Each member's stretch was checked against the walls only for ticks no longer than the last.
        let all_decide = seconds > self.seconds * 1.0001;
        self.ticks = self.ticks.wrapping_add(1);
        self.seconds = seconds;
        self.level.count_a_tick();
        self.navmesh.tick();
        self.advance_clocks();
        self.measure_sizes();
        self.prepare_kinds();
        self.advance_pursuits();
        self.advance_fronts();
        self.advance_errands();
        self.advance_effects();
        self.wake_those_near_changes();
        let has_walkers = self.kinds.iter().any(|kind| kind.count() > 0 && kind.rules.behavior != Behavior::Collect);
        if has_walkers {
            self.move_walkers(all_decide, viewers, threads);
        }
        for index in 0..self.kinds.len() {
            if self.kinds[index].rules.behavior == Behavior::Collect && !self.kinds[index].is_paused {
                self.crowd(KindId(index)).advance_pickups();
            }
        }
        self.drift += std::mem::take(&mut self.drift_of_promoted);
        if self.needs_sorting(has_walkers) {
            self.sort();
        }
    }

    fn move_walkers(&mut self, all_decide: bool, viewers: &[Vec3], threads: &Threads) {
        let seconds = self.seconds;
        // The scratch lists of `sort` are free meanwhile, and hold the decisions.
        let mut decided = std::mem::take(&mut self.unsorted);
        let mut indices = std::mem::take(&mut self.keys);
        decided.resize(self.bodies.len(), Body::default());
        indices.resize(self.bodies.len(), 0);
        let blows = Mutex::new(std::mem::take(&mut self.blows));
        let steering = Steering { all: self, viewers, blows };
        threads.run_in_chunks(&mut decided, &mut indices, 1, |offset, decided, indices| {
            let bodies = &self.bodies[offset..][..decided.len()];
            let count = self.list_due(bodies, all_decide, indices);
            for (body, index) in decided.iter_mut().zip(&indices[..count]) {
                *body = bodies[*index as usize];
                steering.decide(body);
            }
        });
        let blows = steering.blows.into_inner().unwrap_or_default();

        // Floats that are not negative sort as their bits do.
        let furthest = AtomicU32::new(0);
        threads.run_in_chunks(&mut self.bodies, &mut indices, 1, |offset, bodies, indices| {
            for (new, index) in decided[offset..].iter().zip(indices).take_while(|(_, index)| **index != NONE) {
                bodies[*index as usize] = *new;
            }
            furthest.fetch_max(move_all(bodies, seconds), Relaxed);
        });
        self.unsorted = decided;
        self.keys = indices;
        self.note_blows(blows);
        self.longest_step = f32::from_bits(furthest.into_inner());
        self.drift += self.longest_step;
    }

    pub(super) fn advance_clocks(&mut self) {
        for kind in &mut self.kinds {
            kind.blows.clear();
            if !kind.is_paused {
                kind.now += f64::from(self.seconds);
            }
            let Rules { death_seconds, corpse_seconds, max_corpses, .. } = kind.rules;
            let shown_for = death_seconds + if corpse_seconds > 0.0 { corpse_seconds + FADING_SECONDS } else { 0.0 };
            let is_older = |dying: Option<&Dying>, age: f32| dying.is_some_and(|it| kind.now - it.since > age.into());
            while is_older(kind.dying.front(), shown_for) || is_older(kind.dying.get(max_corpses), death_seconds) {
                kind.dying.pop_front();
            }
        }
    }

    pub(super) fn prepare_kinds(&mut self) {
        for kind in self.kinds.iter_mut().filter(|kind| kind.is_present) {
            let rules = &kind.rules;
            let ticks_per_radius = rules.radius / (rules.speed * self.seconds);
            kind.slowest_level = level_for(LONGEST_STRETCH * ticks_per_radius);
            kind.slowest_level_in_attack = level_for(rules.attack_interval / DECISIONS_PER_BLOW / self.seconds);
            kind.walker = Walker::of(rules, &self.navmesh);
            let layers = kind.walker.navigation_layers;
            kind.is_barred = layers != 0 && !self.navmesh.is_open_on(layers);
        }
    }

    /// Those whom a door may have closed on, who wait at one that has opened, or whose target has
    /// walked off, decide in this tick.
    fn wake_those_near_changes(&mut self) {
        let mut changes = std::mem::take(&mut self.level.changes);
        let mut woken = std::mem::take(&mut self.keys);
        woken.clear();
        let reach = self.kinds.iter().map(|kind| kind.rules.reach).fold(0.0, f32::max) + CLOSE_QUARTERS;
        for departure in self.pursuits.iter_mut().flat_map(|pursuit| pursuit.departures.drain(..)) {
            changes.push(Bounds::between(departure, departure).grown(reach));
        }
        let is_small = |change: &Bounds| flat(change.size()).element_product() <= LARGEST_WAKING_CHANGE;
        if std::mem::take(&mut self.navmesh.has_closed_a_way) || !changes.iter().all(is_small) {
            // At the next level down, each decides within about a quarter of a second.
            for body in &mut self.bodies {
                body.set_level(body.level().min(SLOWEST_LEVEL - 1));
            }
        }
        let widest = self.sizes.widest_of_all;
        for change in changes.drain(..).filter(is_small) {
            let [min, max] = [change.min, change.max].map(flat);
            self.visit_indices_near(
                min.midpoint(max),
                (max - min) / 2.0 + widest * (1.1 + 2.0 * LONGEST_STRETCH),
                |index| {
                    let body = &self.bodies[index];
                    let ticks_left = ticks_to_decision(self.ticks, body) as f32;
                    let end = body.at + body.velocity * self.seconds * ticks_left;
                    let radius = 1.1 * self.kinds[body.kind()].column_of(body).radius;
                    if (body.at.min(end) - radius).cmple(max).all() && (body.at.max(end) + radius).cmpge(min).all() {
                        woken.push(index as u32);
                    }
                },
            );
        }
        for index in &woken {
            self.bodies[*index as usize].set_level(0);
        }
        self.level.changes = changes;
        self.keys = woken;
    }

    /// Writes the indices of a chunk's bodies that decide in this tick, then `NONE` if there is room, and returns their
    /// number. Listing them first keeps a branch that cannot be predicted out of the loop that decides.
    #[inline]
    fn list_due(&self, bodies: &[Body], all_decide: bool, indices: &mut [u32]) -> usize {
        let mut count = 0;
        for (body, index) in bodies.iter().zip(0..) {
            let is_due = self.ticks.wrapping_add(body.number()) & ((1 << body.level()) - 1) == 0;
            indices[count] = index;
            count += usize::from((is_due | all_decide) & !body.is(INERT));
        }
        if let Some(end) = indices.get_mut(count) {
            *end = NONE;
        }
        count
    }

    fn note_blows(&mut self, mut blows: Vec<Blow>) {
        blows.sort_unstable_by_key(|blow| (blow.victim, blow.kind));
        for Blow { kind, number, victim, time } in blows.drain(..) {
            self.kinds[kind].records[number as usize].struck_at = time;
            self.kinds[kind].records[number as usize].struck_a_member = matches!(victim, Struck::Member(..));
            let amount = self.kinds[kind].rules.attack_damage;
            match victim {
                Struck::Thing(thing) => self.kinds[kind].blows.push(thing),
                Struck::Member(its_kind, its_number) => {
                    let Kind { records, harms, .. } = &mut self.kinds[its_kind];
                    harms.push(Harm { member: records[its_number as usize].id, amount, flashes: true });
                }
            }
        }
        self.blows = blows;
    }

    pub(super) fn needs_sorting(&self, has_walkers: bool) -> bool {
        let has_unsorted_or_gone = self.bodies.len() > self.count().min(self.grid.sorted_count());
        self.drift > MOST_DRIFT * self.sizes.mean
            || (has_walkers && has_unsorted_or_gone && self.ticks.is_multiple_of(TICKS_PER_SORT))
            || self.has_many_unsorted()
    }
}

/// The highest at which no more than so many ticks pass between two decisions.
#[inline]
pub(super) fn level_for(ticks: f32) -> u32 {
    (ticks as u32).max(1).ilog2().min(SLOWEST_LEVEL - 1)
}

/// From this tick, which counts, to the body's next decision.
#[inline]
pub(super) fn ticks_to_decision(ticks: u32, body: &Body) -> u32 {
    let period = 1 << body.level();
    period - (ticks.wrapping_add(body.number()) & (period - 1))
}

/// Returns the bits of the furthest that one came along either axis.
#[inline]
fn move_all(bodies: &mut [Body], seconds: f32) -> u32 {
    let mut most = 0;
    for body in bodies.iter_mut().filter(|body| body.is(LANDED) & !body.is(INERT)) {
        let shift = body.motion() * seconds;
        body.at += flat(shift);
        body.y += shift.y;
        most = most.max(shift.x.abs().to_bits().max(shift.z.abs().to_bits()));
    }
    most
}
