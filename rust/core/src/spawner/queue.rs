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

/// A long queue is kept in batches of this many tickets, and one batch is re-scored in a frame.
const BATCH: usize = 2048;
/// Finding the best ticket looks at every batch, so past this many they grow instead.
const MOST_BATCHES: usize = 32;

/// A request that leaves does not take its ticket out, which would be linear: stale tickets are dropped when met.
#[derive(Debug, Default)]
pub(super) struct Queue {
    batches: Vec<BinaryHeap<Ticket>>,
    next_to_rescore: usize,
    left_to_rescore: usize,
}

impl Queue {
    pub fn push(&mut self, ticket: Ticket) {
        let has_room = self.batches.iter().position(|batch| batch.len() < BATCH);
        let smallest = || (0..self.batches.len()).min_by_key(|index| self.batches[*index].len());
        match has_room.or_else(|| smallest().filter(|_| self.batches.len() == MOST_BATCHES)) {
            Some(index) => self.batches[index].push(ticket),
            None => self.batches.push([ticket].into()),
        }
    }

    pub fn best(&mut self, is_current: impl Fn(&Ticket) -> bool) -> Option<RequestId> {
        loop {
            let batch = self.batches.iter_mut().max_by(|a, b| a.peek().cmp(&b.peek()))?;
            match batch.peek()? {
                ticket if is_current(ticket) => return Some(ticket.request),
                _ => batch.pop(),
            };
        }
    }

    /// Keeps stale tickets from outnumbering `waiting` requests while nothing is served.
    pub fn compact(&mut self, waiting: usize, is_current: impl Fn(&Ticket) -> bool) {
        if self.batches.iter().map(BinaryHeap::len).sum::<usize>() > 2 * waiting + 64 {
            self.batches.iter_mut().for_each(|batch| batch.retain(&is_current));
        }
    }

    pub fn outdate_scores(&mut self) {
        self.left_to_rescore = self.batches.len();
    }

    /// Re-scores the next outdated batch that has tickets. False when there was none.
    pub fn rescore_a_batch(&mut self, viewers: &Viewers, visible_multiplier: f32) -> bool {
        while self.left_to_rescore > 0 {
            self.left_to_rescore -= 1;
            self.next_to_rescore = (self.next_to_rescore + 1) % self.batches.len();
            let batch = &mut self.batches[self.next_to_rescore];
            if !batch.is_empty() {
                let (mut tickets, mut lookup) = (std::mem::take(batch).into_vec(), viewers.lookup());
                tickets.iter_mut().for_each(|ticket| ticket.rescore(lookup(ticket.place.world), visible_multiplier));
                *batch = tickets.into();
                return true;
            }
        }
        false
    }

    pub fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        self.batches.iter().flatten()
    }
}
