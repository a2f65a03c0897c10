//! Who is in the crowd: adding, finding, changing and removing members.

use std::collections::VecDeque;
use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, Body, GONE, HALTED, NONE, PAINTED, PROMOTED, SHOVED, SLOT_BITS, SOLID, flat};
use super::grid::{Grid, Shape};
use super::navigation::Navigation;
use super::rules::{Behavior, Lot, Rules};
use super::terrain::Terrain;

pub const MOST_MEMBERS: usize = 1 << SLOT_BITS;
/// Room for the bodies that moves leave behind until the next sort.
const SPARE_BODIES: usize = 256;
const CELL_IN_RADII: f32 = 2.5;
pub(super) const WHITE: [u8; 4] = [255; 4];

/// Its slot and that slot's generation. Never 0, and never used again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemberId(pub i64);

/// What a tick seldom reads of a member.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    generation: u32,
    health: f32,
    pub home: Vec2,
    /// The velocity that a script gave it.
    pub wish: Vec2,
    pub color: [u8; 4],
    pub hurt_at: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fallen {
    pub body: Body,
    pub color: [u8; 4],
    pub since: f64,
}

#[derive(Debug, Default)]
pub struct Crowd {
    pub rules: Rules,
    /// Those who have died since the host last emptied it, and where.
    pub deaths: Vec<(MemberId, Vec3)>,
    /// Sorted by cell, and then those that were added or moved since.
    pub(super) bodies: Vec<Body>,
    pub(super) unsorted: Vec<Body>,
    pub(super) keys: Vec<u32>,
    pub(super) grid: Grid,
    /// No sorted body is further than the sum of these from where it was sorted.
    pub(super) drift: f32,
    pub(super) drift_of_promoted: f32,
    pub(super) records: Vec<Record>,
    /// For each slot, where its body is.
    indices: Vec<u32>,
    free_slots: Vec<u32>,
    pub(super) fallen: VecDeque<Fallen>,
    pub(super) navigation: Navigation,
    pub(super) terrain: Terrain,
    pub(super) now: f64,
    pub(super) ticks: u32,
    /// The length of the last tick.
    pub(super) seconds: f32,
}

impl Crowd {
    pub fn count(&self) -> usize {
        self.records.len() - self.free_slots.len()
    }

    pub fn is_idle(&self) -> bool {
        self.bodies.is_empty() && self.fallen.is_empty() && self.deaths.is_empty()
    }

    pub fn room(&self) -> usize {
        self.rules.capacity.min(MOST_MEMBERS).saturating_sub(self.count())
    }

    /// Without a `facing` it looks any way. `None` when the crowd is full.
    pub fn add(&mut self, position: Vec3, facing: Option<Vec3>) -> Option<MemberId> {
        (self.room() > 0).then_some(())?;
        let slot = self.free_slots.pop().unwrap_or_else(|| self.new_slot());
        let record = &mut self.records[slot as usize];
        *record = Record {
            generation: record.generation.wrapping_add(1).max(1),
            health: self.rules.max_health,
            home: flat(position),
            wish: Vec2::ZERO,
            color: WHITE,
            hurt_at: f32::MIN,
        };
        let any_way = || Vec2::from_angle(self.rules.draw(Lot::Heading, slot) * TAU);
        self.append(Body::new(slot, position, facing.and_then(|it| flat(it).try_normalize()).unwrap_or_else(any_way)));
        Some(self.id_in(slot))
    }

    pub fn has(&self, id: MemberId) -> bool {
        self.index_of(id).is_some()
    }

    /// In the order of their slots.
    pub fn ids(&self) -> impl Iterator<Item = MemberId> {
        (0..self.indices.len() as u32).filter(|slot| self.indices[*slot as usize] != NONE).map(|slot| self.id_in(slot))
    }

    pub fn remove(&mut self, id: MemberId) -> bool {
        let Some(index) = self.index_of(id) else { return false };
        let slot = self.bodies[index].slot();
        self.bodies[index].set(GONE, true);
        self.indices[slot as usize] = NONE;
        self.free_slots.push(slot);
        true
    }

