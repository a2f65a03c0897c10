//! Live instances: their start, their despawn ring, and their end.

use std::collections::BinaryHeap;

use glam::Vec3;

use super::{DespawnRing, Host, LifeId, Order, Population, Refusal, RequestId, SourceId};
use crate::{GroupId, Place, WorldId, WorldViewers};

const VISITS_PER_LOOK: usize = 4;

/// Why a life ended. The numbers are the server's `REASON_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Released = 0,
    Freed = 1,
    Distance = 2,
    Population = 3,
    Recycled = 4,
    Cleared = 5,
    Unloaded = 6,
    Demoted = 7,
}

impl Reason {
    /// Whether a memory brings it back as itself.
    pub fn is_remembered(self) -> bool {
        !self.is_kill() && self != Self::Recycled
    }

    /// Whether the game itself ended the life.
    pub fn is_kill(self) -> bool {
        matches!(self, Self::Released | Self::Freed)
    }
}

#[derive(Debug)]
pub struct Life<T> {
    pub data: T,
    pub source: Option<SourceId>,
    pub essential: bool,
    pub is_member: bool,
    pub group: GroupId,
    /// Where it was last seen.
    pub place: Place,
    pub(super) ring: DespawnRing,
    pub entry: Option<usize>,
    /// It goes for its distance, wherever the viewers are by its turn.
    is_banished: bool,
    /// Set while it waits in the despawn queue.
    pub(super) despawn_reason: Option<Reason>,
    /// Its place in its source's list.
    slot: usize,
    visits: u8,
    /// Half its despawn ring at the last look, before `ring_scale`. Reading the ring anew means reading its source.
    inner_half: f32,
}

