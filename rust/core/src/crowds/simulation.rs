//! All the crowds of one world: their bodies in one grid, and the level that they walk in.

use glam::Vec3;

use super::body::{Body, GONE, KIND_BITS, NONE, flat};
use super::grid::{Grid, Shape};
use super::kind::{Kind, grow};
use super::level::Level;
use super::members::Crowd;
use super::navigation::Navmesh;
use super::pursuit::Pursuit;
use super::steering::Blow;

pub(super) const MOST_KINDS: usize = 1 << KIND_BITS;
/// Room for the bodies that moves leave behind until the next sort.
const SPARE_BODIES: usize = 256;
const CELL_IN_RADII: f32 = 2.5;
/// So few of a kind, and so much wider than most, are giants. Nobody has to search further because of them.
const MOST_GIANTS: usize = 8;
const GIANT_IN_RADII: f32 = 1.5;

/// A crowd's place in a simulation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct KindId(pub usize);

/// A crowd with its members, on its way from one simulation to another.
#[derive(Default)]
pub struct Roster {
    kind: Kind,
    bodies: Vec<Body>,
}

/// The members' sizes, as of the last sort or step.
#[derive(Debug, Default)]
pub(super) struct Sizes {
    /// By kind. Below 0 for giants.
    pub radii: Vec<f32>,
    pub mean: f32,
    /// Of those that are no giants.
    pub widest: f32,
    pub widest_of_all: f32,
    /// Their indices among the bodies.
    pub giants: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct Simulation {
    pub level: Level,
    pub navmesh: Navmesh,
    pub(super) kinds: Vec<Kind>,
    pub(super) pursuits: Vec<Pursuit>,
    /// Sorted by cell, and then those that were added or moved since.
    pub(super) bodies: Vec<Body>,
    /// Scratch space for `sort`, as `keys` is.
    pub(super) unsorted: Vec<Body>,
    pub(super) keys: Vec<u32>,
    /// The same for a step.
    pub(super) blows: Vec<Blow>,
    pub(super) grid: Grid,
    pub(super) sizes: Sizes,
    /// No sorted body is further than the sum of these from where it was sorted.
    pub(super) drift: f32,
    pub(super) drift_of_promoted: f32,
    /// No body came further along either axis in the last step.
    pub(super) longest_step: f32,
    /// The same for the coming step of mirrors.
    pub(super) longest_shown_step: f32,
    pub(super) ticks: u32,
    /// The length of the last tick.
    pub(super) seconds: f32,
}

impl Simulation {
    pub fn has_room_for_a_kind(&self) -> bool {
        self.kinds.len() < MOST_KINDS || self.kinds.iter().any(|kind| !kind.is_present)
    }

    /// Only while it `has_room_for_a_kind`. The members keep their ids.
    pub fn join(&mut self, Roster { kind, bodies }: Roster) -> KindId {
        let vacant = self.kinds.iter().position(|kind| !kind.is_present);
        let index = vacant.unwrap_or(self.kinds.len());
        self.kinds.resize_with(self.kinds.len().max(index + 1), Kind::default);
        self.kinds[index] = Kind { is_present: true, pursuit: None, ..kind };
        self.kinds[index].visible.clear();
        self.kinds[index].enemies.clear();
        self.kinds[index].forget_ways(Vec3::ZERO);
        // The indices are those of the other simulation, and `append` may sort by them.
        self.kinds[index].indices.fill(NONE);
        if !bodies.is_empty() {
            self.reserve_bodies();
        }
        for mut body in bodies {
            body.set_kind(index);
            body.start_afresh();
            self.level.expect_member(body.position());
            self.append(body);
        }
        KindId(index)
    }

    pub fn leave(&mut self, KindId(index): KindId) -> Roster {
        let kind = std::mem::take(&mut self.kinds[index]);
        let mut bodies = Vec::with_capacity(kind.count());
        for index in kind.indices.iter().filter(|index| **index != NONE) {
            bodies.push(self.bodies[*index as usize]);
            self.bodies[*index as usize].set(GONE, true);
        }
        Roster { kind, bodies }
    }

    pub fn crowd(&mut self, KindId(kind): KindId) -> Crowd<'_> {
        Crowd { all: self, kind }
    }

    pub fn count(&self) -> usize {
        self.kinds.iter().map(Kind::count).sum()
    }

    pub fn uses_navigation(&self) -> bool {
        self.kinds.iter().any(|kind| kind.is_present && kind.rules.navigation_layers != 0)
    }

    /// The collision layers that stop or carry any of its crowds.
    pub fn heeded_layers(&self) -> u32 {
        let rules = self.kinds.iter().filter(|kind| kind.is_present).map(|kind| &kind.rules);
        rules.fold(0, |all, rules| all | rules.wall_mask | rules.breakable_mask | rules.ground_mask.unwrap_or(0))
    }

