//! Making room after the population ceiling was lowered.

use glam::Vec3;

use super::{Life, Reason};
use crate::population::{Host, Population};
use crate::requests::is_current;

impl<H: Host> Population<H> {
    /// Cancels the worst waiting requests, then queues the furthest instances for despawn. Essential ones are spared.
    pub fn enforce_ceiling(&mut self, locate: impl FnMut(&H::Life) -> Option<Vec3>) {
        let ceiling = self.limits.max_population;
        let previous_ceiling = std::mem::replace(&mut self.admitted_under, ceiling);
        if ceiling >= previous_ceiling {
            return;
        }
        let staying = self.lives.values().filter(|life| may_stay(life) && !life.is_member).count();
        let excess = (staying + self.waiting() - self.waiting_members).saturating_sub(ceiling);
        if excess > 0 {
            let cancelled = self.cancel_worst_requests(excess);
            self.despawn_furthest(excess - cancelled, locate);
        }
    }

    /// Returns how many it cancelled.
    fn cancel_worst_requests(&mut self, most: usize) -> usize {
        self.rescore_all();
        let tickets = self.placed.tickets().chain(self.unplaced.tickets());
        let mut worst_first: Vec<_> = tickets
            .filter(|ticket| is_current(&self.requests, ticket) && !self.requests[ticket.request].order.essential)
            .copied()
            .collect();
        worst_first.sort_unstable();
        worst_first.truncate(most);
        for ticket in &worst_first {
            self.cancel(ticket.request);
        }
        worst_first.len()
    }

    fn despawn_furthest(&mut self, most: usize, mut locate: impl FnMut(&H::Life) -> Option<Vec3>) {
        let mut furthest_first = Vec::new();
        for (id, life) in self.lives.iter_mut().filter(|(_, life)| may_stay(life) && !life.essential) {
            life.place.position = locate(&life.data).unwrap_or(life.place.position);
            furthest_first.push((self.viewers.distance(life.place).unwrap_or(0.0), id));
        }
        furthest_first.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for (_, id) in furthest_first.into_iter().take(most) {
            self.queue_despawn(id, Reason::Population);
        }
    }
}

/// One that is queued for its distance may stay too: it is spared if a viewer comes back.
fn may_stay<T>(life: &Life<T>) -> bool {
    life.state.is_counted() && matches!(life.despawn_reason, None | Some(Reason::Distance))
}
