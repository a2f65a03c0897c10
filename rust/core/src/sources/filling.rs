//! When a source asks for instances, and for how many.

use super::{Source, SourceId};
use crate::Odometer;
use crate::lives::DespawnRing;
use crate::population::{Host, Population};
use crate::requests::Refusal;

/// Asking takes time too, so a larger batch is spread over frames.
const LARGEST_BATCH: usize = 4096;

/// A source that wants a batch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortfall {
    pub source: SourceId,
    pub count: usize,
    distance_squared: f32,
}

impl<T> Source<T> {
    /// Whether every wait is over: `refill_interval`, that after a setback, and that after finding no entry to draw.
    fn is_due(&self, now: f64, is_settling: bool) -> bool {
        let has_waited = now - self.asked_at >= self.rules.refill_interval.max(0.0)
            && self.setback.is_none_or(|setback| now >= setback.retry_at);
        (has_waited || is_settling)
            && (self.setback.is_none() || self.pending() == 0)
            && self.slots.no_draw_reason.is_none_or(|(_, until)| now >= until)
    }

    /// How many it asks for at once. One that found no point last time tries a single one first.
    fn batch_size(&self, is_settling: bool) -> usize {
        let batch = if self.setback.is_some_and(|setback| setback.blocker.is_placement()) {
            1
        } else if is_settling && self.rules.batch > 0 {
            usize::MAX
        } else {
            self.rules.batch
        };
        self.lacks().min(batch).min(LARGEST_BATCH)
    }
}

impl<H: Host> Population<H> {
    /// Measures the sources that need it, cancels the requests of inactive ones, and lists those that lack something,
    /// nearest first.
    pub fn survey(&mut self, shortfalls: &mut Vec<Shortfall>) {
        shortfalls.clear();
        let scale = self.limits.ring_scale as f32;
        let is_settling = self.is_settling;
        let mut any_went_inactive = false;
        self.sources.follow(&self.viewers, self.limits.ring_scale);
        let odometer = &self.sources.odometer;
        let mut lookup = self.viewers.lookup();
        let probes = self.sources.probes.iter_mut().zip(&mut self.sources.safe_until);
        for (probe, safe_until) in probes.filter(|(_, safe_until)| **safe_until <= odometer.metres) {
            let viewers = lookup(probe.place.world);
            let distance_squared = viewers.map_or(f32::NAN, |world| world.distance_squared(probe.place.position));
            let in_range = distance_squared <= (probe.keep_alive * scale).powi(2);
            let is_active = in_range && probe.runs;
            self.sources.active += usize::from(is_active);
            self.sources.active -= usize::from(probe.is_active);
            probe.is_active = is_active;
            *safe_until = odometer.reading_at(distance_squared.sqrt(), probe.keep_alive * scale);
            if probe.settled && in_range == probe.in_range {
                continue;
            }
            probe.in_range = in_range;

            let source = &mut self.sources.records[probe.id];
            let rules = source.rules;
            source.measured = true;
            source.slots.forget_old_kills(self.now, rules.respawn_delay);
            let inactive = !rules.may_process(is_settling) || (!in_range && viewers.is_some());
            any_went_inactive |= inactive && source.pending() > 0 && source.drivers == 0;

            let may_fill = is_active && source.drivers == 0;
            let waits_on_a_kill = source.slots.kills.len() > 0 && rules.respawn_delay >= 0.0;
            let has_slots_to_fill = may_fill && (source.lacks() > 0 || waits_on_a_kill);
            probe.settled = !has_slots_to_fill && (in_range || source.pending() == 0);
            if !probe.settled {
                *safe_until = Odometer::AT_ONCE;
            }
            if may_fill
                && source.is_due(self.now, is_settling)
                && distance_squared <= rules.rings.in_force(scale).spawn_in.powi(2)
            {
                let count = source.batch_size(is_settling);
                if count > 0 {
                    shortfalls.push(Shortfall { source: probe.id, count, distance_squared });
                }
            }
        }

        let is_still_starved =
            |it: &Source<_>| it.starved && self.room_in_queue(it.rules.essential, it.rules.group).is_err();
        shortfalls.retain(|shortfall| !is_still_starved(&self.sources.records[shortfall.source]));
        shortfalls
            .sort_unstable_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared).then(a.source.cmp(&b.source)));
        if any_went_inactive {
            self.cancel_requests_of_inactive_sources();
        }
    }

    /// How many of a batch there is room for.
    pub fn grant(&mut self, shortfall: Shortfall) -> Result<usize, Option<Refusal>> {
        let essential = self.sources.get(shortfall.source).is_some_and(|source| source.rules.essential);
        let room = self.claim_room(shortfall.source, essential)?;
        let source = self.sources.edit(Some(shortfall.source)).ok_or(None)?;
        source.asked_at = self.now;
        if source.setback.is_some_and(|setback| !setback.blocker.is_placement()) {
            source.setback = None;
        }
        Ok(shortfall.count.min(room))
    }

    /// A source that finds no room counts one refusal, which is returned, and no more until it has had room again.
    pub fn claim_room(&mut self, id: SourceId, essential: bool) -> Result<usize, Option<Refusal>> {
        let group = self.sources.get(id).ok_or(None)?.rules.group;
        let room = self.room_in_queue(essential, group);
        let source = self.sources.edit(Some(id)).ok_or(None)?;
        let was_starved = std::mem::replace(&mut source.starved, room.is_err());
        match room {
            Ok(room) => Ok(room),
            Err(_) if was_starved => Err(None),
            Err(refusal) => {
                self.count_refusal();
                Err(Some(refusal))
            }
        }
    }

    fn cancel_requests_of_inactive_sources(&mut self) {
        let is_inactive = |id: SourceId| {
            let out_of_range = !self.is_source_in_range(id) && self.source_distance(id).is_some();
            out_of_range || self.sources.get(id).is_some_and(|source| !source.rules.may_process(self.is_settling))
        };
        let unwanted: Vec<_> = self
            .requests
            .iter()
            .filter(|(_, request)| request.order.ring == DespawnRing::OfSource)
            .filter(|(_, request)| request.order.source.is_some_and(is_inactive))
            .map(|(id, _)| id)
            .collect();
        for id in unwanted {
            self.cancel(id);
        }
    }
}
