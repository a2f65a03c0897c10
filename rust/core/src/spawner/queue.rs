//! Waiting requests, lowest score first.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::RequestId;
use crate::{Place, Viewers, WorldViewers};

/// One stay of a request in a queue. It carries all that a score needs, so re-scoring reads one dense array.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    pub request: RequestId,
    /// Tells this stay from the request's earlier ones.
    pub stay: u32,
    pub arrival: u64,
    pub place: Place,
    pub weight: f32,
    pub score: f32,
}

impl Ticket {
    #[inline]
    pub fn rescore(&mut self, viewers: Option<&WorldViewers>, visible_multiplier: f32) {
        let position = self.place.position;
        self.score = match viewers {
            Some(world) => {
                let boost = if world.sees(position, 0.0) { visible_multiplier } else { 1.0 };
                world.distance_squared(position).sqrt() / (self.weight * boost)
            }
            None => 1.0 / self.weight,
        };
    }
}

impl Ord for Ticket {
    /// The greatest is served first. Scores are never negative, so their bits order as they do.
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |ticket: &Self| u128::from(ticket.score.to_bits()) << 64 | u128::from(ticket.arrival);
        key(other).cmp(&key(self))
    }
}

impl PartialOrd for Ticket {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ticket {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ticket {}

/// A request that leaves does not take its ticket out, which would be linear: stale tickets are dropped when met.
#[derive(Debug, Default)]
pub(super) struct Queue {
    tickets: BinaryHeap<Ticket>,
}

impl Queue {
    pub fn push(&mut self, ticket: Ticket) {
        self.tickets.push(ticket);
    }

    pub fn best(&mut self, is_current: impl Fn(&Ticket) -> bool) -> Option<RequestId> {
        while let Some(ticket) = self.tickets.peek() {
            if is_current(ticket) {
                return Some(ticket.request);
            }
            self.tickets.pop();
        }
        None
    }

    /// Keeps stale tickets from outnumbering `waiting` requests while nothing is served.
    pub fn compact(&mut self, waiting: usize, is_current: impl Fn(&Ticket) -> bool) {
        if self.tickets.len() > 2 * waiting + 64 {
            self.tickets.retain(is_current);
        }
    }

    pub fn rescore(&mut self, viewers: &Viewers, visible_multiplier: f32) {
        let mut tickets = std::mem::take(&mut self.tickets).into_vec();
        let mut lookup = viewers.lookup();
        for ticket in &mut tickets {
            ticket.rescore(lookup(ticket.place.world), visible_multiplier);
        }
        self.tickets = tickets.into();
    }

    pub fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        self.tickets.iter()
    }
}
