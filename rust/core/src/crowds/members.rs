//! Who is in one crowd: adding, finding, changing and removing members.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::body::{Body, GONE, NONE, PAINTED, PAUSED, PROMOTED, SHOVED, SOLID, flat};
use super::kind::{Dying, Harm, Kind, MOST_MEMBERS, MemberId, Record, Victim, WHITE, Wound};
use super::mirroring::Happening;
use super::pursuit::Target;
use super::rules::{Behavior, Purpose, Rules};
use super::simulation::Simulation;

/// A simulation, as one of its crowds sees it.
pub struct Crowd<'a> {
    pub(super) all: &'a mut Simulation,
    pub(super) kind: usize,
}

impl Crowd<'_> {
    #[inline]
    pub(super) fn own(&self) -> &Kind {
        &self.all.kinds[self.kind]
    }

    pub(super) fn own_mut(&mut self) -> &mut Kind {
        &mut self.all.kinds[self.kind]
    }

    pub fn rules(&mut self) -> &mut Rules {
        &mut self.own_mut().rules
    }

    /// Those who have died since the caller last emptied this list, and where.
    pub fn deaths(&mut self) -> &mut Vec<(MemberId, Vec3)> {
        &mut self.own_mut().deaths
    }

    pub fn targets(&mut self) -> &mut Vec<Target> {
        &mut self.own_mut().targets
    }

    /// Each that was struck in the last step, and how often.
    pub fn blows(&self) -> impl Iterator<Item = (Victim, usize)> {
        self.own().blows.chunk_by(PartialEq::eq).map(|blows| (blows[0], blows.len()))
    }

    /// Its members stand where they are, and its clock stops.
    pub fn set_paused(&mut self, is_paused: bool) {
        let Simulation { kinds, bodies, .. } = self.all;
        let kind = &mut kinds[self.kind];
        if std::mem::replace(&mut kind.is_paused, is_paused) == is_paused {
            return;
        }
        for index in kind.indices.iter().filter(|index| **index != NONE) {
            bodies[*index as usize].set(PAUSED, is_paused);
            // The stretch that it was on was measured to end on a tick that has gone by.
            bodies[*index as usize].set_level(0);
        }
    }

    /// In seconds. It stands still while the crowd is paused.
    pub fn now(&self) -> f64 {
        self.own().now
    }

    pub fn count(&self) -> usize {
        self.own().count()
    }

    pub fn is_idle(&self) -> bool {
        self.count() == 0 && self.own().dying.is_empty() && self.own().deaths.is_empty() && self.own().wounds.is_empty()
    }

    pub fn room(&self) -> usize {
        let capacity = if self.own().is_mirror { 0 } else { self.own().rules.capacity };
        capacity.min(MOST_MEMBERS).saturating_sub(self.count())
    }

    /// Without a `facing` it looks any way. `None` when the crowd is full.
    pub fn add(&mut self, position: Vec3, facing: Option<Vec3>) -> Option<MemberId> {
        if self.room() == 0 {
            return None;
        }
        let kind = &mut self.all.kinds[self.kind];
        let reserved = kind.records.capacity();
        let number = kind.take_number();
        let id = MemberId::new(number);
        self.fill_in(id, position, facing, reserved);
        self.all.level.expect_member(position);
        Some(id)
    }

    /// For a number that has been taken, when its records had room for so many.
    pub(super) fn fill_in(&mut self, id: MemberId, position: Vec3, facing: Option<Vec3>, reserved: usize) {
        let (kind, number) = (&mut self.all.kinds[self.kind], id.number());
        kind.records[number as usize] = Record {
            id,
            struck_at: f64::NEG_INFINITY,
            health: kind.rules.max_health,
            home: flat(position),
            manual_velocity: Vec2::ZERO,
            color: WHITE,
            hurt_at: f32::MIN,
            errand: None,
            struck_a_member: false,
        };
        let variation = kind.rules.scale_variation * (2.0 * kind.rules.random(Purpose::Scale, number) - 1.0);
        kind.scales.set(number, 1.0 + variation, kind.records.capacity());
        let any_way = || Vec2::from_angle(kind.rules.random(Purpose::Heading, number) * TAU);
        let facing = facing.and_then(|facing| flat(facing).try_normalize()).unwrap_or_else(any_way);
        let mut body = Body::new(self.kind, number, position, facing);
        body.set(PAUSED, kind.is_paused);
        if kind.records.capacity() != reserved || self.all.bodies.capacity() < reserved {
            self.all.reserve_bodies();
        }
        self.all.append(body);
    }

    pub fn has(&self, id: MemberId) -> bool {
        self.own().index_of(id).is_some()
    }

    /// In the order of their numbers.
    pub fn ids(&self) -> impl Iterator<Item = MemberId> {
        let Kind { records, indices, .. } = self.own();
        records.iter().zip(indices).filter(|(_, index)| **index != NONE).map(|(record, _)| record.id)
    }

    pub fn remove(&mut self, id: MemberId) -> bool {
        let Some((body, _)) = self.member_mut(id) else { return false };
        body.set(GONE, true);
        let number = body.number();
        self.own_mut().free_number(number);
        true
    }

    /// `is_shown` plays its death.
    pub fn kill(&mut self, id: MemberId, is_shown: bool) {
        let Some(body) = self.body(id).copied() else { return };
        let kind = self.own_mut();
        let Rules { death_seconds, corpse_seconds, capacity, max_corpses, .. } = kind.rules;
        if is_shown && death_seconds + corpse_seconds > 0.0 && kind.dying.len() < capacity + max_corpses {
            let (color, scale) = (kind.records[body.number() as usize].color, kind.scales.of(body.number()));
            kind.dying.push_back(Dying { body, color, scale, since: kind.now });
        }
        kind.deaths.push((id, body.position()));
        kind.note(Happening::Death(id, body.position()));
        self.remove(id);
    }

    /// True if that leaves it with no health. The caller then kills it.
    pub fn hurt(&mut self, Harm { member, amount, flashes }: Harm) -> bool {
        let now = self.own().now as f32;
        let Some((body, record)) = self.member_mut(member) else { return false };
        record.health -= amount;
        if amount > 0.0 && flashes {
            record.hurt_at = now;
            body.set(PAINTED, true);
        }
        let (is_dead, position) = (record.health <= 0.0, body.position());
        // Nobody empties the list while the crowd is paused.
        if amount > 0.0 && self.own().wounds.len() < MOST_MEMBERS {
            self.own_mut().wounds.push((member, amount, position));
            self.own_mut().note(Happening::Wound(member, amount, position, flashes));
        }
        is_dead
    }

    /// What enemies and effects have done to its members since the caller last emptied this list.
    pub fn harms(&mut self) -> &mut Vec<Harm> {
        &mut self.own_mut().harms
    }

    /// What `hurt` has taken since the caller last emptied this list.
    pub fn wounds(&mut self) -> &mut Vec<Wound> {
        &mut self.own_mut().wounds
    }

    pub fn scale(&self, id: MemberId) -> Option<f32> {
        self.body(id).map(|body| self.own().scales.of(body.number()))
    }

    pub fn set_scale(&mut self, id: MemberId, scale: f32) {
        let Some(number) = self.body(id).map(Body::number) else { return };
        let kind = self.own_mut();
        kind.scales.set(number, scale, kind.records.capacity());
    }

    /// From 0 to 1, for picking its colour.
    pub fn random_share(&self, id: MemberId) -> Option<f32> {
        self.body(id).map(|body| self.own().rules.random(Purpose::Color, body.number()))
    }

    pub fn forget_the_dying(&mut self) {
        self.own_mut().dying.clear();
    }

    pub fn position(&self, id: MemberId) -> Option<Vec3> {
        self.body(id).map(Body::position)
    }

    /// Its position, and the way that it faces along X and Z.
    pub fn place_of(&self, id: MemberId) -> Option<(Vec3, Vec2)> {
        self.body(id).map(|body| (body.position(), body.facing()))
    }

    pub fn velocity(&self, id: MemberId) -> Option<Vec3> {
        self.body(id).map(Body::motion)
    }

    pub fn health(&self, id: MemberId) -> Option<f32> {
        self.body(id).map(|body| self.own().records[body.number() as usize].health)
    }

    pub fn set_health(&mut self, id: MemberId, health: f32) {
        let Some((_, record)) = self.member_mut(id) else { return };
        record.health = health;
    }

    /// With the tint of its effects.
    pub fn color(&self, id: MemberId) -> Option<[u8; 4]> {
        let number = self.body(id)?.number();
        Some(self.own().effects.tinted(number, self.own().records[number as usize].color))
    }

    pub fn set_color(&mut self, id: MemberId, color: [u8; 4]) {
        let Some((body, record)) = self.member_mut(id) else { return };
        body.set(PAINTED, true);
        record.color = color;
    }

    /// It starts afresh there, and wanders around that point.
    pub fn set_position(&mut self, id: MemberId, position: Vec3) {
        let Some((body, record)) = self.member_mut(id) else { return };
        body.start_afresh();
        if record.errand.is_none() {
            record.home = flat(position);
        }
        self.all.level.expect_member(position);
        self.move_body(id, position, false);
    }

    /// Where a script does not steer the crowd, this is a shove that dies down.
    pub fn set_velocity(&mut self, id: MemberId, velocity: Vec3) {
        let Some((_, record)) = self.member_mut(id) else { return };
        record.manual_velocity = flat(velocity);
        self.shove(id, flat(velocity), self.own().rules.behavior != Behavior::Manual);
    }

    /// Away from the centre. The shove dies down.
    pub fn push_away(&mut self, id: MemberId, centre: Vec3, speed: f32) {
        if let Some(away) = self.body(id).map(|body| (body.at - flat(centre)).normalize_or(-body.facing())) {
            self.shove(id, away * speed, true);
        }
    }

    /// Hands it to an instance. One that `is_solid` has colliders of its own, so `sweep` leaves the member out.
    pub fn promote(&mut self, id: MemberId, is_solid: bool) {
        let Some((body, _)) = self.member_mut(id) else { return };
        body.set(PROMOTED, true);
        body.set(SOLID, is_solid);
    }

    /// Whether it is promoted to an instance that has colliders.
    pub fn is_solid(&self, id: MemberId) -> bool {
        self.body(id).is_some_and(|body| body.is(SOLID))
    }

    /// Takes it back from its instance.
    pub fn demote(&mut self, id: MemberId) {
        let Some((body, _)) = self.member_mut(id) else { return };
        body.start_afresh();
        body.set(PROMOTED | SOLID, false);
        let position = body.position();
        self.all.level.expect_member(position);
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

    #[inline]
    pub(super) fn body(&self, id: MemberId) -> Option<&Body> {
        Some(&self.all.bodies[self.own().index_of(id)?])
    }

    fn shove(&mut self, id: MemberId, velocity: Vec2, dies_down: bool) {
        if let Some((body, _)) = self.member_mut(id)
            && !body.is(PROMOTED)
        {
            body.velocity = velocity;
            body.set(SHOVED, dies_down);
            body.set_level(0);
            if self.own().rules.behavior == Behavior::Collect {
                self.own_mut().moving_pickups.entry(id).or_insert(false);
            }
        }
    }

    pub(super) fn member_mut(&mut self, id: MemberId) -> Option<(&mut Body, &mut Record)> {
        let kind = &mut self.all.kinds[self.kind];
        let body = &mut self.all.bodies[kind.index_of(id)?];
        let record = &mut kind.records[body.number() as usize];
        Some((body, record))
    }

    /// After a short step the body stays in its cell, and counts as drift. That takes the largest step and not the
    /// sum, because a member takes at most one between two ticks. Any other move puts it among the unsorted.
    pub(super) fn move_body(&mut self, id: MemberId, position: Vec3, is_a_step: bool) {
        let Some(index) = self.own().index_of(id) else { return };
        let radius = self.own().rules.radius;
        let body = &mut self.all.bodies[index];
        let shift = (body.at - flat(position)).abs().max_element();
        body.at = flat(position);
        body.y = position.y;
        if is_a_step && shift <= radius {
            self.all.drift_of_promoted = self.all.drift_of_promoted.max(shift);
        } else if index < self.all.grid.sorted_count() {
            let moved = *body;
            body.set(GONE, true);
            self.all.append(moved);
        }
    }
}