    /// For when no crowd uses it any more.
    pub fn forget_navigation(&mut self) {
        self.navmesh = Navmesh::default();
        self.level.remove_obstacles();
        self.pursuits.clear();
        for kind in &mut self.kinds {
            kind.pursuit = None;
            kind.forget_ways(Vec3::ZERO);
        }
    }

    /// The level has to be read again afterwards.
    pub fn shift_origin(&mut self, offset: Vec3) {
        let dying = self.kinds.iter_mut().flat_map(|kind| &mut kind.dying).map(|dying| &mut dying.body);
        for body in self.bodies.iter_mut().chain(dying) {
            body.at += flat(offset);
            body.y += offset.y;
        }
        self.level = Level::default();
        self.forget_navigation();
        for body in &mut self.bodies {
            body.start_afresh();
            self.level.expect_member(body.position());
        }
        for kind in &mut self.kinds {
            kind.forget_ways(offset);
            for record in &mut kind.records {
                record.home += flat(offset);
            }
            for target in &mut kind.targets {
                target.position += offset;
            }
        }
        self.sort();
    }

    /// The memory that it holds for its members.
    pub fn bytes(&self) -> usize {
        (self.bodies.capacity() + self.unsorted.capacity()) * size_of::<Body>()
            + self.keys.capacity() * size_of::<u32>()
            + self.kinds.iter().map(Kind::bytes).sum::<usize>()
            + self.grid.bytes()
    }

    pub(super) fn has_many_unsorted(&self) -> bool {
        self.bodies.len() - self.grid.sorted_count() > 128 + self.bodies.len() / 256
    }

    pub(super) fn sort(&mut self) {
        let shape = Shape::new(self.count(), self.mean_radius() * CELL_IN_RADII);
        let Self { grid, keys, unsorted, bodies, kinds, .. } = self;
        std::mem::swap(bodies, unsorted);
        keys.clear();
        keys.extend(unsorted.iter().map(|body| if body.is(GONE) { shape.cells() } else { shape.key(body.at) }));
        bodies.resize(unsorted.len(), Body::default());
        grid.sort(shape, keys, |old, new| {
            let body = unsorted[old];
            bodies[new] = body;
            kinds[body.kind()].indices[body.number() as usize] = new as u32;
        });
        bodies.truncate(grid.sorted_count());
        self.drift = 0.0;
        self.drift_of_promoted = 0.0;
    }

    pub(super) fn measure_sizes(&mut self) {
        let mean = self.mean_radius();
        let sizes = &mut self.sizes;
        sizes.mean = mean;
        sizes.widest = 0.0;
        sizes.widest_of_all = 0.0;
        sizes.radii.clear();
        sizes.giants.clear();
        for kind in &self.kinds {
            let is_giant = kind.count() <= MOST_GIANTS && kind.rules.radius > GIANT_IN_RADII * mean;
            let has_few_large = kind.scales.large.len() <= MOST_GIANTS;
            let radius = if has_few_large { kind.rules.radius * kind.scales.ordinary() } else { kind.widest() };
            sizes.radii.push(if is_giant { f32::NEG_INFINITY } else { radius });
            if kind.count() == 0 {
                continue;
            }
            sizes.widest_of_all = sizes.widest_of_all.max(kind.widest());
            if is_giant {
                sizes.giants.extend(kind.indices.iter().filter(|index| **index != NONE));
                continue;
            }
            sizes.widest = sizes.widest.max(radius);
            if has_few_large {
                sizes.giants.extend(kind.scales.large.iter().map(|number| kind.indices[*number as usize]));
            }
        }
    }

    fn mean_radius(&self) -> f32 {
        let total: f32 = self.kinds.iter().map(|kind| kind.rules.radius * kind.count() as f32).sum();
        if total > 0.0 { total / self.count() as f32 } else { 1.0 }
    }

    pub(super) fn append(&mut self, body: Body) {
        if self.bodies.len() == self.bodies.capacity() {
            self.sort();
        }
        self.kinds[body.kind()].indices[body.number() as usize] = self.bodies.len() as u32;
        self.bodies.push(body);
    }

    /// For the capacities of all the crowds that have had a member.
    pub(super) fn reserve_bodies(&mut self) {
        let capacity: usize = self.kinds.iter().map(|kind| kind.records.capacity()).sum();
        let bodies = capacity + capacity / 32 + SPARE_BODIES;
        grow(&mut self.bodies, bodies);
        grow(&mut self.unsorted, bodies);
        grow(&mut self.keys, bodies);
    }
}