impl<T> Life<T> {
    /// Whether its source spawned it of its own accord.
    pub fn holds_a_slot(&self) -> bool {
        self.ring == DespawnRing::OfSource
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Despawn {
    pub life: LifeId,
    pub reason: Reason,
}

/// Furthest first. An entry whose life has ended or was spared is dropped when met.
#[derive(Debug, Default)]
pub(super) struct DespawnQueue {
    by_distance_bits: BinaryHeap<(u32, LifeId)>,
    queued: usize,
}

impl<H: Host> Population<H> {
    /// Turns a waiting request into a life. `None` when it was cancelled meanwhile.
    pub fn begin_life(&mut self, request: RequestId, data: H::Life) -> Option<(LifeId, H::Request)> {
        let request = self.withdraw(request)?;
        Some((self.insert_life(request.order, data), request.data))
    }

    /// Starts a life that never waited. A refusal is left for the caller to count.
    pub fn begin_life_now(&mut self, order: Order, data: H::Life) -> Result<LifeId, Refusal> {
        self.room_for_instance(order.essential, order.group)?;
        self.admit();
        self.sources.edit(order.source).into_iter().for_each(|source| source.slots.take(order.entry));
        Ok(self.insert_life(order, data))
    }

    pub fn end_life(&mut self, id: LifeId, reason: Reason) -> Option<Life<H::Life>> {
        let life = self.lives.remove(id)?;
        self.despawns.queued -= usize::from(life.despawn_reason.is_some());
        self.count_member(life.group, -1);
        self.live_members -= usize::from(life.is_member);
        if let Some(source) = self.sources.edit(life.source) {
            source.lives.swap_remove(life.slot);
            source.lives.get(life.slot).inspect(|moved| self.lives[**moved].slot = life.slot);
            source.slots.give_up(life.entry);
            if reason.is_kill() && life.ring == DespawnRing::OfSource {
                source.note_kill(self.now, life.entry.unwrap_or(0));
            }
        }
        Some(life)
    }

    pub fn get_life(&self, id: LifeId) -> Option<&Life<H::Life>> {
        self.lives.get(id)
    }

    pub fn lives(&self) -> impl Iterator<Item = (LifeId, &Life<H::Life>)> {
        self.lives.iter()
    }

    pub fn despawns_waiting(&self) -> usize {
        self.despawns.queued
    }

    /// Queues a despawn. A reason that can lapse, like distance, never replaces another.
    pub fn queue_despawn(&mut self, id: LifeId, reason: Reason) {
        let Some(life) = self.lives.get_mut(id) else { return };
        match life.despawn_reason {
            None => {
                life.despawn_reason = Some(reason);
                let distance = self.viewers.distance(life.place).unwrap_or(0.0);
                let queue = &mut self.despawns;
                if queue.by_distance_bits.len() > 2 * queue.queued + 64 {
                    queue.by_distance_bits.retain(|(_, id)| self.lives.contains_key(*id));
                }
                queue.queued += 1;
                queue.by_distance_bits.push((distance.abs().to_bits(), id));
            }
            Some(Reason::Distance) => life.despawn_reason = Some(reason),
            Some(Reason::Population) if reason != Reason::Distance => life.despawn_reason = Some(reason),
            Some(_) => {}
        }
    }

    /// Queues a despawn for distance that does not lapse.
    pub fn banish(&mut self, id: LifeId) {
        self.lives.get_mut(id).into_iter().for_each(|life| life.is_banished = true);
        self.queue_despawn(id, Reason::Distance);
    }

    /// It counts no more for its source's slots, however it ends. False if it held none.
    pub fn take_slot(&mut self, id: LifeId) -> bool {
        let Some(life) = self.lives.get_mut(id).filter(|life| life.holds_a_slot()) else { return false };
        life.ring = DespawnRing::Never;
        self.sources.edit(life.source).into_iter().for_each(|source| source.slots.give_up(life.entry.take()));
        true
    }

    /// Makes it its source's own, in a slot of that entry.
    pub fn give_slot(&mut self, id: LifeId, entry: usize) {
        if let Some(life) = self.lives.get_mut(id)
            && let Some(source) = self.sources.edit(life.source)
        {
            (life.ring, life.entry) = (DespawnRing::OfSource, Some(entry));
            source.slots.take(life.entry);
        }
    }

    /// For an instance that something else has taken charge of. A source's own keeps its ring.
    pub fn lift_ring(&mut self, id: LifeId) {
        self.lives
            .get_mut(id)
            .filter(|life| life.source.is_none())
            .into_iter()
            .for_each(|life| life.ring = DespawnRing::Never);
    }

    /// The ring of its corpse, which may outlast its source. Nothing is in charge of a corpse, so it always has one if something was.
    pub fn ring_after_death(&self, id: LifeId, was_in_charge: bool) -> DespawnRing {
        let nobody = WorldViewers::default();
        match self
            .lives
            .get(id)
            .map(|life| (life.ring, life.source, self.viewers.of(life.place.world).unwrap_or(&nobody)))
        {
            Some((DespawnRing::OfSource, source, viewers)) => self
                .sources
                .despawn_ring(DespawnRing::OfSource, source, &self.limits, viewers)
                .map_or(DespawnRing::ProjectDefault, DespawnRing::Metres),
            Some((ring, ..)) if !was_in_charge => ring,
            _ => DespawnRing::ProjectDefault,
        }
    }

    pub fn is_beyond_ring(&self, place: Place, ring: DespawnRing, source: Option<SourceId>) -> bool {
        let Some(viewers) = self.viewers.of(place.world) else { return false };
        self.despawn_distance(ring, source, place.world)
            .is_some_and(|ring| viewers.distance_squared(place.position) > ring.powi(2))
    }

    /// Checks the next window of instances against their despawn rings.
    pub fn scan(&mut self, mut locate: impl FnMut(&H::Life) -> Option<Vec3>) {
        let window = match self.limits.max_live_scans_per_frame {
            most if most == 0 || self.is_settling => self.lives.len(),
            most => most.min(self.lives.len()),
        };
        let (is_crowded, scale) = (window < self.lives.len(), self.limits.ring_scale as f32);
        for _ in 0..window {
            self.scan_cursor = if self.scan_cursor + 1 < self.lives.len() { self.scan_cursor + 1 } else { 0 };
            let (ids, lives) = self.lives.as_mut_slices();
            let (id, life) = (ids[self.scan_cursor], &mut lives[self.scan_cursor]);
            if life.despawn_reason.is_some() || life.ring == DespawnRing::Never {
                continue;
            }
            life.visits = life.visits.wrapping_add(1);
            // Asking the engine is what costs. In a crowd, one that was last seen deep inside its ring can wait.
            let may_wait = is_crowded && !(self.scan_cursor + usize::from(life.visits)).is_multiple_of(VISITS_PER_LOOK);
            let Some(viewers) = self.viewers.of(life.place.world) else { continue };
            if may_wait && viewers.distance_squared(life.place.position) <= (life.inner_half * scale).powi(2) {
                continue;
            }
            life.place.position = locate(&life.data).unwrap_or(life.place.position);
            let ring =
                self.sources.despawn_ring(life.ring, life.source, &self.limits, viewers).unwrap_or(f32::INFINITY);
            life.inner_half = ring / 2.0;
            if viewers.distance_squared(life.place.position) > (ring * scale).powi(2) {
                self.queue_despawn(id, Reason::Distance);
            }
        }
    }

    /// The despawn whose turn it is. Those whose reason has lapsed are spared on the way.
    pub fn next_despawn(&mut self, mut locate: impl FnMut(&H::Life) -> Option<Vec3>) -> Option<Despawn> {
        while let Some(&(_, id)) = self.despawns.by_distance_bits.peek() {
            if let Some(life) = self.lives.get_mut(id)
                && let Some(reason) = life.despawn_reason
            {
                life.place.position = locate(&life.data).unwrap_or(life.place.position);
                let still_holds = match reason {
                    Reason::Distance => self.is_beyond(&self.lives[id]),
                    Reason::Population => self.under_the_ceiling() > self.limits.max_population,
                    _ => true,
                };
                if still_holds {
                    return Some(Despawn { life: id, reason });
                }
                self.lives[id].despawn_reason = None;
                self.despawns.queued -= 1;
            }
            self.despawns.by_distance_bits.pop();
        }
        None
    }

    /// The despawn ring in force, in metres.
    pub fn despawn_distance(&self, ring: DespawnRing, source: Option<SourceId>, world: WorldId) -> Option<f32> {
        self.sources
            .despawn_ring(ring, source, &self.limits, self.viewers.of(world)?)
            .map(|metres| metres * self.limits.ring_scale as f32)
    }

    fn is_beyond(&self, life: &Life<H::Life>) -> bool {
        life.is_banished || self.is_beyond_ring(life.place, life.ring, life.source)
    }

    fn insert_life(&mut self, order: Order, data: H::Life) -> LifeId {
        self.totals.spawned += 1;
        self.live_members += usize::from(order.is_member);
        self.count_member(order.group, 1);
        let (Order { source, essential, ring, group, entry, .. }, place) = (order, order.destination.place());
        let id = self.lives.insert(Life {
            data,
            source,
            essential,
            group,
            place,
            ring,
            entry,
            is_banished: false,
            is_member: order.is_member,
            despawn_reason: None,
            slot: 0,
            visits: 0,
            inner_half: 0.0,
        });
        if let Some(source) = self.sources.edit(source) {
            self.lives[id].slot = source.lives.len();
            source.lives.push(id);
            source.slots.note_birth();
        }
        id
    }
}