    /// `is_shown` plays its death.
    pub fn kill(&mut self, id: MemberId, is_shown: bool) {
        let Some(body) = self.body(id).copied() else { return };
        if is_shown && self.rules.death_seconds > 0.0 && self.fallen.len() < self.rules.capacity {
            self.fallen.push_back(Fallen { body, color: self.records[body.slot() as usize].color, since: self.now });
        }
        self.deaths.push((id, body.position()));
        self.remove(id);
    }

    /// True if that leaves it with no health. The caller then kills it.
    pub fn hurt(&mut self, id: MemberId, amount: f32) -> bool {
        let now = self.now as f32;
        self.edit(id, |body, record| {
            record.health -= amount;
            if amount > 0.0 {
                record.hurt_at = now;
                body.set(PAINTED, true);
            }
            record.health <= 0.0
        })
        .unwrap_or(false)
    }

    pub fn forget_the_fallen(&mut self) {
        self.fallen.clear();
    }

    pub fn position(&self, id: MemberId) -> Option<Vec3> {
        self.body(id).map(Body::position)
    }

    pub fn velocity(&self, id: MemberId) -> Option<Vec3> {
        self.body(id).map(Body::motion)
    }

    pub fn health(&self, id: MemberId) -> Option<f32> {
        self.body(id).map(|body| self.records[body.slot() as usize].health)
    }

    pub fn set_health(&mut self, id: MemberId, health: f32) {
        self.edit(id, |_, record| record.health = health);
    }

    pub fn set_color(&mut self, id: MemberId, color: [u8; 4]) {
        self.edit(id, |body, record| (body.set(PAINTED, true), record.color = color));
    }

    /// It starts afresh there, and wanders around that point.
    pub fn set_position(&mut self, id: MemberId, position: Vec3) {
        self.edit(id, |body, record| (halt(body), record.home = flat(position)));
        self.put(id, position, false);
    }

    /// Where a script does not steer the crowd, this is a shove that dies down.
    pub fn set_velocity(&mut self, id: MemberId, velocity: Vec3) {
        self.edit(id, |_, record| record.wish = flat(velocity));
        self.shove(id, flat(velocity), self.rules.behavior != Behavior::Manual);
    }

    /// Hands it to an instance, which `is_solid` or not, or with `None` takes it back.
    pub fn set_promoted(&mut self, id: MemberId, is_solid: Option<bool>) {
        self.edit(id, |body, _| {
            is_solid.is_none().then(|| halt(body));
            body.set(PROMOTED, is_solid.is_some());
            body.set(SOLID, is_solid == Some(true));
        });
    }

    /// Moves a promoted member to where its instance has come in so many seconds.
    pub fn follow(&mut self, id: MemberId, position: Vec3, facing: Option<Vec3>, seconds: f32) {
        self.edit(id, |body, _| {
            body.velocity = if seconds > 0.0 { (flat(position) - body.at) / seconds } else { Vec2::ZERO };
            facing.map_or(body.velocity, flat).try_normalize().inspect(|way| body.face(*way));
        });
        self.put(id, position, true);
    }

    pub fn shift_origin(&mut self, offset: Vec3) {
        for body in self.bodies.iter_mut().chain(self.fallen.iter_mut().map(|it| &mut it.body)) {
            (body.at, body.y) = (body.at + flat(offset), body.y + offset.y);
        }
        self.records.iter_mut().for_each(|record| record.home += flat(offset));
        (self.navigation, self.terrain) = Default::default();
        self.sort();
    }

    /// All that it holds for its members.
    pub fn bytes(&self) -> usize {
        (self.bodies.capacity() + self.unsorted.capacity()) * size_of::<Body>()
            + self.records.capacity() * size_of::<Record>()
            + (self.keys.capacity() + self.indices.capacity() + self.free_slots.capacity()) * size_of::<u32>()
            + self.grid.bytes()
    }

