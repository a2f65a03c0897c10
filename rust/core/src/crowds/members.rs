//! Who is in the crowd: adding, finding, changing and removing members.

use std::collections::VecDeque;
use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, Body, GONE, HALTED, NONE, PAINTED, PROMOTED, SHOVED, SLOT_BITS, SOLID, flat};
use super::grid::{Grid, Shape};
use super::navigation::Navigation;
use super::rules::{Behavior, Purpose, Rules};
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
    pub manual_velocity: Vec2,
    pub color: [u8; 4],
    pub hurt_at: f32,
}

/// One that is no member any more, and is drawn until its death animation ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dying {
    pub body: Body,
    pub color: [u8; 4],
    pub since: f64,
}

/// All that a save keeps of a member.
#[derive(Clone, Copy, Debug)]
pub struct MemberState {
    pub position: Vec3,
    pub facing: Vec3,
    pub health: f32,
    /// What it wanders around.
    pub home: Vec3,
    /// The one that a script gave it.
    pub velocity: Vec3,
    pub color: [u8; 4],
}

#[derive(Debug, Default)]
pub struct Crowd {
    pub rules: Rules,
    /// Those who have died since the caller last emptied this list, and where.
    pub deaths: Vec<(MemberId, Vec3)>,
    /// Sorted by cell, and then those that were added or moved since.
    pub(super) bodies: Vec<Body>,
    /// Scratch space for `sort`, as `keys` is.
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
    pub(super) dying: VecDeque<Dying>,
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
        self.bodies.is_empty() && self.dying.is_empty() && self.deaths.is_empty()
    }

    pub fn room(&self) -> usize {
        self.rules.capacity.min(MOST_MEMBERS).saturating_sub(self.count())
    }

    /// Without a `facing` it looks any way. `None` when the crowd is full.
    pub fn add(&mut self, position: Vec3, facing: Option<Vec3>) -> Option<MemberId> {
        if self.room() == 0 {
            return None;
        }
        let slot = self.free_slots.pop().unwrap_or_else(|| self.new_slot());
        let record = &mut self.records[slot as usize];
        *record = Record {
            generation: record.generation.wrapping_add(1).max(1),
            health: self.rules.max_health,
            home: flat(position),
            manual_velocity: Vec2::ZERO,
            color: WHITE,
            hurt_at: f32::MIN,
        };
        let any_way = || Vec2::from_angle(self.rules.random(Purpose::Heading, slot) * TAU);
        let facing = facing.and_then(|facing| flat(facing).try_normalize()).unwrap_or_else(any_way);
        self.append(Body::new(slot, position, facing));
        Some(self.id_in(slot))
    }

    pub fn state_of(&self, id: MemberId) -> Option<MemberState> {
        let body = self.body(id)?;
        let Record { health, home, manual_velocity, color, .. } = self.records[body.slot() as usize];
        let at_height = |point: Vec2, y: f32| Vec3::new(point.x, y, point.y);
        Some(MemberState {
            position: body.position(),
            facing: at_height(body.facing(), 0.0),
            health,
            home: at_height(home, body.y),
            velocity: at_height(manual_velocity, 0.0),
            color,
        })
    }

    /// `None` when the crowd is full.
    pub fn add_as(&mut self, state: &MemberState) -> Option<MemberId> {
        let id = self.add(state.position, Some(state.facing))?;
        if state.color != WHITE {
            self.set_color(id, state.color);
        }
        let (_, record) = self.member_mut(id)?;
        record.health = state.health;
        record.home = flat(state.home);
        record.manual_velocity = flat(state.velocity);
        Some(id)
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
        if is_shown && self.rules.death_seconds > 0.0 && self.dying.len() < self.rules.capacity {
            self.dying.push_back(Dying { body, color: self.records[body.slot() as usize].color, since: self.now });
        }
        self.deaths.push((id, body.position()));
        self.remove(id);
    }

    /// True if that leaves it with no health. The caller then kills it.
    pub fn hurt(&mut self, id: MemberId, amount: f32) -> bool {
        let now = self.now as f32;
        let Some((body, record)) = self.member_mut(id) else { return false };
        record.health -= amount;
        if amount > 0.0 {
            record.hurt_at = now;
            body.set(PAINTED, true);
        }
        record.health <= 0.0
    }

    pub fn forget_the_dying(&mut self) {
        self.dying.clear();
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
        let Some((_, record)) = self.member_mut(id) else { return };
        record.health = health;
    }

    pub fn set_color(&mut self, id: MemberId, color: [u8; 4]) {
        let Some((body, record)) = self.member_mut(id) else { return };
        body.set(PAINTED, true);
        record.color = color;
    }

    /// It starts afresh there, and wanders around that point.
    pub fn set_position(&mut self, id: MemberId, position: Vec3) {
        let Some((body, record)) = self.member_mut(id) else { return };
        halt(body);
        record.home = flat(position);
        self.move_body(id, position, false);
    }

    /// Where a script does not steer the crowd, this is a shove that dies down.
    pub fn set_velocity(&mut self, id: MemberId, velocity: Vec3) {
        let Some((_, record)) = self.member_mut(id) else { return };
        record.manual_velocity = flat(velocity);
        self.shove(id, flat(velocity), self.rules.behavior != Behavior::Manual);
    }

    /// Hands it to an instance. One that `is_solid` has colliders of its own, so `sweep` leaves the member out.
    pub fn promote(&mut self, id: MemberId, is_solid: bool) {
        let Some((body, _)) = self.member_mut(id) else { return };
        body.set(PROMOTED, true);
        body.set(SOLID, is_solid);
    }

    /// Takes it back from its instance.
    pub fn demote(&mut self, id: MemberId) {
        let Some((body, _)) = self.member_mut(id) else { return };
        halt(body);
        body.set(PROMOTED | SOLID, false);
    }

    /// Moves a promoted member to where its instance has come in so many seconds.
    pub fn follow(&mut self, id: MemberId, position: Vec3, facing: Option<Vec3>, seconds: f32) {
        let Some((body, _)) = self.member_mut(id) else { return };
        body.velocity = if seconds > 0.0 { (flat(position) - body.at) / seconds } else { Vec2::ZERO };
        if let Some(direction) = facing.map_or(body.velocity, flat).try_normalize() {
            body.face(direction);
        }
        self.move_body(id, position, true);
    }

    pub fn shift_origin(&mut self, offset: Vec3) {
        for body in self.bodies.iter_mut().chain(self.dying.iter_mut().map(|it| &mut it.body)) {
            body.at += flat(offset);
            body.y += offset.y;
        }
        for record in &mut self.records {
            record.home += flat(offset);
        }
        self.navigation = Navigation::default();
        self.terrain = Terrain::default();
        self.sort();
    }

    /// The memory that it holds for its members.
    pub fn bytes(&self) -> usize {
        (self.bodies.capacity() + self.unsorted.capacity()) * size_of::<Body>()
            + self.records.capacity() * size_of::<Record>()
            + (self.keys.capacity() + self.indices.capacity() + self.free_slots.capacity()) * size_of::<u32>()
            + self.grid.bytes()
    }

    pub(super) fn shove(&mut self, id: MemberId, velocity: Vec2, dies_down: bool) {
        if let Some((body, _)) = self.member_mut(id)
            && !body.is(PROMOTED)
        {
            body.velocity = velocity;
            body.set(SHOVED, dies_down);
            body.set_level(0);
        }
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
            let body = unsorted[old];
            bodies[new] = body;
            indices[body.slot() as usize] = new as u32;
        });
        bodies.truncate(grid.sorted_count());
        self.drift = 0.0;
        self.drift_of_promoted = 0.0;
    }

    fn index_of(&self, id: MemberId) -> Option<usize> {
        let slot = (id.0 & (MOST_MEMBERS as i64 - 1)) as u32;
        let index = *self.indices.get(slot as usize)?;
        (index != NONE && self.id_in(slot) == id).then_some(index as usize)
    }

    fn member_mut(&mut self, id: MemberId) -> Option<(&mut Body, &mut Record)> {
        let index = self.index_of(id)?;
        let body = &mut self.bodies[index];
        let record = &mut self.records[body.slot() as usize];
        Some((body, record))
    }

    /// After a short step the body stays in its cell, and counts as drift. That takes the largest step and not the
    /// sum, because a member takes at most one between two ticks. Any other move puts it among the unsorted.
    fn move_body(&mut self, id: MemberId, position: Vec3, is_a_step: bool) {
        let Some(index) = self.index_of(id) else { return };
        let body = &mut self.bodies[index];
        let shift = (body.at - flat(position)).abs().max_element();
        body.at = flat(position);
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

    /// Storage is reserved for the whole capacity at once, so that filling up causes no spike.
    fn new_slot(&mut self) -> u32 {
        fn grow<T>(list: &mut Vec<T>, total: usize) {
            list.reserve_exact(total.saturating_sub(list.len()));
        }
        let capacity = self.rules.capacity;
        let bodies = capacity + capacity / 32 + SPARE_BODIES;
        grow(&mut self.bodies, bodies);
        grow(&mut self.unsorted, bodies);
        grow(&mut self.indices, capacity);
        grow(&mut self.free_slots, capacity);
        grow(&mut self.keys, bodies);
        grow(&mut self.records, capacity);
        self.records.push(Record::default());
        self.indices.push(NONE);
        self.records.len() as u32 - 1
    }
}

fn halt(body: &mut Body) {
    body.velocity = Vec2::ZERO;
    body.polygon = NONE;
    body.set(SHOVED | ATTACKING | HALTED, false);
    body.set_rise(0.0);
    body.set_level(0);
}
