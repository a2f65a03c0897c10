//! Making room after the population ceiling was lowered.

use glam::Vec3;

use super::Reason;
use crate::population::{Host, Population};
use crate::requests::is_current;

impl<H: Host> Population<H> {
    /// Cancels the worst waiting requests, then queues the furthest instances for despawn. Essential ones are spared.
    pub fn enforce_ceiling(&mut self, mut locate: impl FnMut(&H::Life) -> Option<Vec3>) {
        let ceiling = self.limits.max_population;
        if ceiling >= std::mem::replace(&mut self.admitted_under, ceiling) {
            return;
        }
        let stays = |despawn_reason: Option<Reason>| matches!(despawn_reason, None | Some(Reason::Distance));
        let staying = self
            .lives
            .values()
            .filter(|life| life.state.is_counted() && !life.is_member && stays(life.despawn_reason))
            .count();
        let mut excess = (staying + self.waiting() - self.waiting_members).saturating_sub(ceiling);
        if excess == 0 {
            return;
        }

        self.rescore_all();
        let mut worst_first: Vec<_> = (self.placed.tickets().chain(self.unplaced.tickets()))
            .filter(|ticket| is_current(&self.requests, ticket) && !self.requests[ticket.request].order.essential)
            .copied()
            .collect();
        worst_first.sort_unstable();
        for ticket in worst_first.into_iter().take(excess) {
            self.cancel(ticket.request);
            excess -= 1;
        }

        let mut furthest_first = Vec::new();
        for (id, life) in self
            .lives
            .iter_mut()
            .filter(|(_, life)| life.state.is_counted() && !life.essential && stays(life.despawn_reason))
        {
            life.place.position = locate(&life.data).unwrap_or(life.place.position);
            furthest_first.push((self.viewers.distance(life.place).unwrap_or(0.0), id));
        }
        furthest_first.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for (_, id) in furthest_first.into_iter().take(excess) {
            self.queue_despawn(id, Reason::Population);
        }
    }
}
