//! When a source asks, for how many, and why it does not.

use super::{AT_ONCE, Blocker, Lull, Setback, Source, SourceId};
use crate::lives::DespawnRing;
use crate::population::{Host, Population};
use crate::requests::{Destination, Refusal, RequestId};

/// A source that ran into something tries again soon, then ever less often, so a hopeless one costs next to nothing.
const FIRST_RETRY_SECONDS: f64 = 0.05;
const LONGEST_RETRY_SECONDS: f64 = 1.0;
/// Asking takes time too, so a larger batch is spread over frames.
const LARGEST_BATCH: usize = 4096;

/// A source that wants a batch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortfall {
    pub source: SourceId,
    pub count: usize,
    distance_squared: f32,
}

impl<H: Host> Population<H> {
    /// Measures the sources that need it, cancels the requests of inactive ones, and lists those that lack something, nearest first.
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
            self.sources.active += usize::from(in_range && probe.runs);
            self.sources.active -= usize::from(std::mem::replace(&mut probe.is_active, in_range && probe.runs));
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
            any_went_inactive |= inactive && source.pending > 0 && source.drivers == 0;

            let may_fill = in_range && probe.runs && source.drivers == 0;
            let waits_on_a_kill = source.slots.kills.len() > 0 && rules.respawn_delay >= 0.0;
            probe.settled = !(may_fill && (source.lacks() > 0 || waits_on_a_kill)) && (in_range || source.pending == 0);
            if !probe.settled {
                *safe_until = AT_ONCE;
            }
            let has_waited = self.now - source.asked_at >= rules.refill_interval.max(0.0)
                && source.setback.is_none_or(|setback| self.now >= setback.retry_at);
            let is_due = (has_waited || is_settling)
                && (source.setback.is_none() || source.pending == 0)
                && source.slots.lull.is_none_or(|(_, until)| self.now >= until);
            if may_fill && is_due && distance_squared <= rules.rings.in_force(scale).spawn_in.powi(2) {
                let is_on_trial = source.setback.is_some_and(|setback| setback.blocker.is_placement());
                let batch = if is_on_trial {
                    1
                } else if is_settling && rules.batch > 0 {
                    usize::MAX
                } else {
                    rules.batch
                };
                let count = source.lacks().min(batch).min(LARGEST_BATCH);
                shortfalls.extend((count > 0).then_some(Shortfall { source: probe.id, count, distance_squared }));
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
        source.setback.take_if(|setback| !setback.blocker.is_placement());
        Ok(shortfall.count.min(room))
    }

    /// A source that finds no room counts one refusal, which is returned, and no more until it has had room again.
    pub fn claim_room(&mut self, id: SourceId, essential: bool) -> Result<usize, Option<Refusal>> {
        let room = self.room_in_queue(essential, self.sources.get(id).ok_or(None)?.rules.group);
        let was_starved = std::mem::replace(&mut self.sources.edit(Some(id)).ok_or(None)?.starved, room.is_err());
        room.map_err(|refusal| (!was_starved).then_some(refusal).inspect(|_| self.count_refusal()))
    }

    /// Notes what the host ran into, and holds the source back for a while.
    pub fn set_back(&mut self, id: SourceId, blocker: Blocker) {
        let Some(source) = self.sources.edit(Some(id)) else { return };
        let wait = match source.setback {
            Some(last) if self.now < last.retry_at => last.wait,
            Some(last) if last.blocker.is_placement() == blocker.is_placement() => last.wait * 2.0,
            _ => FIRST_RETRY_SECONDS,
        };
        let wait = wait.min(LONGEST_RETRY_SECONDS);
        source.setback = Some(Setback { blocker, retry_at: self.now + wait, wait });
    }

    /// Cancels a request that found no point. After two in a row the source's others, which would fare no better, go too.
    pub fn give_up_placing(&mut self, request: RequestId, blocker: Blocker) {
        let source = self.get_request(request).and_then(|request| request.order.source);
        self.cancel(request);
        let Some(source) = source else { return };
        let is_hopeless = !blocker.depends_on_the_point() || self.setback(source).is_some();
        if is_hopeless && self.sources.get(source).is_some_and(|source| source.pending > 0) {
            self.cancel_where(|it| {
                it.order.source == Some(source) && matches!(it.order.destination, Destination::Around(_))
            });
        }
        self.set_back(source, blocker);
    }

    pub fn clear_setback(&mut self, id: SourceId) {
        if let Some(source) = self.sources.edit(Some(id)) {
            source.setback = None;
        }
    }

    /// What the source last ran into, and whether it is time to try again.
    pub fn setback(&self, id: SourceId) -> Option<(Blocker, bool)> {
        self.sources.get(id)?.setback.map(|setback| (setback.blocker, self.now >= setback.retry_at))
    }

    /// Why the source is not spawning, as far as the population knows. `None` while it spawns or is full.
    pub fn blocker(&self, id: SourceId) -> Option<Blocker> {
        let source = self.sources.get(id)?;
        let rules = source.rules;
        let setback = source.setback.map(|setback| setback.blocker);
        if !rules.enabled {
            return Some(Blocker::Disabled);
        }
        if source.drivers > 0 {
            return setback;
        }
        if rules.max_alive == 0 || rules.batch == 0 {
            return Some(if rules.max_alive == 0 { Blocker::NoneWanted } else { Blocker::NoBatch });
        }
        if source.live() >= source.capacity() {
            return None;
        }
        if !rules.can_process {
            return Some(Blocker::CannotProcess);
        }
        if source.pending > 0 {
            return setback;
        }
        let ring = rules.rings.in_force(self.limits.ring_scale as f32).spawn_in;
        let lull = source.slots.lull.map(|(lull, _)| lull);
        let has_no_slot = source.lacks() == 0 || lull.is_some();
        match self.viewers.distance(self.source_place(id)?) {
            None => Some(Blocker::NoViewer),
            Some(distance) if distance > ring => Some(Blocker::OutOfRange { distance, ring, unit: rules.unit }),
            _ if has_no_slot && source.slots.kept > 0 => Some(Blocker::KeptForTheAway),
            _ if lull == Some(Lull::AtLimit) && source.lacks() > 0 => Some(Blocker::AtAliveLimit),
            _ if has_no_slot && rules.respawn_delay < 0.0 => Some(Blocker::StaysCleared),
            _ if has_no_slot => Some(Blocker::RespawnDelay),
            _ => {
                (self.room_in_queue(rules.essential, rules.group).err().map(Blocker::NoRoom))
                    .or(setback)
                    .or((self.now - source.asked_at < rules.refill_interval).then_some(Blocker::RefillInterval))
            }
        }
    }

    fn cancel_requests_of_inactive_sources(&mut self) {
        let is_inactive = |id: SourceId| {
            let out_of_range = !self.is_source_in_range(id) && self.source_distance(id).is_some();
            out_of_range || self.sources.get(id).is_some_and(|source| !source.rules.may_process(self.is_settling))
        };
        let unwanted: Vec<_> = (self.requests.iter())
            .filter(|(_, request)| request.order.ring == DespawnRing::OfSource)
            .filter(|(_, request)| request.order.source.is_some_and(is_inactive))
            .map(|(id, _)| id)
            .collect();
        for id in unwanted {
            self.cancel(id);
        }
    }
}
