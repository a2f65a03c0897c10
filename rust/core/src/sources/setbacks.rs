//! What a source ran into and when it tries again, and the answer to why it is not spawning.

use super::{Blocker, NoDrawReason, Source, SourceId};
use crate::population::{Host, Population};
use crate::requests::{Destination, RequestId};

/// A source that ran into something tries again soon, then ever less often, so a hopeless one costs next to nothing.
const FIRST_RETRY_SECONDS: f64 = 0.05;
const LONGEST_RETRY_SECONDS: f64 = 1.0;

/// Something that the host ran into, and when to try again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setback {
    pub blocker: Blocker,
    pub retry_at: f64,
    pub wait: f64,
}

impl<H: Host> Population<H> {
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

    /// Cancels a request that found no point. After two in a row, the source's other unplaced requests go too: they
    /// would fare no better.
    pub fn give_up_placing(&mut self, request: RequestId, blocker: Blocker) {
        let source = self.get_request(request).and_then(|request| request.order.source);
        self.cancel(request);
        let Some(source) = source else { return };
        let is_hopeless = !blocker.depends_on_the_point() || self.setback(source).is_some();
        if is_hopeless {
            self.cancel_of_source(source, |order| matches!(order.destination, Destination::Around(_)));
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
        if rules.max_alive == 0 {
            return Some(Blocker::NoneWanted);
        }
        if rules.batch == 0 {
            return Some(Blocker::NoBatch);
        }
        if source.live() >= source.capacity() {
            return None;
        }
        if !rules.can_process {
            return Some(Blocker::CannotProcess);
        }
        if source.pending() > 0 {
            return setback;
        }
        let ring = rules.rings.in_force(self.limits.ring_scale as f32).spawn_in;
        let Some(distance) = self.viewers.distance(self.source_place(id)?) else { return Some(Blocker::NoViewer) };
        if distance > ring {
            return Some(Blocker::OutOfRange { distance, ring, unit: rules.unit });
        }
        if let Some(blocker) = why_no_free_slot(source) {
            return Some(blocker);
        }
        if let Err(refusal) = self.room_in_queue(rules.essential, rules.group) {
            return Some(Blocker::NoRoom(refusal));
        }
        let is_in_interval = self.now - source.asked_at < rules.refill_interval;
        setback.or(is_in_interval.then_some(Blocker::RefillInterval))
    }
}

/// For a source that is not full. `None` if it has a slot to fill, and an entry to fill it with.
fn why_no_free_slot<T>(source: &Source<T>) -> Option<Blocker> {
    let no_draw_reason = source.slots.no_draw_reason.map(|(reason, _)| reason);
    if source.lacks() > 0 && no_draw_reason.is_none() {
        None
    } else if source.slots.kept > 0 {
        Some(Blocker::KeptForMemory)
    } else if source.lacks() > 0 && no_draw_reason == Some(NoDrawReason::AtLimit) {
        Some(Blocker::AtAliveLimit)
    } else if source.rules.respawn_delay < 0.0 {
        Some(Blocker::StaysCleared)
    } else {
        Some(Blocker::RespawnDelay)
    }
}
