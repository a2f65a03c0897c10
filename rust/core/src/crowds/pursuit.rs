//! What the crowds with the same targets share: the targets' places, and the ways to them.

use glam::Vec3;

use super::body::Body;
use super::detours::Detours;
use super::kind::Kind;
use super::level::Level;
use super::navigation::{Course, Flow, Navmesh};
use super::ring::Ring;
use super::rules::Behavior;
use super::simulation::Simulation;
use super::walker::Walker;
use crate::PointTree;

const TICKS_MOVING: u8 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// Tells it from the others, from tick to tick.
    pub key: u64,
    pub position: Vec3,
}

#[derive(Debug, Default)]
pub(super) struct Pursuit {
    /// The keys in the order in which the crowds list them, each with its index in the lists below. A target keeps
    /// its index while others come and go, because routes name it by that.
    listed: Vec<(u64, usize)>,
    pub positions: Vec<Option<Vec3>>,
    keys: Vec<u64>,
    /// For how many more ticks each counts as moving.
    ticks_moving: Vec<u8>,
    /// Where those are that have begun to move since the last step.
    pub departures: Vec<Vec3>,
    pub rings: Vec<Ring>,
    tree: PointTree,
    pub flow: Flow,
    /// One for each size of member.
    pub detours: Vec<Detours>,
    /// In this step: whether a crowd has it, and the first whose members chase.
    is_claimed: bool,
    pub chaser: Option<usize>,
    /// Whose turn it is, among the rings.
    pub next_ring: usize,
}

impl Pursuit {
    #[inline]
    pub fn count(&self) -> usize {
        self.listed.len()
    }

    #[inline]
    pub fn position_of(&self, index: usize) -> Option<Vec3> {
        *self.positions.get(index)?
    }

    #[inline]
    pub fn is_on_the_move(&self, index: usize) -> bool {
        self.ticks_moving[index] > 0
    }

    pub fn keys(&self) -> impl Iterator<Item = u64> {
        self.listed.iter().map(|(key, _)| *key)
    }

    pub fn key_of(&self, index: usize) -> u64 {
        self.keys[index]
    }

    #[inline]
    pub fn ring_of(&self, index: usize) -> &Ring {
        &self.rings[index]
    }

    #[inline]
    pub fn course(&self, navmesh: &Navmesh, body: &Body, nearest: usize) -> Option<Course> {
        self.flow.course(navmesh, body.polygon(), body.at, &self.positions, nearest)
    }

    /// The index of the nearest in a straight line, and the square of its distance.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> Option<(usize, f32)> {
        self.tree.nearest(point, f32::INFINITY).map(|((_, index), distance)| (*index, distance))
    }

    fn is_for(&self, kind: &Kind) -> bool {
        self.flow.layers == kind.rules.navigation_layers && self.lists(&kind.targets)
    }

    fn lists(&self, targets: &[Target]) -> bool {
        self.keys().eq(targets.iter().map(|target| target.key))
    }

    /// One tick's share of the searches, for a pursuit that one crowd has to itself.
    pub fn advance_alone(&mut self, targets: &[Target], kind: &Kind, level: &Level, navmesh: &Navmesh) {
        let walker = Detours::class_of(kind.breaking_walker());
        if self.flow.layers != kind.walker.navigation_layers
            || self.detours.first().is_none_or(|it| it.walker != walker)
        {
            *self = Self { detours: vec![Detours::new(walker)], ..Self::default() };
            self.flow.layers = kind.walker.navigation_layers;
        }
        self.follow(targets);
        self.departures.clear();
        if self.flow.layers != 0 {
            self.flow.advance_by_a_tick(navmesh, &self.positions);
        }
        self.detours[0].count_a_tick();
        if self.detours[0].is_wanted() {
            self.detours[0].advance(level, navmesh, &self.positions);
        }
    }

    fn follow(&mut self, targets: &[Target]) {
        let mut has_moved = !self.lists(targets);
        if has_moved {
            self.list_anew(targets);
        }
        for (target, (_, index)) in targets.iter().zip(&self.listed) {
            if let Some(before) = self.positions[*index].replace(target.position).filter(|it| *it != target.position) {
                has_moved = true;
                if std::mem::replace(&mut self.ticks_moving[*index], TICKS_MOVING) == 0 {
                    self.departures.push(before);
                }
            }
        }
        if has_moved {
            let places = self.positions.iter().zip(0..);
            self.tree.fill(places.filter_map(|(position, index)| Some(((*position)?, index))));
        }
    }

    fn list_anew(&mut self, targets: &[Target]) {
        let mut before: rustc_hash::FxHashMap<_, _> = self.listed.drain(..).collect();
        let kept: Vec<_> = targets.iter().map(|target| before.remove(&target.key)).collect();
        self.positions.fill(None);
        for (target, index) in targets.iter().zip(&kept) {
            if let Some(index) = index {
                self.positions[*index] = Some(target.position);
            }
        }
        let mut vacant = 0;
        for (target, kept) in targets.iter().zip(kept) {
            while kept.is_none() && self.position_of(vacant).is_some() {
                vacant += 1;
            }
            let index = kept.unwrap_or(vacant);
            let count = self.positions.len().max(index + 1);
            self.positions.resize(count, None);
            self.keys.resize(count, 0);
            self.ticks_moving.resize(count, 0);
            self.rings.resize_with(count, Ring::default);
            self.positions[index] = Some(target.position);
            self.keys[index] = target.key;
            self.listed.push((target.key, index));
        }
    }

    fn detours_for(&mut self, walker: Walker) -> usize {
        let class = Detours::class_of(walker);
        let index = self.detours.iter().position(|detours| detours.walker == class).unwrap_or_else(|| {
            let unclaimed = self.detours.iter().position(|detours| detours.is_abandoned());
            unclaimed.unwrap_or(self.detours.len())
        });
        if index == self.detours.len() {
            self.detours.push(Detours::new(class));
        } else if self.detours[index].walker != class {
            self.detours[index] = Detours::new(class);
        }
        self.detours[index].claim();
        index
    }
}

