//! Despawns that the budget makes: finding the lives that are beyond their ring, and the order in which they go.

use std::collections::BinaryHeap;

use glam::Vec3;

use super::{DespawnRing, Life, LifeId, Reason};
use crate::population::{Host, Population};
use crate::sources::SourceId;
use crate::{Place, WorldId, WorldViewers};

/// A life that is deep inside its ring has its position read on one visit of the scan in this many.
const VISITS_PER_LOOK: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Despawn {
    pub life: LifeId,
    pub reason: Reason,
}

/// Furthest first. An entry whose life has ended or was spared is dropped when met.
#[derive(Debug, Default)]
pub(crate) struct DespawnQueue {
    by_distance_bits: BinaryHeap<(u32, LifeId)>,
    pub(super) queued: usize,
}

impl<H: Host> Population<H> {
    pub fn despawns_waiting(&self) -> usize {
        self.despawns.queued
    }

    /// Queues a despawn. A reason that can lapse, like distance, never replaces another.
    pub fn queue_despawn(&mut self, id: LifeId, reason: Reason) {
        let Some(life) = self.life_mut(id) else { return };
        let place = life.place;
        match life.despawn_reason {
            None => {
                life.despawn_reason = Some(reason);
                let distance = self.viewers.distance(place).unwrap_or(0.0);
                let queue = &mut self.despawns;
                if queue.by_distance_bits.len() > 2 * queue.queued + 64 {
                    let is_counted = |id| self.lives.get(id).is_some_and(|life| life.state.is_counted());
                    queue.by_distance_bits.retain(|(_, id)| is_counted(*id));
                }
                queue.queued += 1;
                queue.by_distance_bits.push((distance.abs().to_bits(), id));
            }
            Some(Reason::Distance) => life.despawn_reason = Some(reason),
            Some(Reason::Population) if reason != Reason::Distance => life.despawn_reason = Some(reason),
            Some(_) => {}
        }
    }

    /// Queues a despawn for distance that goes ahead even if a viewer comes back.
    pub fn banish(&mut self, id: LifeId) {
        if let Some(life) = self.life_mut(id) {
            life.is_banished = true;
        }
        self.queue_despawn(id, Reason::Distance);
    }

    /// For an instance that something else has taken charge of. A source's own keeps its ring.
    pub fn lift_ring(&mut self, id: LifeId) {
        if let Some(life) = self.life_mut(id).filter(|life| life.source.is_none()) {
            life.ring = DespawnRing::Never;
        }
    }

    /// The despawn ring of its corpse, in a form that outlasts its source. `was_in_charge` says that a feature decided
    /// when the life goes. No feature does that for a corpse, which gets the project's default instead.
    pub fn ring_after_death(&self, id: LifeId, was_in_charge: bool) -> DespawnRing {
        let Some(life) = self.lives.get(id) else { return DespawnRing::ProjectDefault };
        if life.ring != DespawnRing::OfSource {
            return if was_in_charge { DespawnRing::ProjectDefault } else { life.ring };
        }
        self.ring_of_source(id)
    }

    /// The despawn ring of the source that it came through, in a form that outlasts that source.
    pub fn ring_of_source(&self, id: LifeId) -> DespawnRing {
        let Some(life) = self.lives.get(id) else { return DespawnRing::ProjectDefault };
        let nobody = WorldViewers::default();
        let viewers = self.viewers.of(life.place.world).unwrap_or(&nobody);
        let metres = self.sources.despawn_ring(DespawnRing::OfSource, life.source, &self.limits, viewers);
        metres.map_or(DespawnRing::ProjectDefault, DespawnRing::Metres)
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
        let is_partial = window < self.lives.len();
        let scale = self.limits.ring_scale as f32;
        for _ in 0..window {
            self.scan_cursor = if self.scan_cursor + 1 < self.lives.len() { self.scan_cursor + 1 } else { 0 };
            let (ids, lives) = self.lives.as_mut_slices();
            let id = ids[self.scan_cursor];
            let life = &mut lives[self.scan_cursor];
            if !life.state.is_counted() || life.despawn_reason.is_some() || life.ring == DespawnRing::Never {
                continue;
            }
            life.visits = life.visits.wrapping_add(1);
            // `locate` asks the engine, which is the costly part. With more lives than one scan takes, one that was
            // last seen in the inner half of its ring can wait.
            let may_wait = is_partial && !(self.scan_cursor + usize::from(life.visits)).is_multiple_of(VISITS_PER_LOOK);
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
}