    pub(super) fn shove(&mut self, id: MemberId, velocity: Vec2, dies_down: bool) {
        self.edit(id, |body, _| {
            if !body.is(PROMOTED) {
                body.velocity = velocity;
                body.set(SHOVED, dies_down);
                body.set_level(0);
            }
        });
    }

    pub(super) fn id_in(&self, slot: u32) -> MemberId {
        MemberId(i64::from(self.records[slot as usize].generation) << SLOT_BITS | i64::from(slot))
    }

    pub(super) fn body(&self, id: MemberId) -> Option<&Body> {
        Some(&self.bodies[self.index_of(id)?])
    }

    pub(super) fn has_many_unsorted(&self) -> bool {
        self.bodies.len() - self.grid.sorted_count() > 128 + self.bodies.len() / 256
    }

    pub(super) fn sort(&mut self) {
        let shape = Shape::new(self.count(), self.rules.radius * CELL_IN_RADII);
        let Self { grid, keys, unsorted, bodies, indices, .. } = self;
        std::mem::swap(bodies, unsorted);
        keys.clear();
        keys.extend(unsorted.iter().map(|body| if body.is(GONE) { shape.cells() } else { shape.key(body.at) }));
        bodies.resize(unsorted.len(), Body::default());
        grid.sort(shape, keys, |old, new| {
            (bodies[new], indices[unsorted[old].slot() as usize]) = (unsorted[old], new as u32)
        });
        bodies.truncate(grid.sorted_count());
        (self.drift, self.drift_of_promoted) = (0.0, 0.0);
    }

    fn index_of(&self, id: MemberId) -> Option<usize> {
        let slot = (id.0 & (MOST_MEMBERS as i64 - 1)) as u32;
        let index = *self.indices.get(slot as usize)?;
        (index != NONE && self.id_in(slot) == id).then_some(index as usize)
    }

    fn edit<R>(&mut self, id: MemberId, change: impl FnOnce(&mut Body, &mut Record) -> R) -> Option<R> {
        let index = self.index_of(id)?;
        let body = &mut self.bodies[index];
        let record = &mut self.records[body.slot() as usize];
        Some(change(body, record))
    }

    /// A member takes at most one step between two ticks.
    fn put(&mut self, id: MemberId, position: Vec3, is_a_step: bool) {
        let Some(index) = self.index_of(id) else { return };
        let body = &mut self.bodies[index];
        let shift = (std::mem::replace(&mut body.at, flat(position)) - body.at).abs().max_element();
        body.y = position.y;
        if is_a_step && shift <= self.rules.radius {
            self.drift_of_promoted = self.drift_of_promoted.max(shift);
        } else if index < self.grid.sorted_count() {
            let moved = *body;
            body.set(GONE, true);
            self.append(moved);
        }
    }

    fn append(&mut self, body: Body) {
        if self.bodies.len() == self.bodies.capacity() {
            self.sort();
        }
        self.indices[body.slot() as usize] = self.bodies.len() as u32;
        self.bodies.push(body);
    }

    /// Storage is reserved for the whole capacity at once, so that filling up makes no lump.
    fn new_slot(&mut self) -> u32 {
        fn grow<T>(list: &mut Vec<T>, total: usize) {
            list.reserve_exact(total.saturating_sub(list.len()));
        }
        let capacity = self.rules.capacity;
        let bodies = capacity + capacity / 32 + SPARE_BODIES;
        [&mut self.bodies, &mut self.unsorted].into_iter().for_each(|list| grow(list, bodies));
        [&mut self.indices, &mut self.free_slots].into_iter().for_each(|list| grow(list, capacity));
        grow(&mut self.keys, bodies);
        grow(&mut self.records, capacity);
        self.records.push(Record::default());
        self.indices.push(NONE);
        self.records.len() as u32 - 1
    }
}

fn halt(body: &mut Body) {
    (body.velocity, body.polygon) = (Vec2::ZERO, NONE);
    body.set(SHOVED | ATTACKING | HALTED, false);
    body.set_rise(0.0);
    body.set_level(0);
}