impl Simulation {
    /// Gives each crowd the pursuit of its targets, and drops those that no crowd has.
    pub(super) fn assign_pursuits(&mut self) {
        for pursuit in &mut self.pursuits {
            pursuit.is_claimed = false;
            pursuit.chaser = None;
        }
        for (kind, number) in self.kinds.iter_mut().zip(0..).filter(|(kind, _)| kind.is_present) {
            let pursuits = &mut self.pursuits;
            let is_its_own = |index: &usize| {
                !pursuits[*index].is_claimed && pursuits[*index].flow.layers == kind.rules.navigation_layers
            };
            let shared = pursuits.iter().position(|pursuit| pursuit.is_for(kind) && pursuit.count() > 0);
            let index = shared.or(kind.pursuit.filter(is_its_own)).unwrap_or_else(|| {
                let mut new = Pursuit::default();
                new.flow.layers = kind.rules.navigation_layers;
                pursuits.push(new);
                pursuits.len() - 1
            });
            let pursuit = &mut pursuits[index];
            if !std::mem::replace(&mut pursuit.is_claimed, true) {
                pursuit.follow(&kind.targets);
            }
            if kind.rules.behavior == Behavior::Chase && kind.count() > 0 && !kind.is_paused {
                pursuit.chaser.get_or_insert(number);
            }
            kind.pursuit = Some(index);
            kind.detours = pursuit.detours_for(kind.breaking_walker());
        }
        while let Some(unclaimed) = self.pursuits.iter().position(|pursuit| !pursuit.is_claimed) {
            self.pursuits.swap_remove(unclaimed);
            for kind in self.kinds.iter_mut().filter(|kind| kind.pursuit == Some(self.pursuits.len())) {
                kind.pursuit = Some(unclaimed);
            }
        }
    }

    /// One tick's share of the searches.
    pub(super) fn advance_pursuits(&mut self) {
        self.assign_pursuits();
        for index in 0..self.pursuits.len() {
            let Self { pursuits, level, navmesh, ticks, .. } = self;
            let Pursuit { flow, positions, detours, chaser, ticks_moving, .. } = &mut pursuits[index];
            for ticks in ticks_moving {
                *ticks = ticks.saturating_sub(1);
            }
            for detours in detours.iter_mut() {
                detours.count_a_tick();
            }
            if chaser.is_none() {
                continue;
            }
            if flow.layers != 0 && navmesh.is_present() {
                flow.advance_by_a_tick(navmesh, positions);
            }
            let wanted = detours.iter().filter(|detours| detours.is_wanted()).count();
            if let Some(detours) = detours.iter_mut().filter(|it| it.is_wanted()).nth(*ticks as usize % wanted.max(1)) {
                detours.advance(level, navmesh, positions);
            }
            self.measure_rings(index);
        }
    }
}
